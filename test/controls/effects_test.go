package controls

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/verb"
	"github.com/katagate/katagate/test/model"
)

// rebootsAfter makes a change, and counts the reboots that follow.
func rebootsAfter(w *model.World, change func()) (reboots int) {
	for _, before := range w.Reboots() {
		reboots -= before
	}
	change()
	w.Run(aWhile)
	for _, after := range w.Reboots() {
		reboots += after
	}
	return reboots
}

func TestResumeCountsWhatFollows(t *testing.T) {
	for name, want := range map[string]katav1.PendingWork{
		"paused before the install":    {Installs: 3, Reboots: 3},
		"paused with new settings":     {Updates: 3, Reboots: 3},
		"paused with another's update": {Updates: 3, Reboots: 3},
		"paused with a removal":        {Removals: 1, Reboots: 1},
		"paused with a deletion":       {Removals: 3, Reboots: 3},
		"paused with nothing to do":    {},
		"compact and paused":           {Installs: 3, Reboots: 3},
		"compact, paused and excluded": {},
		"a paused heir":                {Installs: 2, Reboots: 2},
		"external and paused":          {},
	} {
		t.Run(name, func(t *testing.T) {
			w := clusters[name](t)
			assert.Equal(t, &want, w.Config().Status.OnResume)
			said := effectsOf(t, w, verb.Resume())[0]
			reboots := rebootsAfter(w, func() {
				model.Edit(w, model.ConfigName, func(config *katav1.KataConfig) {
					config.Spec.Rollout.Paused = false
					config.Generation++
				})
			})
			if reboots == 0 {
				assert.Equal(t, "No node waits for a reboot now.", said)
			} else {
				assert.Contains(t, said, fmt.Sprintf("reboots up to %d node", reboots))
			}
		})
	}
}

func TestAPauseNamesTheRebootsThatItCannotStop(t *testing.T) {
	assert.Contains(t, effectsOf(t, clusters["compact and under way"](t), verb.Pause())[1], "The pool master has started, and goes on to reboot 3 nodes.")

	w := clusters["compact and paused under way"](t)
	said := w.Config().Status.InPlacePools
	reboots := rebootsAfter(w, func() {
		for _, host := range w.Hosts() {
			host.DrainHangs = false
		}
	})
	assert.Equal(t, 3, reboots)
	assert.Equal(t, []katav1.InPlacePool{{Name: "master", Source: "master", RebootsLeft: 3}}, said)
}

func TestExcludeAndIncludeSayWhatFollows(t *testing.T) {
	for name, want := range map[string]struct {
		words   string
		reboots int
	}{
		"installed":                  {"This costs a reboot", 1},
		"excluded":                   {"reboots once in its turn", 1},
		"a slip in the selector":     {"the other deselected nodes may lose Kata", 1},
		"in removalDelay":            {"selecting it again no longer stops that. This costs a reboot", 1},
		"excluded in a leaving pool": {"loses Kata with the whole pool infra", 0},
		"a Kata pod holds a removal": {"This costs no reboot", 0},
		"rolled back":                {"no further reboot", 0},
		"rolled back and excluded":   {"reboots once in its turn", 1},
		"degraded":                   {"waits until a person fixes that", 0},
		"degraded and excluded":      {"nothing changes on it until a person fixes that", 0},
		"an existing pool":           {"come and go with the whole pool infra", 0},
		"an heir":                    {"come and go with the whole pool infra", 0},
		"an excluded heir":           {"This costs no reboot", 0},
		"compact and excluded":       {"every node of the pool master reboots once", 3},
		"external":                   {"This costs no reboot", 0},
		"external and excluded":      {"This costs no reboot", 0},
	} {
		t.Run(name, func(t *testing.T) {
			w := clusters[name](t)
			host := w.Hosts()[0]
			control := verb.Exclude(host.Name, "")
			_, wasExcluded := host.Node().Annotations[katav1.ExcludeAnnotation]
			if wasExcluded {
				control = verb.Include(host.Name)
			}
			assert.Contains(t, strings.Join(effectsOf(t, w, control), " "), want.words)
			assert.Equal(t, want.reboots, rebootsAfter(w, func() { host.Exclude(!wasExcluded) }), w)
		})
	}
}

const haltMayEnd = "Installs and changes that its failure has halted may now go on, and reboot other nodes."

func TestExcludingAFailedNodeSaysThatTheHaltMayEnd(t *testing.T) {
	w := clusters["no initrd"](t)
	require.Equal(t, katav1.ReasonHalted, w.Config().Status.Condition(katav1.ConditionInProgress).Reason)
	failed, other := w.Hosts()[0], w.Hosts()[1]

	said := strings.Join(effectsOf(t, w, verb.Exclude(failed.Name, "")), " ")
	assert.Contains(t, said, haltMayEnd)
	assert.NotContains(t, said, "Installs are halted")
	assert.NotContains(t, strings.Join(effectsOf(t, w, verb.Exclude(other.Name, "")), " "), haltMayEnd)
	assert.Equal(t, 3, rebootsAfter(w, func() { failed.Exclude(true) }), "its own removal, and two installs")
}

func TestExcludingAFailedNodeSaysThatAHeldChangeMayGoOn(t *testing.T) {
	w := clusters["a halt holds a change"](t)
	failed := w.Hosts()[3]
	assert.Contains(t, effectsOf(t, w, verb.Exclude(failed.Name, "")), haltMayEnd)
	assert.Greater(t, rebootsAfter(w, func() { failed.Exclude(true) }), 3)
}

func TestARetrySaysThatTheHaltMayEnd(t *testing.T) {
	w := clusters["a rollback halts installs"](t)
	failed := w.Hosts()[0]
	said := strings.Join(effectsOf(t, w, verb.Retry(failed.Name, w.Clock.Now())), " ")
	assert.Contains(t, said, haltMayEnd)
	assert.NotContains(t, said, "Installs are halted")
	failed.NoInitrd = false
	assert.Equal(t, 3, rebootsAfter(w, failed.Retry))
}

func TestApprovingAStageSaysThatAWholePoolReboots(t *testing.T) {
	w := compact(onlyKata + ", rollout: {stages: [{name: all, approval: Manual}]}")(t)
	assert.Contains(t, effectsOf(t, w, verb.Approve("all")),
		"If this starts the install in the pool master, all nodes there reboot, selected or not, at the pool's own pace.")
	assert.Equal(t, 3, rebootsAfter(w, func() { w.ApproveAll() }))
}

func TestApprovingARemovalSaysWhatReboots(t *testing.T) {
	const releasesUpdate = " A change to the pool kata-oc also waits for this approval, and may then reboot each node of that pool once more."
	for name, want := range map[string]struct {
		words   string
		reboots int
	}{
		"a slip in the selector":   {"Kata is removed from w0, w1 and w2. The removal drains and reboots 3 nodes.", 3},
		"a slip with new settings": {"Kata is removed from w0, w1 and w2. The removal drains and reboots 3 nodes." + releasesUpdate, 6},
		"a slip holds an update":   {"Kata is removed from w0, w1 and w2. The removal drains and reboots 3 nodes." + releasesUpdate, 5},
		"compact with a slip":      {"Kata is removed from m0, m1 and m2. The removal costs no reboot.", 0},
		"a pool is dropped": {
			"Kata is removed from i0. The removal drains and reboots 1 node. In the pool infra, all nodes reboot, selected or not, at the pool's own pace.", 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := clusters[name](t)
			require.Len(t, w.Config().Status.Approvals, 1)
			approval := w.Config().Status.Approvals[0].Name
			assert.Equal(t, []string{want.words}, effectsOf(t, w, verb.Approve(approval)))
			assert.Equal(t, want.reboots, rebootsAfter(w, func() { w.Approve() }), w)
		})
	}
}

func TestApprovingAHaltedUpdateDoesNotListTheHalt(t *testing.T) {
	w := clusters["a halted update"](t)
	status := w.Config().Status
	require.Equal(t, katav1.ReasonUpdateHalted, status.Condition(katav1.ConditionDegraded).Reason)
	assert.Equal(t, []string{status.Approvals[0].Message}, effectsOf(t, w, verb.Approve(status.Approvals[0].Name)))
}
