package operands

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

// settingsAnnotation holds as JSON the path of each handler's drop-in.
const settingsAnnotation = "kataconfiguration.openshift.io/settings-files"

// Ignition is the little of an Ignition config that we read and write.
type Ignition struct {
	Ignition struct {
		Version string `json:"version,omitempty"`
	} `json:"ignition,omitzero"`
	Storage struct {
		Files []IgnitionFile `json:"files"`
	} `json:"storage"`
}

// IgnitionFile is one of its files.
type IgnitionFile struct {
	Path      string `json:"path"`
	Mode      int    `json:"mode,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
	Contents  struct {
		Source string `json:"source"`
	} `json:"contents"`
}

// ReadIgnition returns a config with only the wanted files, and none if it does not parse.
func ReadIgnition(raw []byte, wanted func(path string) bool) (config Ignition) {
	var whole Ignition
	if json.Unmarshal(raw, &whole) == nil {
		config.Storage.Files = slices.DeleteFunc(whole.Storage.Files, func(file IgnitionFile) bool { return !wanted(file.Path) })
	}
	return config
}

// Content is empty if the file is not given inline.
func (f IgnitionFile) Content() string {
	if decoded, err := dataurl.DecodeString(f.Contents.Source); err == nil {
		return string(decoded.Data)
	}
	return ""
}

// IsSettingsFile reports whether a path is that of one of our drop-ins.
func IsSettingsFile(path string) bool {
	return strings.HasSuffix(path, "/config.d/"+probe.SettingsName)
}

// SettingsConfig is the MachineConfig as it should be stored. live is nil if there is none yet.
func SettingsConfig(want facts.SettingsConfig, live *mcfgv1.MachineConfig) *mcfgv1.MachineConfig {
	config := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: katav1.SettingsConfigName}}
	if live != nil {
		config = live.DeepCopy()
	}
	var content Ignition
	content.Ignition.Version = "3.2.0"
	paths := map[string]string{}
	for _, file := range want.Files {
		written := IgnitionFile{Path: file.Path, Mode: 0o644, Overwrite: true}
		written.Contents.Source = "data:text/plain;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(file.Content))
		content.Storage.Files, paths[file.Handler] = append(content.Storage.Files, written), file.Path
	}
	raw, _ := json.Marshal(content) // strings always marshal
	noted, _ := json.Marshal(paths)
	metav1.SetMetaDataLabel(&config.ObjectMeta, ManagedByLabel, Manager)
	metav1.SetMetaDataLabel(&config.ObjectMeta, ConfigRoleLabel, katav1.PoolName)
	metav1.SetMetaDataAnnotation(&config.ObjectMeta, settingsAnnotation, string(noted))
	config.Spec = mcfgv1.MachineConfigSpec{Config: runtime.RawExtension{Raw: raw}}
	return config
}

// JudgeSettingsConfig reads that MachineConfig.
func JudgeSettingsConfig(live *mcfgv1.MachineConfig) *facts.SettingsConfig {
	var paths map[string]string
	_ = json.Unmarshal([]byte(live.Annotations[settingsAnnotation]), &paths) // without them it is not intact
	config, files := &facts.SettingsConfig{}, ReadIgnition(live.Spec.Config.Raw, IsSettingsFile).Storage.Files
	for _, handler := range slices.Sorted(maps.Keys(paths)) {
		if i := slices.IndexFunc(files, func(file IgnitionFile) bool { return file.Path == paths[handler] }); i >= 0 {
			config.Files = append(config.Files, facts.SettingsFile{Handler: handler, Path: files[i].Path, Content: files[i].Content()})
		}
	}
	want := SettingsConfig(*config, live)
	rest := live.Spec
	rest.Config = want.Spec.Config
	config.Intact = sameJSON(want.Spec.Config.Raw, live.Spec.Config.Raw) && equality.Semantic.DeepEqual(rest, want.Spec) && maps.Equal(want.Labels, live.Labels)
	return config
}

// sameJSON ignores the order of keys, which the API server sorts. A type would hide added fields.
func sameJSON(a, b []byte) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}
