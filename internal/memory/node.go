package memory

import (
	"slices"
	"strings"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memo"
)

// Node is what the node controller remembers of one node. A node can write its own
// annotations, so nothing here may let a change through to other nodes.
type Node struct {
	// Selection is what the KataConfig last made of the node. It counts while the
	// selector cannot be followed.
	Selection Selection `json:"selection,omitempty"`
	// DeselectedAt is the start of removalDelay, and RemovalStartedAt its end.
	DeselectedAt     time.Time `json:"deselectedAt,omitzero"`
	RemovalStartedAt time.Time `json:"removalStartedAt,omitzero"`
	// HeldByPods is true while a removal waits for Kata pods. That may be the only
	// sign of pods in a namespace that the operator does not watch.
	HeldByPods bool `json:"heldByPods,omitempty"`
	// RolledBackFor is the evidence against a node that is rolled back.
	RolledBackFor string `json:"rolledBackFor,omitempty"`
	// InstalledFor names the class that the node got Kata for, if it cannot run the main one.
	InstalledFor string `json:"installedFor,omitempty"`
	// Classes may be shared, and must not be modified.
	Classes []Class `json:"classes,omitempty"`
}

// Selection is empty for a node that katagate has nothing to do with.
type Selection string

// The other values of Selection.
const (
	Selected Selection = "Selected"
	Leaving  Selection = "Leaving"
)

// Class is what is remembered of one class on one node.
type Class struct {
	// Label is the role for the main class.
	Label   string `json:"label"`
	Handler string `json:"handler,omitempty"`
	// Selected is true when the class's own selector last matched the node.
	Selected bool `json:"selected,omitempty"`
	// WasLost is true when that selector stopped matching a node on which the class was proven.
	WasLost bool `json:"wasLost,omitempty"`
	// Unfit is the reason for which the probe last found the hardware lacking.
	Unfit katav1.Reason `json:"unfit,omitempty"`
	Proof
	Withdrawals Withdrawals `json:"withdrawals,omitzero"`
}

// Proof is the evidence on a class since the node got Kata.
type Proof struct {
	// Proven is where the class was last proven. Its boot is empty if it never was.
	Proven Place `json:"proven,omitzero"`
	// Failed has the proven boot that evidence has since refuted, and the first
	// config on which the class has failed since its last proof.
	Failed Place `json:"failed,omitzero"`
	// Awaited is the boot that lacks proof, and NewConfig the config that does.
	Awaited   Awaited   `json:"awaited,omitzero"`
	NewConfig NewConfig `json:"newConfig,omitzero"`
	BootTest  BootTest  `json:"bootTest,omitzero"`
}

// Place is a boot ID and a rendered config of the pool kata-oc.
type Place struct {
	Boot   string `json:"boot,omitempty"`
	Config string `json:"config,omitempty"`
}

// Awaited is a running verifyTimeout.
type Awaited struct {
	Boot  string    `json:"boot,omitempty"`
	Since time.Time `json:"since"`
	// Final is true when a reboot does not start the timeout again: it has run out,
	// or the node keeps its label meanwhile for the sake of its Kata pods.
	Final bool `json:"final,omitempty"`
	// RanOut stays until the class is proven, even if verifyTimeout is raised.
	RanOut bool `json:"ranOut,omitempty"`
}

// NewConfig is a rendered config, and when the node was first seen to run it.
type NewConfig struct {
	Name  string    `json:"name"`
	Since time.Time `json:"since"`
}

// BootTest is the result of the last test pod. Failure is empty if it passed.
type BootTest struct {
	For string `json:"for"`
	// Since is when that pod got its node.
	Since   time.Time `json:"since,omitzero"`
	Failure string    `json:"failure,omitempty"`
	// Failures counts the pods that have failed in a row.
	Failures int `json:"failures,omitempty"`
}

// Withdrawals is how often in a row a label was taken off the node, and when last.
type Withdrawals struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

// WasProven reports whether the class was ever proven since the node got Kata.
func (p Proof) WasProven() bool { return p.Proven.Boot != "" }

// WasProven reports whether any class was.
func (n *Node) WasProven() bool { return slices.ContainsFunc(n.Classes, Class.WasProven) }

// Class finds a class by its label.
func (n *Node) Class(label string) Class {
	for i := range n.Classes {
		if n.Classes[i].Label == label {
			return n.Classes[i]
		}
	}
	return Class{Label: label}
}

// Equal reports whether the two would be stored alike.
func (n *Node) Equal(other *Node) bool {
	return n.Selection == other.Selection && n.HeldByPods == other.HeldByPods &&
		n.DeselectedAt.Equal(other.DeselectedAt) && n.RemovalStartedAt.Equal(other.RemovalStartedAt) &&
		n.RolledBackFor == other.RolledBackFor && n.InstalledFor == other.InstalledFor &&
		slices.Equal(n.Classes, other.Classes)
}

// Grant is what the rollout controller has allowed on a node, above all the last reboot that it started.
type Grant struct {
	Action katav1.Action `json:"action,omitempty"`
	At     time.Time     `json:"at,omitzero"`
	// Retry is the digest that the node's retry annotation had at a rollback.
	Retry string `json:"retry,omitempty"`
	// RemovalOf is the DeselectedAt of a removal that has been counted against maxRemovals.
	RemovalOf time.Time `json:"removalOf,omitzero"`
}

// OnNode is both of a Node's annotations, as they were read.
type OnNode struct {
	Memory Node
	Grant  Grant
	// Outdated is true when the annotations are to be written again as they were read:
	// they are in an earlier format, or hold what katagate cannot have written.
	Outdated bool
	// NoRoom is true when others have filled the Node's annotations. Ours can then
	// only be removed.
	NoRoom bool
}

const (
	// reservedBytes is more than our annotations can take up.
	reservedBytes = 32 << 10
	// maxClasses is well above the classes that a node can have had within half an hour.
	maxClasses = 64
	// noRoomKey stands in a trimmed Node for the annotations that fill it. It is never stored.
	noRoomKey = "kataconfiguration.openshift.io/no-room"
)

var nodeKeys = slices.Concat([]string{katav1.MemoryAnnotation, katav1.GrantAnnotation, noRoomKey}, oldNodeKeys)

// largestCluster is the most nodes that Kubernetes supports.
const largestCluster = 5000

var decodeNode, decodeGrant = memo.Of(largestCluster, decode[Node]), memo.Of(largestCluster, decode[Grant])

// ReadNode reads a Node. Only the migration looks at the KataNode's status, which may be nil.
func ReadNode(node *metav1.ObjectMeta, status *katav1.KataNodeStatus) OnNode {
	annotation, isCurrent := node.Annotations[katav1.MemoryAnnotation]
	read := OnNode{
		Memory: decodeNode(annotation),
		Grant:  decodeGrant(node.Annotations[katav1.GrantAnnotation]),
	}
	if !isCurrent {
		read = migrateNode(read, node, status)
	}
	_, hasGrant := node.Annotations[katav1.GrantAnnotation]
	garbled := (isCurrent && read.Memory.Equal(&Node{})) || (hasGrant && read.Grant == Grant{})
	read.Outdated = read.Outdated || garbled || hasOldNodeKey(node)
	read.Memory.Classes = plausible(read.Memory.Classes)
	read.NoRoom = lacksRoom(node.Annotations)
	return read
}

// plausible drops the classes that katagate cannot have written. Otherwise a node
// could have any of its labels removed.
func plausible(classes []Class) []Class {
	if len(classes) > maxClasses {
		return nil
	}
	if !slices.ContainsFunc(classes, hasForeignLabel) {
		return classes
	}
	return slices.DeleteFunc(slices.Clone(classes), hasForeignLabel)
}

func hasForeignLabel(class Class) bool {
	name, isAdditional := strings.CutPrefix(class.Label, katav1.ClassLabelPrefix)
	if !isAdditional {
		return class.Label != katav1.RoleLabel
	}
	return !isClassName(name)
}

var isClassName = memo.Of(maxClasses, func(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 })

func lacksRoom(annotations map[string]string) bool {
	size := 0
	for key, value := range annotations {
		size += len(key) + len(value)
	}
	size -= len(annotations[katav1.MemoryAnnotation]) + len(annotations[katav1.GrantAnnotation])
	_, wasTrimmed := annotations[noRoomKey]
	return wasTrimmed || size > apivalidation.TotalAnnotationSizeLimitB-reservedBytes
}

// Write edits a Node's annotations, which must not be nil. It never makes them too
// large, so that a label that goes in the same write is never held up.
func (o OnNode) Write(annotations map[string]string) {
	// Forgetting needs no room.
	forgetsMemory, forgetsGrant := o.Memory.Equal(&Node{}), o.Grant == Grant{}
	if !o.NoRoom || (forgetsMemory && forgetsGrant) {
		for _, key := range oldNodeKeys {
			delete(annotations, key)
		}
	}
	if !o.NoRoom || forgetsMemory {
		write(annotations, katav1.MemoryAnnotation, o.Memory)
	}
	if !o.NoRoom || forgetsGrant {
		write(annotations, katav1.GrantAnnotation, o.Grant)
	}
}

// TrimNode copies from a Node's annotations all that ReadNode needs.
func TrimNode(from, to map[string]string) {
	for _, key := range nodeKeys {
		value, found := from[key]
		if found {
			to[key] = value
		}
	}
	if lacksRoom(from) {
		to[noRoomKey] = ""
	}
}
