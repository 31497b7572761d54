// Package facts is what the deciders know of a cluster, as plain values. They
// only read it.
package facts

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
)

// Snapshot is a cluster with all its nodes.
type Snapshot struct {
	Cluster
	// Nodes are sorted by name.
	Nodes []Node
	// KataPods are the unfinished Kata pods that are known, sorted. AllPodsKnown
	// is true when there are no others.
	KataPods     []KataPod
	AllPodsKnown bool
	// BudgetsKnown is true when each node's DrainBlocks has been asked for.
	BudgetsKnown bool
	// Refusal is the API server's answer to a write that it keeps refusing.
	Refusal string
}

// Cluster is all that does not belong to one node.
type Cluster struct {
	// Config is the active KataConfig, without its status. Memory is what it remembers.
	Config *katav1.KataConfig
	Memory memory.Config
	// CanHandOver is true when the next KataConfig is there, and can take an update over. One with the installer External cannot.
	CanHandOver bool
	// OtherConfigs names the other KataConfigs, oldest first.
	OtherConfigs []string
	// LosesCRD is true when a fresh read has shown that the KataConfig's CRD is being deleted.
	LosesCRD bool

	Options Options
	APIs    APIs

	Upgrading bool
	// Pools leave out of their sources what others made and only looks like ours.
	Pools   mco.Pools
	OwnPool OwnPool
	// Rendered holds the rendered MachineConfigs by name.
	Rendered map[string]RenderedConfig
	// Extensions are our MachineConfigs, and the old operator's.
	Extensions []ExtensionConfig
	// ForeignExtensionRole is the role of a MachineConfig that has our name, and
	// that neither we nor the old operator can have made.
	ForeignExtensionRole string
	// LogLevel is our ContainerRuntimeConfig, if it exists.
	LogLevel *LogLevelConfig
	// ForeignLogLevel is true when somebody else's ContainerRuntimeConfig has the name of ours.
	ForeignLogLevel bool
	// Settings is our MachineConfig of that kind, if it exists.
	Settings         *SettingsConfig
	DisruptionPolicy mco.DisruptionPolicy
	// PoolLeftovers names what the MCO made for kata-oc and may leave behind.
	PoolLeftovers []string
	// WorkerTuning names the Node Tuning Operator's MachineConfig for worker, if any.
	WorkerTuning   string
	KubeletConfigs []KubeletConfig
	LatencyProfile LatencyProfile
	// LayeredInstall is true when the old operator gave a pool an image that has Kata.
	LayeredInstall bool

	// RuntimeClassOwner names the other tool that owns our RuntimeClass, if any.
	RuntimeClassOwner string
	// ClassHandler is the handler of our RuntimeClass, or the old operator's, if there is one.
	ClassHandler string
	// Classes are sorted by name.
	Classes []LiveClass
	// HasProbes is true once the probe's DaemonSet exists. ProbeProblem says why
	// its pods may not be created, if that is known.
	HasProbes    bool
	ProbeProblem ProbeProblem
}

// Options are the operator's own settings.
type Options struct {
	// Namespace is where the probe runs.
	Namespace string
	// SettleTime is how long the MCO's and the scheduler's caches may lag.
	SettleTime time.Duration
	// Extension overrides the name of the RHCOS extension.
	Extension string
}

// The extension's name on OpenShift, and on OKD.
const (
	DefaultExtension = "sandboxed-containers"
	okdExtension     = "kata-containers"
)

// IsKataExtension reports whether an extension of that name brings Kata.
func (o Options) IsKataExtension(name string) bool {
	return name == DefaultExtension || name == okdExtension || (name != "" && name == o.Extension)
}

// APIs says what the cluster serves.
type APIs struct {
	// MachineConfig is true only with every API that an install by the MCO needs.
	// Hosted control planes may serve some of them.
	MachineConfig bool
	KubeletConfig bool
	// NodeConfig is true with the Node of config.openshift.io.
	NodeConfig bool
	// DisruptionPolicy and Layering are true with MachineConfiguration and MachineOSConfig.
	DisruptionPolicy, Layering bool
	OpenShift                  bool
}

// OwnPool is how the pool kata-oc compares with what we would write.
type OwnPool struct {
	// Ours is false for the old operator's pool, and if there is none.
	Ours bool
	// Intact is true when the labels and selectors are as we write them.
	Intact bool
	// HasOurPause is true while the pool is paused, and says that katagate did that.
	HasOurPause bool
	// Memory has the admin's maxUnavailable as it is now. Outdated is true while it is
	// stored in an earlier format.
	Memory   memory.Pool
	Outdated bool
	// Versions has one for each MachineConfig in its target, which changes with that config's content.
	Versions map[string]string
	// Baseline is the one that Memory has or, until it has one, what the pool's status tells.
	Baseline memory.Baseline
	// Changes names the MachineConfigs that the update in hand changes or, with none in hand, that the last one changed.
	Changes []string
	// SparesReboot is true when the node disruption policy covers all that the pool's target changes from the baseline.
	SparesReboot bool
	// Image is the layered image that its nodes should run, if it has one.
	Image memory.Image
	// ImageLags is true while Image is still that of another rendered config. The MCO starts no node meanwhile.
	ImageLags bool
	// UnbuiltContainerfile is the version of a Containerfile whose image the MCO has yet to build, or empty.
	UnbuiltContainerfile string
}

// KubeletConfig is one that selects worker or kata-oc.
type KubeletConfig struct {
	Name                  string
	ForWorker, ForOwnPool bool
	// StatusFrequency is its nodeStatusUpdateFrequency, or zero.
	StatusFrequency time.Duration
	// Settings is equal for two that would otherwise configure a kubelet alike.
	Settings string
}

// LatencyProfile is the cluster's worker latency profile. It is zero for the default one.
type LatencyProfile struct {
	Name string
	// StatusFrequency is the nodeStatusUpdateFrequency that the MCO gives to the pool worker, and to no other.
	StatusFrequency time.Duration
}

// RenderedConfig is what matters of a rendered MachineConfig.
type RenderedConfig struct {
	Extensions []string
	// LogLevel is empty when no ContainerRuntimeConfig sets one.
	LogLevel string
	Settings Digests
}

// ExtensionConfig is a MachineConfig that gives one pool the extension.
type ExtensionConfig struct {
	Name, Pool, Extension string
	// Role is the label that aims it at a pool.
	Role string
	// Ours is false for the old operator's config.
	Ours bool
	// Intact is true when it holds nothing but one extension,
	// or what it held when we adopted it.
	Intact bool
}

// ExtensionFor returns the pool's MachineConfig, or nil.
func (c *Cluster) ExtensionFor(pool string) *ExtensionConfig {
	for i := range c.Extensions {
		if c.Extensions[i].Pool == pool {
			return &c.Extensions[i]
		}
	}
	return nil
}

// LogLevelConfig is the ContainerRuntimeConfig that sets CRI-O's log level.
type LogLevelConfig struct {
	Level, Pool string
	// Intact is true when it selects that pool and no other.
	Intact   bool
	Deleting bool
}

// ProbeProblem is what may keep probe pods from being created.
type ProbeProblem struct {
	// ProjectSelector is the node selector of the operator's namespace.
	// DefaultSelector is true when it has none, so that the cluster's applies.
	ProjectSelector string
	DefaultSelector bool
	// Refusal is the API server's last answer to the DaemonSet controller.
	Refusal string
}

// KataPod is an unfinished pod whose RuntimeClass has a Kata handler.
type KataPod struct {
	Namespace, Name, Class string
	// Node is empty until the pod is scheduled.
	Node string
	// Owner is the pod's controller, such as "ReplicaSet web-5d9c".
	Owner   string
	Pending bool
	// SafeToEvict is the pod's own word that it is idle, as the spare pods of a warm pool are.
	SafeToEvict bool
	// HasRun is true once a container of the pod has started.
	HasRun bool
	// NoSandboxSince is set while the kubelet has not given the pod a sandbox.
	NoSandboxSince time.Time
}

// InTheWay leaves out the pods that hold no removal.
func InTheWay(pods []KataPod) (holding []KataPod) {
	for _, pod := range pods {
		if !pod.SafeToEvict {
			holding = append(holding, pod)
		}
	}
	return holding
}

// PodQuery is a question to the API server about Kata pods, in all namespaces.
type PodQuery struct {
	Everywhere bool
	Nodes      sets.Set[string]
	// MayLag is true if no reboot rests on the answer for Nodes, which is then cheaper.
	MayLag bool
	// Drains asks which PodDisruptionBudgets hold these nodes' drains, and NewNodes how many pods a drain would evict.
	Drains, NewNodes sets.Set[string]
	// Budgets asks which PodDisruptionBudgets would hold the drain of any node.
	Budgets bool
}

// Empty reports whether nothing is asked.
func (q PodQuery) Empty() bool {
	return !q.Everywhere && !q.Budgets && len(q.Nodes)+len(q.Drains)+len(q.NewNodes) == 0
}

// And is what is known once both have been answered.
func (q PodQuery) And(other PodQuery) PodQuery {
	return PodQuery{Everywhere: q.Everywhere || other.Everywhere, Nodes: q.Nodes.Union(other.Nodes), Budgets: q.Budgets || other.Budgets}
}

// Covers reports whether the question includes the node.
func (q PodQuery) Covers(node string) bool { return q.Everywhere || q.Nodes.Has(node) }

// LayeredConfigName is the old operator's MachineConfig for a layered image.
const LayeredConfigName = "50-enable-sandboxed-containers-image"

// LiveClass is a RuntimeClass other than the main one.
type LiveClass struct {
	// AdditionalClass is the class as a spec would give it.
	katav1.AdditionalClass
	// Ours selects the label of its name. Old is the old operator's. Any other has an Owner.
	Ours, Old bool
	Owner     string
}

// LiveClass returns a class, or nil.
func (c *Cluster) LiveClass(name string) *LiveClass {
	for i := range c.Classes {
		if c.Classes[i].Name == name {
			return &c.Classes[i]
		}
	}
	return nil
}
