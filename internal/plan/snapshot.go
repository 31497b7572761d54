package plan

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
)

// Snapshot is all that the planner knows of a cluster. It is never modified.
type Snapshot struct {
	// Config is the KataConfig in force.
	Config  *katav1.KataConfig
	Options Options
	APIs    APIs

	// Nodes are sorted by name.
	Nodes []Node
	// OrphanedRecords names the KataNodes whose Node is gone.
	OrphanedRecords []string

	Upgrading bool
	Pools     []Pool
	// Rendered holds the rendered MachineConfigs by name.
	Rendered map[string]RenderedConfig
	// Extensions are our MachineConfigs, and the old operator's.
	Extensions []ExtensionConfig
	// ForeignExtensionRole is the role of a MachineConfig that has our name, and
	// that neither we nor the old operator can have made.
	ForeignExtensionRole string
	// LogLevel is our ContainerRuntimeConfig, if it exists.
	LogLevel *LogLevelConfig
	// PoolLeftovers names what the MCO made for kata-oc and may leave behind.
	PoolLeftovers []string

	// RuntimeClassOwner names the other tool that owns our RuntimeClass, if any.
	RuntimeClassOwner string
	// ProbeProblem says why probe pods are not being created, if that is known.
	ProbeProblem string

	// KataPods are the unfinished Kata pods that are known, sorted.
	KataPods []KataPod
	// PartlyWatched is true when KataPods may lack some namespaces altogether.
	PartlyWatched bool
	// Asked says for what KataPods is complete, having come from the API server.
	Asked PodQuery

	// Refusal is the API server's answer to a write of this pass that it refused.
	Refusal string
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

// APIs says what the cluster serves.
type APIs struct {
	// MachineConfig is false on plain Kubernetes and hosted control planes.
	MachineConfig bool
	OpenShift     bool
}

// Node is a node, with all that is known about it.
type Node struct {
	Name   string
	UID    types.UID
	Labels labels.Set
	BootID string

	// Ready is the node's condition. Unavailable says why the MCO would not pick
	// the node, such as Cordoned, and is empty if it would.
	Ready       bool
	Unavailable string

	OS, Architecture string
	// PackageBased is true for a RHEL worker that is not CoreOS.
	PackageBased     bool
	ContainerRuntime string
	// RuntimeHandlers is empty when the kubelet does not report them.
	RuntimeHandlers []string

	Machine      Machine
	RoleRemovals RoleRemovals

	// Record and Report come from the KataNode. Record is nil without one.
	Record   *katav1.NodeRecord
	Report   *katav1.ProbeReport
	ProbePod *ProbePod
	BootTest *BootTest
}

// Cordoned is a value of Node.Unavailable.
const Cordoned = "cordoned"

// Marks are the three labels that we own.
type Marks struct{ Selected, Enrolled, Role bool }

// Marks returns the labels of ours that the node has now.
func (n *Node) Marks() Marks {
	return Marks{
		Selected: n.Labels.Has(katav1.SelectedLabel),
		Enrolled: n.Labels.Has(katav1.EnrolledLabel),
		Role:     n.Labels.Has(katav1.RoleLabel),
	}
}

// Machine is what the MCO says of a node.
type Machine struct {
	// Current and Desired name rendered configs.
	Current, Desired string
	// Idle is the state Done, and Degraded is Degraded or Unreconcilable.
	Idle, Degraded bool
	Reason         string
	Draining       bool
	Layered        bool
}

// Done reports whether the MCO has nothing in hand on the node.
func (m Machine) Done() bool { return m.Idle && m.Current != "" && m.Current == m.Desired }

// Updating reports whether the MCO is at work on the node.
func (m Machine) Updating() bool { return m.Current != "" && !m.Done() && !m.Degraded }

// RoleRemovals is how often in a row we took the role off a node, and when last.
type RoleRemovals struct {
	Count int
	Last  time.Time
}

// ProbePod is the probe's pod on a node.
type ProbePod struct {
	Name  string
	Ready bool
	// Problem says why the pod cannot run, such as a failed image pull.
	Problem string
}

// BootTest is the pod that tries Kata on a node's current boot.
type BootTest struct {
	Created time.Time
	// NoRoom is set when the node cannot fit the pod, Finished when it has ended.
	NoRoom, Finished bool
	// GuestBootID is what the pod saw, if it succeeded.
	GuestBootID string
	Detail      string
}

// Pool is a MachineConfigPool.
type Pool struct {
	Name string
	// Selector is nil if it does not parse.
	Selector       labels.Selector
	Paused         bool
	MaxUnavailable *intstr.IntOrString
	// Target is the rendered config that members should run, and Sources names
	// the MachineConfigs that went into it, less others' that look like ours.
	Target  string
	Sources []string
	// RenderError and NodeError are the messages of the pool's degraded conditions.
	RenderError, NodeError string

	// The rest is only of interest for kata-oc.

	// Ours is false for the old operator's pool.
	Ours bool
	// Intact is true when the labels and selectors are as we write them.
	Intact bool
	// PacedByUs is true when MaxUnavailable is ours and not the admin's.
	PacedByUs bool
	Deleting  bool
}

// RenderedConfig is what matters of a rendered MachineConfig.
type RenderedConfig struct {
	Extensions []string
	// LogLevel is empty when no ContainerRuntimeConfig sets one.
	LogLevel string
}

// ExtensionConfig is a MachineConfig that gives one pool the extension.
type ExtensionConfig struct {
	Name, Pool, Extension string
	// Ours is false for the old operator's config.
	Ours bool
	// Intact is true when it is aimed at Pool and holds nothing but one extension.
	Intact bool
}

// LogLevelConfig is the ContainerRuntimeConfig that sets CRI-O's log level.
type LogLevelConfig struct {
	Level, Pool string
	// Intact is true when it selects that pool and no other.
	Intact   bool
	Deleting bool
}

// KataPod is an unfinished pod whose RuntimeClass has a Kata handler.
type KataPod struct {
	Namespace, Name string
	// Node is empty until the pod is scheduled.
	Node string
	// Owner is the pod's controller, such as "ReplicaSet web-5d9c".
	Owner   string
	Pending bool
}

// PodQuery is a question to the API server about Kata pods, in all namespaces.
type PodQuery struct {
	Everywhere bool
	Nodes      sets.Set[string]
}

// Empty reports whether nothing is asked.
func (q PodQuery) Empty() bool { return !q.Everywhere && len(q.Nodes) == 0 }

// Covers reports whether the question includes the node.
func (q PodQuery) Covers(node string) bool { return q.Everywhere || q.Nodes.Has(node) }
