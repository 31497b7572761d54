package facts

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
)

// The roles that OpenShift and Kubernetes give.
const (
	WorkerRole       = "node-role.kubernetes.io/worker"
	masterRole       = "node-role.kubernetes.io/master"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// NewFor is how long a node counts as having just joined.
const NewFor = time.Hour

// Node is a node, with all that is known about it.
type Node struct {
	Name    string
	UID     types.UID
	Labels  labels.Set
	Zone    string
	BootID  string
	Created time.Time
	// Excluded is the admin's annotation, and Retry a digest of theirs, or empty.
	Excluded bool
	Retry    string

	OS, OSImage, Architecture string
	// Distribution is empty unless the probe needs other host folders here.
	Distribution                              string
	ContainerRuntime, ContainerRuntimeVersion string
	// RuntimeHandlers is empty when the kubelet does not report them.
	RuntimeHandlers []string

	Machine mco.Machine
	memory.OnNode
	// WriteRefused is true while the API server refuses one of the node controller's writes for this node.
	WriteRefused bool

	// Report is the probe's last, and is all that deciders know of the KataNode. It may be nil.
	Report *katav1.ProbeReport
	// ProbePod is nil if there is none but a terminating one, which OldProbePod names.
	ProbePod    *ProbePod
	OldProbePod string
	BootTests   []BootTest

	// KataPods are those known to be on the node. PodsKnown is true when there are no others.
	KataPods  []KataPod
	PodsKnown bool
	// Drain is nil unless the API server was asked about all of the node's pods.
	Drain *DrainImpact
	// DrainBlocks are the budgets that are known to allow no drain of the node at present.
	DrainBlocks []DrainBlock
}

// DrainImpact is what a drain of a node would meet.
type DrainImpact struct {
	// Evicted counts the pods that a drain would evict.
	Evicted int
	Blocks  []DrainBlock
}

// DrainBlock is a PodDisruptionBudget that allows no eviction, and its pods on one node.
type DrainBlock struct {
	Namespace, Budget string
	Pods              []string
}

// RolledBack reports whether the node was rolled back, and nobody has asked for a retry since.
func (n *Node) RolledBack() bool {
	return n.Grant.Action == katav1.ActionRollBack && (n.Retry == "" || n.Retry == n.Grant.Retry)
}

// ProbePod is the probe's pod on a node.
type ProbePod struct {
	Name  string
	Ready bool
	// Problem says why the pod cannot run, such as a failed image pull.
	Problem string
}

// BootTest is a pod that tries one class on a node.
type BootTest struct {
	// Label is the class's, and For the boot and the configuration that the pod tries.
	Label, For string
	// Since is the latest of when the pod was created, got its node, and started to run.
	Since  time.Time
	Result BootTestResult
	Detail string
	// MemoryLimit is one that an admission rule gave the pod, or empty.
	MemoryLimit string
}

// BootTestResult is how a test pod stands.
type BootTestResult int

// The results.
const (
	Starting BootTestResult = iota
	NoRoom
	// Blocked is a pod that lacks something outside Kata, such as its image or its network.
	Blocked
	// OnItsWay is a pod that the scheduler has yet to place, or that has its sandbox and awaits its container.
	OnItsWay
	// Running is a pod whose container has started.
	Running
	// Rejected is a pod that the kubelet did not admit, evicted or lost.
	Rejected
	OwnKernel
	HostKernel
	Crashed
	// Terminating is a pod that has been deleted. How it ends is no evidence, and the next test needs its name.
	Terminating
)

// HasRole reports whether the node has the role kata-oc.
func (n *Node) HasRole() bool { return n.Labels.Has(katav1.RoleLabel) }

// HasProvenLabel reports whether the node has the label of some class that we have proven there.
func (n *Node) HasProvenLabel() bool {
	return slices.ContainsFunc(n.Memory.Classes, func(class memory.Class) bool { return class.WasProven() && n.Labels.Has(class.Label) })
}

// HasProbeLabel reports whether the node has the label that brings the probe.
func (n *Node) HasProbeLabel() bool { return n.Labels.Has(katav1.SelectedLabel) }

// HasPoolLabel reports whether the node has the label that puts it in the pool kata-oc.
func (n *Node) HasPoolLabel() bool { return n.Labels.Has(katav1.EnrolledLabel) }

// Ready is the node's condition.
func (n *Node) Ready() bool { return n.Machine.Unavailable != mco.NotReady }

// Cordoned reports whether a node that is up takes no new pods, whoever cordoned it.
func (n *Node) Cordoned() bool { return n.Machine.Unavailable == mco.Cordoned }

// IsControlPlane reports whether the node has either role of the control plane.
func (n *Node) IsControlPlane() bool {
	return n.Labels.Has(masterRole) || n.Labels.Has(controlPlaneRole)
}

// CurrentReport is the probe's report if it is of this boot, and otherwise nil.
func (n *Node) CurrentReport() *katav1.ProbeReport { return n.ifCurrent(n.Report) }

func (n *Node) ifCurrent(report *katav1.ProbeReport) *katav1.ProbeReport {
	if report == nil || n.BootID == "" || report.BootID != n.BootID {
		return nil
	}
	return report
}

// HasKataPods is only to be trusted when it is true, or when PodsKnown is.
func (n *Node) HasKataPods() bool { return len(n.KataPods) > 0 }

// HasPodsInTheWay reports the same of the Kata pods that hold a removal.
func (n *Node) HasPodsInTheWay() bool { return len(InTheWay(n.KataPods)) > 0 }

// OldInstallerLabel is where the old operator's DaemonSet mode keeps a node's state.
const OldInstallerLabel = "kataconfiguration.openshift.io/kata-ds-rpm-install"

// InOldDaemonSetMode reports whether the old operator gave the node Kata, or began
// to, without the MCO. It goes by the role too, which a node cannot give itself.
func (n *Node) InOldDaemonSetMode() bool {
	state := n.Labels[OldInstallerLabel]
	return n.HasRole() && state != "" && state != "uninstalled"
}
