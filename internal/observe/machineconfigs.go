package observe

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/BurntSushi/toml"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan"
)

// logLevelFile is where the MCO puts the level of a ContainerRuntimeConfig.
const logLevelFile = "/etc/crio/crio.conf.d/01-ctrcfg-logLevel"

func (o *Objects) addMachineConfigs(snapshot *plan.Snapshot) {
	inUse := map[string]bool{}
	for _, live := range slices.SortedFunc(slices.Values(o.Pools), byName) {
		snapshot.Pools = append(snapshot.Pools, readPool(live))
		inUse[live.Spec.Configuration.Name] = true
	}
	for i := range snapshot.Nodes {
		inUse[snapshot.Nodes[i].Machine.Current], inUse[snapshot.Nodes[i].Machine.Desired] = true, true
	}

	snapshot.Rendered = map[string]plan.RenderedConfig{}
	for _, live := range slices.SortedFunc(slices.Values(o.MachineConfigs), byName) {
		switch {
		case operands.IsExtensionConfig(live):
			snapshot.Extensions = append(snapshot.Extensions, operands.JudgeExtensionConfig(live))
		case live.Name == katav1.ExtensionConfigName:
			snapshot.ForeignExtensionRole = live.Labels[operands.ConfigRoleLabel]
			dropSource(snapshot, live.Name)
		case isOthersRuntimeConfig(live):
			dropSource(snapshot, live.Name)
		case inUse[live.Name]:
			snapshot.Rendered[live.Name] = plan.RenderedConfig{Extensions: live.Spec.Extensions, LogLevel: renderedLogLevel(live)}
		}
		if isPoolLeftover(live) {
			snapshot.PoolLeftovers = append(snapshot.PoolLeftovers, live.Name)
		}
	}
	for _, live := range o.RuntimeConfigs {
		if live.Name == katav1.ContainerRuntimeConfigName {
			snapshot.LogLevel = operands.JudgeLogLevel(live)
		}
	}
	for _, version := range o.ClusterVersions {
		snapshot.Upgrading = slices.ContainsFunc(version.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
			return c.Type == configv1.OperatorProgressing && c.Status == configv1.ConditionTrue
		})
	}
}

// isOthersRuntimeConfig tells apart what the MCO generates from an admin's own
// ContainerRuntimeConfig: it is named after the pool, just as ours is.
func isOthersRuntimeConfig(config *mcfgv1.MachineConfig) bool {
	owner := metav1.GetControllerOfNoCopy(config)
	return owner != nil && owner.Kind == "ContainerRuntimeConfig" && owner.Name != katav1.ContainerRuntimeConfigName
}

func dropSource(snapshot *plan.Snapshot, name string) {
	for i := range snapshot.Pools {
		snapshot.Pools[i].Sources = slices.DeleteFunc(snapshot.Pools[i].Sources, func(source string) bool { return source == name })
	}
}

// isPoolLeftover knows what the MCO makes for our pool. Its kubelet configs have
// no owner, and so would outlive the pool.
func isPoolLeftover(config *mcfgv1.MachineConfig) bool {
	const pool = katav1.PoolName
	return plan.IsRenderedFor(config.Name, pool) || config.Name == "97-"+pool+"-generated-kubelet" || config.Name == "98-"+pool+"-generated-kubelet"
}

func readPool(live *mcfgv1.MachineConfigPool) plan.Pool {
	pool := plan.Pool{Name: live.Name, Paused: live.Spec.Paused, MaxUnavailable: live.Spec.MaxUnavailable, Target: live.Spec.Configuration.Name}
	// To the MCO, an empty selector matches no node.
	selector := live.Spec.NodeSelector
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		selector = nil
	}
	pool.Selector, _ = metav1.LabelSelectorAsSelector(selector) // nil tells the planner of the error
	for _, source := range live.Spec.Configuration.Source {
		pool.Sources = append(pool.Sources, source.Name)
	}
	for _, condition := range live.Status.Conditions {
		message := cmp.Or(condition.Message, condition.Reason, string(condition.Type))
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == mcfgv1.MachineConfigPoolRenderDegraded:
			pool.RenderError = message
		case condition.Type == mcfgv1.MachineConfigPoolNodeDegraded:
			pool.NodeError = message
		}
	}
	if live.Name == katav1.PoolName {
		operands.JudgePool(live, &pool)
	}
	return pool
}

// ignition is the little of an Ignition config that we read.
type ignition struct {
	Storage struct {
		Files []ignitionFile `json:"files"`
	} `json:"storage"`
}

type ignitionFile struct {
	Path     string `json:"path"`
	Contents struct {
		Source string `json:"source"`
	} `json:"contents"`
}

// logLevelFiles returns the config with no file but logLevelFile.
func logLevelFiles(raw []byte) ignition {
	var config ignition
	if json.Unmarshal(raw, &config) != nil {
		return ignition{}
	}
	config.Storage.Files = slices.DeleteFunc(config.Storage.Files, func(file ignitionFile) bool { return file.Path != logLevelFile })
	return config
}

func keepLogLevelFile(raw []byte) []byte {
	trimmed, _ := json.Marshal(logLevelFiles(raw)) // strings always marshal
	return trimmed
}

// renderedLogLevel reads the level from the file itself: the names of a pool's
// sources stay the same when the level changes.
func renderedLogLevel(config *mcfgv1.MachineConfig) string {
	var content struct {
		Crio struct {
			Runtime struct {
				LogLevel string `toml:"log_level"`
			}
		}
	}
	for _, file := range logLevelFiles(config.Spec.Config.Raw).Storage.Files {
		if data, err := dataurl.DecodeString(file.Contents.Source); err == nil && toml.Unmarshal(data.Data, &content) == nil {
			return content.Crio.Runtime.LogLevel
		}
	}
	return ""
}
