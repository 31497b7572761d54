package installer

import (
	"cmp"
	"maps"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// Work is the result of Plan.
type Work struct {
	Changes Changes
	// Limit is how many single reboots may be in flight, and Backlogs what the MCO
	// is about to start without a grant.
	Limit    int
	Backlogs []Backlog
	// Queues says for each queue what holds it, and how much room it has.
	Queues map[Queue]QueueState

	// Pools, LeavingPools and CacheWait are for the KataConfig's memory.
	Pools, LeavingPools []string
	CacheWait           memory.CacheWait
	// Remains is true while anything of the installer's is left.
	Remains bool
	// AskPods names nodes about to lose the runtime whose Kata pods are not known.
	AskPods []string

	// Hazards are those that would be met, accepted ones too.
	Hazards []Hazard
	// Update is how far an update of the pool kata-oc is, or nil.
	Update *katav1.UpdateStatus
	// UpdateRemains is true while a gated update has yet to reach some node.
	UpdateRemains bool
	// Decisive names the nodes whose update may let more nodes go, or bring a further update.
	Decisive []string
	// HoldsChange is true while a change to the settings or to logLevel waits to be written.
	HoldsChange bool
	// Halt is an update that failures have stopped, or nil.
	Halt cause.Cause
	// CancelsInstalls is true while the installs that have their turn cannot start for long. They would keep removals waiting.
	CancelsInstalls bool
	// KeepsPoolLabels is true when the pool kata-oc is not this installer's. Taking a node out of it would reboot that node.
	KeepsPoolLabels bool
	// Approvals would let an update go on.
	Approvals []katav1.PendingApproval
	// Transition is a takeover or a teardown, which says more than any node does.
	Transition cause.Cause
	// Background is reboots that we cause and that no node's phase shows. Behind
	// names the nodes that have yet to have them, unless an admin paused them.
	Background cause.Cause
	Behind     []string
	// Problems are what a person must fix, other than single nodes. Warnings stop nothing.
	Problems, Warnings []cause.Cause
	RecheckAt          time.Time
}

// Backlog is the members that a pool will update next, and on how many it could start at once.
type Backlog struct {
	Members []*Member
	Free    int
}

// QueueState is how one queue stands.
type QueueState struct {
	Hold cause.Cause
	// OpenToNewNodes is true when nothing but a window holds the queue.
	OpenToNewNodes bool
	Room           int
	// Whole is true for a pool that changes as one, which takes no single grants.
	Whole bool
}

// Changes are the writes to the installer's objects, in the order of the fields.
type Changes struct {
	WriteExtensions []facts.ExtensionConfig
	WriteSettings   *facts.SettingsConfig
	// WritePool is what the pool kata-oc is to remember. Its pause and its pace follow from that.
	WritePool      *memory.Pool
	WriteLogLevel  *facts.LogLevelConfig
	DeleteLogLevel bool
	DeletePool     bool
	// DeleteConfigs names MachineConfigs.
	DeleteConfigs []string
}

// Empty reports whether there is nothing to write.
func (c Changes) Empty() bool {
	return len(c.WriteExtensions) == 0 && c.WriteSettings == nil && c.WritePool == nil && c.WriteLogLevel == nil &&
		!c.DeleteLogLevel && !c.DeletePool && len(c.DeleteConfigs) == 0
}

// And joins two parts of a plan. Where only one can have its way, the first does.
func (w Work) And(other Work) Work {
	a, b := w.Changes, other.Changes
	w.Changes = Changes{
		WriteExtensions: slices.Concat(a.WriteExtensions, b.WriteExtensions), WritePool: cmp.Or(a.WritePool, b.WritePool),
		DeleteLogLevel: a.DeleteLogLevel || b.DeleteLogLevel, DeletePool: a.DeletePool || b.DeletePool,
		DeleteConfigs: slices.Concat(a.DeleteConfigs, b.DeleteConfigs), WriteSettings: cmp.Or(a.WriteSettings, b.WriteSettings),
	}
	if !w.Changes.DeleteLogLevel {
		w.Changes.WriteLogLevel = cmp.Or(a.WriteLogLevel, b.WriteLogLevel)
	}
	queues := make(map[Queue]QueueState, len(w.Queues)+len(other.Queues))
	maps.Copy(queues, other.Queues)
	maps.Copy(queues, w.Queues)
	w.Queues = queues
	w.Pools, w.LeavingPools = slices.Concat(w.Pools, other.Pools), slices.Concat(w.LeavingPools, other.LeavingPools)
	w.CacheWait, w.RecheckAt = cmp.Or(w.CacheWait, other.CacheWait), cause.Earliest(time.Time{}, w.RecheckAt, other.RecheckAt)
	w.Remains, w.AskPods = w.Remains || other.Remains, slices.Concat(w.AskPods, other.AskPods)
	w.Transition, w.Background = cmp.Or(w.Transition, other.Transition), cmp.Or(w.Background, other.Background)
	w.Halt, w.UpdateRemains = cmp.Or(w.Halt, other.Halt), w.UpdateRemains || other.UpdateRemains
	w.Update, w.Approvals = cmp.Or(w.Update, other.Update), slices.Concat(w.Approvals, other.Approvals)
	w.HoldsChange, w.CancelsInstalls = w.HoldsChange || other.HoldsChange, w.CancelsInstalls || other.CancelsInstalls
	w.KeepsPoolLabels, w.Decisive = w.KeepsPoolLabels || other.KeepsPoolLabels, slices.Concat(w.Decisive, other.Decisive)
	w.Behind, w.Hazards = slices.Concat(w.Behind, other.Behind), slices.Concat(w.Hazards, other.Hazards)
	w.Problems, w.Warnings = slices.Concat(w.Problems, other.Problems), slices.Concat(w.Warnings, other.Warnings)
	return w
}
