// Package model is a small cluster in memory, for the real reconciler to run
// against: an API server, the MCO, machines, probes and a scheduler. A history
// takes milliseconds, time is simulated, and the promises are checked at every
// write. It shares no deciding code with the product.
//
// In a history the controllers run in any order, with caches of any age, and may
// crash after any write. Each runs only when it was woken, so a missed wake-up shows
// as a hang. Once faults stop, all must end as the spec asks, a day must pass with
// no write, and a deletion must leave nothing. A failing history is shrunk.
package model

import (
	"context"
	"fmt"
	"maps"
	"math"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/katagate/katagate/controllers"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/facts"
)

const (
	namespace  = "katagate"
	settleTime = 30 * time.Second
	// tick is how long each step of the MCO and of a machine takes.
	tick = 10 * time.Second
)

// T is what the model needs of testing.T or rapid.T.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// World is the cluster and the operator.
type World struct {
	t     T
	Clock *clocktesting.FakePassiveClock
	// Operator's options may be changed between passes.
	Operator *controllers.Reconciler
	APIs     facts.APIs
	// Watched is the only namespace whose pods are cached, if it is set.
	Watched string
	// unwatchedPodFreedAt is when a Kata pod that the cache does not show last ended, or turned idle.
	unwatchedPodFreedAt time.Time
	// SparesSettings is a node disruption policy under which Kata's drop-ins cost no reboot.
	SparesSettings bool
	// BuildsHang keeps the MCO from finishing a layered image.
	BuildsHang bool
	// Refuse, if set, plays an admission webhook.
	Refuse func(object) error

	live, cached store
	version      int
	hosts        map[string]*Host
	// passed holds the boots on which a probe has reported a pass.
	// With a handler's name after the boot, it and failed tell of an additional class.
	passed, failed map[string]bool
	// lagging is the nodes as the MCO's and the scheduler's caches have them.
	lagging map[string]object
	// due and dueNodes are the operator's work queues.
	due      map[controllers.Request]time.Time
	dueNodes map[string]time.Time
	// shared is nil when the cache has changed since it was made.
	shared *observe.Shared
	fault  fault
	race   race
	inPass bool
	// failing names the passes and the nodes whose last run ended in an error.
	failing map[string]bool
	// poolWriteFailed is true if a fault struck a write of a pool in the rollout's last pass.
	poolWriteFailed bool
	// ownsItsNames is set if no object of katagate's names is somebody else's, and nobody
	// edits the MCO's objects but through the model's own events. More is checked then.
	ownsItsNames bool
	// pools is what the checks of the promises remember of whole pools.
	pools    poolMemory
	pace     paceMemory
	fleet    fleetMemory
	gate     gateMemory
	trial    trialMemory
	removals removalMemory
	// pausedByAdmin is the pool kata-oc while an admin owns its pause, and
	// pausedByRestore while the tool that restored it from a backup does.
	pausedByAdmin, pausedByRestore types.UID
	// picksBackwards turns the order in which the MCO takes a pool's nodes. The real one goes by zone and age.
	picksBackwards bool
	// rebuilds counts the times that an admin had the layered image built anew.
	rebuilds int
	// appliesPace is set while the operator's last apply gave the pool a maxUnavailable.
	appliesPace bool
	// Budgets are the cluster's PodDisruptionBudgets. They hold no drain: see Host.DrainHangs.
	Budgets []policyv1.PodDisruptionBudget
	// rendered is what the MCO last rendered from.
	rendered store
	// broken describes the first promise that was not kept.
	broken string
	// Writes counts the operator's writes, and Events holds their reasons by object.
	Writes int
	Events map[string][]string
}

// New returns an OpenShift cluster with its two pools and no nodes.
func New(t T) *World {
	w := NewKubernetes(t)
	w.APIs = facts.APIs{MachineConfig: true, KubeletConfig: true, OpenShift: true}
	w.AddPool("master")
	w.AddPool("worker")
	return w
}

// NewKubernetes returns a cluster with no OpenShift API and no nodes.
func NewKubernetes(t T) *World {
	w := &World{
		t:        t,
		Clock:    clocktesting.NewFakePassiveClock(time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)), // a Wednesday
		live:     store{},
		cached:   store{},
		hosts:    map[string]*Host{},
		passed:   map[string]bool{},
		failed:   map[string]bool{},
		failing:  map[string]bool{},
		due:      map[controllers.Request]time.Time{},
		dueNodes: map[string]time.Time{},
		Events:   map[string][]string{},
	}
	server := &apiServer{w: w, applied: map[object]runtime.ApplyConfiguration{}}
	w.Operator = &controllers.Reconciler{
		Cluster:     observer{w},
		Client:      server,
		Recorder:    recorder{w: w},
		Refusals:    &observe.Refusals{},
		Options:     facts.Options{Namespace: namespace, SettleTime: settleTime},
		Operands:    operands.Options{Namespace: namespace, Image: "katagate", OpenShift: true, IsIntact: server.isIntact},
		Clock:       w.Clock,
		NodeWriters: 1, // so that a history repeats
		Wake:        func(_ context.Context, request controllers.Request, after time.Duration) { w.wake(request, after) },
	}
	return w
}

func (w *World) now() time.Time { return w.Clock.Now() }

// advance lets time pass. Others' caches never lag by more than a moment.
func (w *World) advance(d time.Duration) {
	w.Clock.SetTime(w.now().Add(d))
	w.catchUp()
}

func (w *World) catchUp() { w.lagging = w.live[nodeKind] }

// Step moves everything on by one tick, and reports whether anything changed.
func (w *World) Step() bool {
	w.t.Helper()
	before := w.version
	w.Operate()
	w.advance(tick)
	w.render()
	w.assign()
	w.schedule()
	for _, host := range w.Hosts() {
		host.runDaemon()
		host.runPods()
	}
	w.Operate()
	return w.version != before
}

// Run lets the given time pass, skipping the stretches in which nothing happens.
func (w *World) Run(d time.Duration) {
	w.t.Helper()
	idle := 0
	for end := w.now().Add(d); w.now().Before(end); {
		if w.Step() {
			idle = 0
			continue
		}
		idle++
		w.advance(max(min(w.timeToSkip(idle), end.Sub(w.now())), 0))
	}
	w.Operate()
}

// timeToSkip is the time until the operator is next due. In a history, a poll or a retry
// that has found nothing for some steps comes ever more slowly: hours of them cost more
// than all else. A timer that such a poll hides fires late, as on a busy operator.
func (w *World) timeToSkip(idleSteps int) time.Duration {
	const longestPoll, patience = 30 * time.Second, 3
	skip := time.Duration(math.MaxInt64)
	for _, at := range w.due {
		skip = min(skip, at.Sub(w.now()))
	}
	for _, at := range w.dueNodes {
		skip = min(skip, at.Sub(w.now()))
	}
	if w.ownsItsNames && skip <= longestPoll && idleSteps > patience {
		return max(skip, tick<<min(idleSteps-patience, 6))
	}
	return skip
}

// RunUntil steps until the condition holds, for at most an hour.
func (w *World) RunUntil(condition func() bool) {
	w.t.Helper()
	for range time.Hour / tick {
		if w.Operate(); condition() {
			return
		}
		w.Step()
	}
	w.t.Fatalf("the condition never held\n%s", w)
}

// String describes the world, for a failing test.
func (w *World) String() string {
	out := ""
	for _, config := range all[*kataConfig](w.live) {
		out += fmt.Sprintf("KataConfig %s: %+v\n", config.Name, config.Status.Conditions)
	}
	for _, pool := range all[*mcfgv1.MachineConfigPool](w.live) {
		out += fmt.Sprintf("Pool %s: to %s, paused %t, maxUnavailable %s %v\n", pool.Name, pool.Spec.Configuration.Name, pool.Spec.Paused, pool.Spec.MaxUnavailable, pool.Annotations)
	}
	for _, host := range w.Hosts() {
		node := host.Node()
		annotations := maps.Clone(node.Annotations)
		if annotations[fillerKey] != "" {
			annotations[fillerKey] = "..."
		}
		out += fmt.Sprintf("%s: %s %q\n    %v\n    %v\n", host.Name, host.State(), host.Record().Message, node.Labels, annotations)
	}
	return out
}
