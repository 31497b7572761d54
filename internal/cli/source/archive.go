package source

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/katagate/katagate/internal/cli/manifest"
)

const (
	archiveFolder = "kata-gather"
	summaryFile   = "summary.json"
	clusterFile   = "cluster.yaml"

	maxSummarySize = 1 << 20

	unpackAMustGather = "if it is a must-gather, unpack it and name the folder"
)

// Summary says where an archive comes from, and what it lacks.
type Summary struct {
	GatheredAt    time.Time `json:"gatheredAt"`
	PluginVersion string    `json:"pluginVersion"`
	Namespace     string    `json:"namespace"`
	MachineConfig bool      `json:"machineConfigAPI"`
	OpenShift     bool      `json:"openShiftAPI"`
	// NodeConfig is true if the worker latency profile was looked for.
	NodeConfig bool `json:"nodeConfigAPI"`
	// Layering is true if the pool's MachineOSConfig was looked for.
	Layering bool `json:"layeringAPI,omitempty"`
	// MissingCRDs names the kinds of ours that the cluster does not serve.
	MissingCRDs []string `json:"missingCRDs,omitempty"`
	// Objects counts them by kind, and Logs the log files.
	Objects map[string]int `json:"objects"`
	Logs    int            `json:"logs"`
	// MissingObjects and MissingLogs could not be read, and say why.
	MissingObjects []string `json:"missingObjects,omitempty"`
	MissingLogs    []string `json:"missingLogs,omitempty"`
	// Withheld is left out on purpose.
	Withheld []string `json:"withheld"`
}

// Archive is the content of a support archive.
type Archive struct {
	Summary Summary
	// Files holds everything but the summary, by path.
	Files map[string][]byte
}

// Write writes the archive as a gzipped tar file.
func (a *Archive) Write(out io.Writer) error {
	summary, err := json.MarshalIndent(a.Summary, "", "  ")
	if err != nil {
		return err
	}
	files := map[string][]byte{summaryFile: summary}
	maps.Copy(files, a.Files)

	zipped := gzip.NewWriter(out)
	archive := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: path.Join(archiveFolder, name), Mode: 0o600, Size: int64(len(files[name])), ModTime: a.Summary.GatheredAt}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(files[name]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

func isArchive(data []byte) bool { return bytes.HasPrefix(data, []byte{0x1f, 0x8b}) }

// openArchive unpacks in memory, and no more than any other input may hold.
func openArchive(data []byte) (cluster []byte, summary *Summary, err error) {
	zipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, nil, err
	}
	if data, err = manifest.ReadAtMost(zipped, manifest.MaxClusterSize); err != nil {
		return nil, nil, fmt.Errorf("unpacking: %w; %s", err, unpackAMustGather)
	}
	for archive := tar.NewReader(bytes.NewReader(data)); cluster == nil || summary == nil; {
		header, err := archive.Next()
		if err != nil {
			return nil, nil, fmt.Errorf("not an archive from \"oc kata gather\": looking for %s and %s: %w; %s", clusterFile, summaryFile, err, unpackAMustGather)
		}
		switch path.Base(header.Name) {
		case clusterFile:
			cluster, err = manifest.ReadAtMost(archive, manifest.MaxClusterSize)
		case summaryFile:
			err = json.NewDecoder(io.LimitReader(archive, maxSummarySize)).Decode(&summary)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", header.Name, err)
		}
	}
	return cluster, summary, nil
}
