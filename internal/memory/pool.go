package memory

import (
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memo"
)

// Pool is what the rollout controller remembers on the pool kata-oc. No node can
// write it.
type Pool struct {
	Baseline Baseline `json:"baseline,omitzero"`
	Update   Update   `json:"update,omitzero"`
	Image    Image    `json:"image,omitzero"`
	// RenderAwaitedSince is set while the pool's target lacks a config that we have written.
	RenderAwaitedSince time.Time `json:"renderAwaitedSince,omitzero"`
	// PausedSince is set while the pool's pause is ours.
	PausedSince time.Time `json:"pausedSince,omitzero"`
	Pace        Pace      `json:"pace,omitzero"`
	Stages      Stages    `json:"stages,omitzero"`
}

// Baseline is the rendered config that all nodes ran when the last update was over. The
// pool's status has that too, but one cordoned node holds it back.
type Baseline struct {
	Config string `json:"config"`
	// Image is the layered image that they ran it in, if any.
	Image string `json:"image,omitempty"`
	// Versions has the version of each MachineConfig that went into it, and of the image's Containerfile.
	Versions map[string]string `json:"versions,omitempty"`
	// Changed names the MachineConfigs in which it differs from the baseline before it.
	Changed []string `json:"changed,omitempty"`
}

// Image is the pool's layered image. A MachineOSConfig does not say what its image was built from, and a build takes minutes.
type Image struct {
	Name string `json:"name"`
	// Containerfile is the version that the Containerfile had when the image was first seen.
	Containerfile string `json:"containerfile"`
}

// Update is the gated update in hand.
type Update struct {
	// Own is true for an update that one of our configs caused, and Inherited for one
	// that an earlier KataConfig began. Both are gated whatever the spec says.
	Own       bool `json:"own,omitempty"`
	Inherited bool `json:"inherited,omitempty"`
	// Target is the rendered config that is being tried. The pool may have a newer one.
	Target string `json:"target,omitempty"`
	// Since is when that target was first tried.
	Since time.Time `json:"since,omitzero"`
	// Changed has the version of each MachineConfig in which the target differs from
	// the baseline, as does a newer target that the wave got. The version of a removed one is empty.
	// With no entry, the changes are unknown, and any new target counts as a fix.
	Changed map[string]string `json:"changed,omitempty"`
	// Held is a newer target that still has all of those changes, and so waits for this one.
	// It may also be a target that the wave got, and that was replaced before we saw it.
	Held string `json:"held,omitempty"`
	// Doubted is true when the target follows one that had not been proven.
	Doubted bool `json:"doubted,omitempty"`
	// Wave awaits proof on the target, and Failed has failed there.
	Wave   []WaveNode `json:"wave,omitempty"`
	Failed []WaveNode `json:"failed,omitempty"`
	// Retried names the nodes that failed on an earlier target, and so can tell whether this one is a fix.
	// A node that has lost its memory stays here after a revert, until it is back on the baseline.
	Retried []string `json:"retried,omitempty"`
	// Excused names the nodes whose failure on the target an admin has accepted.
	Excused []string `json:"excused,omitempty"`
	// Proven has the label of each class that some node has proven on the target.
	Proven []string `json:"proven,omitempty"`
	// FirstWave is proven, and stays on trial for the soak and until the approval.
	FirstWave    []WaveNode `json:"firstWave,omitempty"`
	SoakingSince time.Time  `json:"soakingSince,omitzero"`
	// Cleared is true once the update has had its soak and its approval, or if it needs neither.
	Cleared bool `json:"cleared,omitempty"`
	// Untried has the label of each class that still had to be tried when the update was
	// cleared. The update stops again at the first node of each.
	Untried []string `json:"untried,omitempty"`
	// Passed has the label of each class that was proven at an earlier stop, and so needs no node to vouch for it at the next.
	Passed []string `json:"passed,omitempty"`
	// Accepted has the earlier configs that some nodes still run, and that were let reach all nodes.
	Accepted []string `json:"accepted,omitempty"`
}

// StopsAgain is true for an update that is cleared only as far as the first node of some class.
func (u Update) StopsAgain() bool { return len(u.Untried) > 0 }

// WaveNode is a node that an update has reached.
type WaveNode struct {
	Name string `json:"name"`
	// Classes has the label of each class that worked there, and so must be proven again.
	Classes []string `json:"classes,omitempty"`
	// Refuted is true once there has been evidence against the node.
	Refuted bool `json:"refuted,omitempty"`
	// WasLeaving is true for a node that was deselected before the update reached it.
	WasLeaving bool `json:"wasLeaving,omitempty"`
	// Vouched is true once the node has been proven on the target, even if it is in doubt again.
	Vouched bool `json:"vouched,omitempty"`
}

// Pace is who set the pool's maxUnavailable.
type Pace struct {
	// Written is the value that we last wrote, if we did. Admins is the one that an
	// admin gave the pool, even while ours stands in for it.
	Written *intstr.IntOrString `json:"written,omitempty"`
	Admins  *intstr.IntOrString `json:"admins,omitempty"`
}

// Stages is how far the stages of one KataConfig have come.
type Stages struct {
	// Config is the UID of that KataConfig. Another starts from its first stage.
	Config types.UID `json:"config,omitempty"`
	// Passed stages have been proven and have soaked.
	Passed []string `json:"passed,omitempty"`
	// Filled stages have had a node that can run Kata, and have not passed.
	Filled []string `json:"filled,omitempty"`
	// Begun is the stage that has had its turn and has not passed.
	Begun        string    `json:"begun,omitempty"`
	SoakingSince time.Time `json:"soakingSince,omitzero"`
	// Scope tells the nodes that an edit adds to a stage from those that join by themselves.
	Scope *Scope `json:"scope,omitempty"`
	// Reruns has the stages that an edit has added nodes to, until they have passed again.
	Reruns map[string]Rerun `json:"reruns,omitempty"`
}

// Rerun is a stage that runs again.
type Rerun struct {
	Since time.Time `json:"since"`
	// Approval is the name of the new approval that it still needs, or empty.
	Approval string `json:"approval,omitempty"`
	// InPlace names new nodes that are in an existing pool, and so get no grant to tell them from the old ones.
	InPlace []string `json:"inPlace,omitempty"`
}

// Scope is the parts of a spec that put a node in a stage.
type Scope struct {
	Selector      *metav1.LabelSelector `json:"selector,omitempty"`
	ExistingPools []string              `json:"existingPools,omitempty"`
	Stages        []StageScope          `json:"stages,omitempty"`
}

// StageScope is one stage of a Scope.
type StageScope struct {
	Name     string                `json:"name"`
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

var decodePool = memo.Of(recentVersions, decode[Pool])

// ReadPool reads the pool kata-oc, and reports whether it is in an earlier format. The result must not be modified.
// Only the migration looks at the KataConfig.
func ReadPool(pool *mcfgv1.MachineConfigPool, config *katav1.KataConfig) (read Pool, outdated bool) {
	annotation, isCurrent := pool.Annotations[katav1.MemoryAnnotation]
	if isCurrent {
		return decodePool(annotation), hasOldPoolKey(pool)
	}
	read = migratePool(pool, config)
	return read, hasOldPoolKey(pool) || !read.Equal(Pool{})
}

// Equal reports whether the two would be stored alike.
func (p Pool) Equal(other Pool) bool { return encode(p) == encode(other) }

// Write edits the pool's annotations, which must not be nil.
func (p Pool) Write(annotations map[string]string) {
	for _, key := range oldPoolKeys {
		delete(annotations, key)
	}
	if p.Pace.Written == nil {
		p.Pace = Pace{} // the pool's own field tells the admin's value
	}
	write(annotations, katav1.MemoryAnnotation, p)
}
