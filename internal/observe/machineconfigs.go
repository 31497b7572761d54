package observe

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

// tunedAnnotation marks the MachineConfigs of the Node Tuning Operator.
const tunedAnnotation = "tuned.openshift.io/generated-by-controller-version"

// logLevelFile is where the MCO puts the level of a ContainerRuntimeConfig.
const logLevelFile = "/etc/crio/crio.conf.d/01-ctrcfg-logLevel"

// maxLogLevelFile is far more than the MCO writes there. The cost of decoding TOML
// grows with the square of its nesting.
const maxLogLevelFile = 1024

func (o *Objects) addMachineConfigs(snapshot *facts.Cluster) {
	for _, live := range slices.SortedFunc(slices.Values(o.Pools), byName) {
		snapshot.Pools = append(snapshot.Pools, mco.ReadPool(live))
		if live.Name == katav1.PoolName {
			snapshot.OwnPool = o.readOwnPool(live, snapshot.Config)
		}
	}

	if o.DisruptionPolicy != nil {
		snapshot.DisruptionPolicy = mco.ReadDisruptionPolicy(o.DisruptionPolicy)
	}
	snapshot.Rendered = map[string]facts.RenderedConfig{}
	for _, live := range slices.SortedFunc(slices.Values(o.MachineConfigs), byName) {
		switch {
		case IsExtensionConfig(live):
			snapshot.Extensions = append(snapshot.Extensions, ReadExtensionConfig(live))
		case live.Name == katav1.ExtensionConfigName:
			snapshot.ForeignExtensionRole = live.Labels[mcobjects.ConfigRoleLabel]
			dropSource(snapshot, live.Name)
		case live.Name == katav1.SettingsConfigName:
			snapshot.Settings = ReadSettingsConfig(live)
		case live.Name == facts.LayeredConfigName:
			snapshot.LayeredInstall = true
		case metav1.HasAnnotation(live.ObjectMeta, tunedAnnotation) && live.Labels[mcobjects.ConfigRoleLabel] == mco.Worker:
			snapshot.WorkerTuning = live.Name
		case o.isOthersRuntimeConfig(live):
			dropSource(snapshot, live.Name)
		case strings.HasPrefix(live.Name, "rendered-"):
			snapshot.Rendered[live.Name] = facts.RenderedConfig{Extensions: live.Spec.Extensions, LogLevel: renderedLogLevel(live), Settings: renderedSettings(live)}
		}
		if isPoolLeftover(live) {
			snapshot.PoolLeftovers = append(snapshot.PoolLeftovers, live.Name)
		}
	}
	o.addLogLevel(snapshot)
	for _, version := range o.ClusterVersions {
		snapshot.Upgrading = slices.ContainsFunc(version.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
			return c.Type == configv1.OperatorProgressing && c.Status == configv1.ConditionTrue
		})
	}
}

// isOthersRuntimeConfig tells apart what the MCO generates from an admin's own
// ContainerRuntimeConfig: it is named after the pool, just as ours is.
func (o *Objects) isOthersRuntimeConfig(config *mcfgv1.MachineConfig) bool {
	owner := metav1.GetControllerOfNoCopy(config)
	if owner == nil || owner.Kind != "ContainerRuntimeConfig" {
		return false
	}
	named := o.runtimeConfigWithOurName()
	ourNameIsTaken := named != nil && !managed.IsOurs(named) && !readLogLevel(named).Intact
	return ourNameIsTaken || owner.Name != katav1.ContainerRuntimeConfigName
}

func dropSource(snapshot *facts.Cluster, name string) {
	for i := range snapshot.Pools {
		snapshot.Pools[i].Sources = slices.DeleteFunc(snapshot.Pools[i].Sources, func(source string) bool { return source == name })
	}
}

// isPoolLeftover knows what the MCO makes for our pool. Its kubelet configs have
// no owner, and so would outlive the pool.
func isPoolLeftover(config *mcfgv1.MachineConfig) bool {
	const pool = katav1.PoolName
	return mco.IsRenderedFor(config.Name, pool) || config.Name == "97-"+pool+"-generated-kubelet" || config.Name == "98-"+pool+"-generated-kubelet"
}

func isLogLevelFile(path string) bool { return path == logLevelFile }

// KeepOurFiles returns an Ignition config with no files but those that we cause. The
// parts, which may be nil, stand in for the rest.
func KeepOurFiles(raw []byte, parts mco.Parts) []byte {
	isOurs := func(path string) bool { return isLogLevelFile(path) || mcobjects.IsSettingsFile(path) }
	trimmed, _ := json.Marshal(struct { // strings always marshal
		mcobjects.Ignition
		Parts mco.Parts `json:"parts,omitempty"`
	}{mcobjects.ReadIgnition(raw, isOurs), parts})
	return trimmed
}

func renderedSettings(config *mcfgv1.MachineConfig) facts.Digests {
	if !bytes.Contains(config.Spec.Config.Raw, []byte(probe.SettingsName)) {
		return nil
	}
	digests := facts.Digests{}
	for _, file := range mcobjects.ReadIgnition(config.Spec.Config.Raw, mcobjects.IsSettingsFile).Storage.Files {
		digests[file.Path] = probe.SettingsDigest(file.Content())
	}
	return digests
}

// renderedLogLevel reads the level from the file itself: the names of a pool's
// sources stay the same when the level changes.
func renderedLogLevel(config *mcfgv1.MachineConfig) string {
	if !bytes.Contains(config.Spec.Config.Raw, []byte(path.Base(logLevelFile))) {
		return "" // as for most, and a cluster keeps hundreds
	}
	var content struct {
		Crio struct {
			Runtime struct {
				LogLevel string `toml:"log_level"`
			}
		}
	}
	for _, file := range mcobjects.ReadIgnition(config.Spec.Config.Raw, isLogLevelFile).Storage.Files {
		if len(file.Content()) > maxLogLevelFile {
			continue
		}
		if _, err := toml.Decode(file.Content(), &content); err == nil {
			return content.Crio.Runtime.LogLevel
		}
	}
	return ""
}
