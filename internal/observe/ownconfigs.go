package observe

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/plan/facts"
)

// addLogLevel reads our ContainerRuntimeConfig, or the old operator's. That one has no mark, and is known by its pool.
func (o *Objects) addLogLevel(cluster *facts.Cluster) {
	live := o.runtimeConfigWithOurName()
	if live == nil {
		return
	}
	config := readLogLevel(live)
	mayBeOldOperators := config.Pool == katav1.PoolName || (config.Pool == mco.Master && mayHaveOldKataOnMasters(cluster))
	if managed.IsOurs(live) || mayBeOldOperators {
		cluster.LogLevel = config
	} else {
		cluster.ForeignLogLevel = true
	}
}

// mayHaveOldKataOnMasters is true on a compact cluster, the only kind on which the old operator touched them.
func mayHaveOldKataOnMasters(cluster *facts.Cluster) bool {
	extension := cluster.ExtensionFor(mco.Master)
	hasOldName := extension != nil && extension.Name == katav1.ExtensionConfigName
	return hasOldName || cluster.LayeredInstall || slices.Contains(cluster.Memory.ImpliedPools, mco.Master)
}

func (o *Objects) runtimeConfigWithOurName() *mcfgv1.ContainerRuntimeConfig {
	for _, live := range o.RuntimeConfigs {
		if live.Name == katav1.ContainerRuntimeConfigName {
			return live
		}
	}
	return nil
}

func readLogLevel(live *mcfgv1.ContainerRuntimeConfig) *facts.LogLevelConfig {
	config := &facts.LogLevelConfig{Deleting: !live.DeletionTimestamp.IsZero()}
	if live.Spec.ContainerRuntimeConfig != nil {
		config.Level = live.Spec.ContainerRuntimeConfig.LogLevel
	}
	for _, pool := range []string{katav1.PoolName, "master"} {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{mcobjects.PoolLabelPrefix + pool: ""}}
		if equality.Semantic.DeepEqual(live.Spec.MachineConfigPoolSelector, selector) {
			config.Pool, config.Intact = pool, true
		}
	}
	return config
}

// ReadExtensionConfig reads one of our MachineConfigs, or the old operator's.
func ReadExtensionConfig(live *mcfgv1.MachineConfig) facts.ExtensionConfig {
	pool, ours := live.Annotations[mcobjects.PoolAnnotation]
	if !ours {
		pool = cmp.Or(live.Labels[mcobjects.ConfigRoleLabel], katav1.PoolName)
	}
	config := facts.ExtensionConfig{Name: live.Name, Pool: pool, Role: live.Labels[mcobjects.ConfigRoleLabel], Ours: ours}
	if i := mcobjects.KataExtension(live.Spec); i >= 0 {
		config.Extension = live.Spec.Extensions[i]
	} else if n := len(live.Spec.Extensions); n > 0 {
		config.Extension = live.Spec.Extensions[n-1] // where an override is appended
	}
	config.Intact = managed.IsOurs(live) &&
		(mcobjects.HoldsOnlyExtension(live.Spec) || metav1.HasAnnotation(live.ObjectMeta, mcobjects.AdoptedAnnotation))
	return config
}

// IsExtensionConfig reports whether a MachineConfig is ours or the old operator's.
func IsExtensionConfig(live *mcfgv1.MachineConfig) bool {
	if pool, ours := live.Annotations[mcobjects.PoolAnnotation]; ours {
		return live.Name == katav1.ExtensionConfigName || live.Name == katav1.ExtensionConfigName+"-"+pool
	}
	// The old operator knew only two pools.
	return live.Name == katav1.ExtensionConfigName && slices.Contains([]string{katav1.PoolName, "master", ""}, live.Labels[mcobjects.ConfigRoleLabel])
}

// ReadSettingsConfig reads the MachineConfig that holds the settings.
func ReadSettingsConfig(live *mcfgv1.MachineConfig) *facts.SettingsConfig {
	var paths map[string]string
	_ = json.Unmarshal([]byte(live.Annotations[mcobjects.SettingsAnnotation]), &paths) // without them it is not intact
	config, files := &facts.SettingsConfig{}, mcobjects.ReadIgnition(live.Spec.Config.Raw, mcobjects.IsSettingsFile).Storage.Files
	for _, handler := range slices.Sorted(maps.Keys(paths)) {
		if i := slices.IndexFunc(files, func(file mcobjects.IgnitionFile) bool { return file.Path == paths[handler] }); i >= 0 {
			config.Files = append(config.Files, facts.SettingsFile{Handler: handler, Path: files[i].Path, Content: files[i].Content()})
		}
	}
	want := mcobjects.SettingsConfig(*config, live)
	rest := live.Spec
	rest.Config = want.Spec.Config
	config.Intact = sameJSON(want.Spec.Config.Raw, live.Spec.Config.Raw) && equality.Semantic.DeepEqual(rest, want.Spec) && maps.Equal(want.Labels, live.Labels)
	return config
}

// sameJSON ignores the order of keys, which the API server sorts. A type would hide added fields.
func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}
