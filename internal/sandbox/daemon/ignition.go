package daemon

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"

	"github.com/katagate/katagate/internal/sandbox/host"
)

// ignition is the part of an Ignition config that reaches a simulated host.
type ignition struct {
	Storage struct {
		Files []ignitionFile `json:"files"`
	} `json:"storage"`
}

type ignitionFile struct {
	Path     string       `json:"path"`
	Mode     *fs.FileMode `json:"mode"`
	Contents struct {
		Source      string `json:"source"`
		Compression string `json:"compression"`
	} `json:"contents"`
}

// hostConfig returns the files and extensions of a rendered config.
func hostConfig(rendered *mcfgv1.MachineConfig) (host.Config, error) {
	var parsed ignition
	if raw := rendered.Spec.Config.Raw; len(raw) > 0 {
		if err := json.Unmarshal(raw, &parsed); err != nil {
			return host.Config{}, fmt.Errorf("parse %s: %w", rendered.Name, err)
		}
	}
	config := host.Config{Files: host.Files{}, Extensions: rendered.Spec.Extensions}
	for _, file := range parsed.Storage.Files {
		data, err := file.data()
		if err != nil {
			return host.Config{}, fmt.Errorf("decode %s of %s: %w", file.Path, rendered.Name, err)
		}
		mode := fs.FileMode(0o644)
		if file.Mode != nil {
			mode = file.Mode.Perm()
		}
		config.Files[file.Path] = host.File{Data: string(data), Mode: mode}
	}
	return config, nil
}

func (f ignitionFile) data() ([]byte, error) {
	if f.Contents.Source == "" {
		return nil, nil
	}
	url, err := dataurl.DecodeString(f.Contents.Source)
	if err != nil {
		return nil, err
	}
	if f.Contents.Compression != "gzip" {
		return url.Data, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(url.Data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
