package monitoring

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/katagate/katagate/test/model"
)

// TestLostCapacityFiresForItsClass shows Prometheus each cluster before and after a change.
func TestLostCapacityFiresForItsClass(t *testing.T) {
	const kata, tdx = capacityLost + " class=kata", capacityLost + " class=kata-tdx"
	changes := map[string]struct {
		befalls func(*model.World, []*model.Host)
		fires   []string
	}{
		"one-of-four-is-down": {func(_ *model.World, h []*model.Host) { h[3].PowerOff(true) }, nil},
		"half-are-unusable": {func(_ *model.World, h []*model.Host) {
			h[2].PowerOff(true)
			h[3].Cordon(true)
		}, []string{kata}},
		"a-class-is-gone":    {func(_ *model.World, h []*model.Host) { h[0].NoFirmware = true }, []string{tdx}},
		"the-nodes-are-gone": {func(_ *model.World, h []*model.Host) { eachHost(h, (*model.Host).Leave) }, []string{kata, tdx}},
		"a-removal-is-held": {func(w *model.World, _ []*model.Host) {
			w.Apply("additionalClasses: [{name: kata-tdx}], kataConfigPoolSelector: {matchLabels: {rakc: a}}")
		}, nil},
		"many-nodes-join": {func(w *model.World, _ []*model.Host) {
			w.Apply("additionalClasses: [{name: kata-tdx}], rollout: {paused: true}")
			for i := range 8 {
				w.Join(fmt.Sprint("new", i), "worker")
			}
		}, nil},
	}
	before, after, want := map[string]string{}, map[string]string{}, map[string][]string{}
	for name, change := range changes {
		w := model.New(t)
		hosts := w.Workers(4)
		hosts[0].TDX = true
		w.Apply("additionalClasses: [{name: kata-tdx}]")
		w.Run(aWhile)
		before[name] = scrape(t, w)
		change.befalls(w, hosts)
		w.Run(time.Minute)
		after[name] = scrape(t, w)
		if change.fires != nil {
			want[name] = change.fires
		}
	}

	var pages atomic.Pointer[map[string]string]
	pages.Store(&before)
	var showing atomic.Int32
	operators := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		act := showing.Load()
		fmt.Fprintf(w, "%sact %d\n", (*pages.Load())[r.URL.Path[1:]], act)
	}))
	t.Cleanup(operators.Close)
	prom := startPrometheus(t, jobFor(operators, before), 0)
	show := func(next map[string]string) map[string][]string {
		pages.Store(&next)
		prom.waitFor(t, fmt.Sprintf("count(act == %d) == %d", showing.Add(1), len(changes)))
		prom.waitForEvaluation(t)
		return only(capacityLost, prom.firing(t))
	}

	assert.Empty(t, show(before))
	assert.Equal(t, want, show(after))
	assert.Equal(t, want, show(nil), "an operator that says nothing clears no alert, and starts none")
	assert.Empty(t, show(before), "a repair clears the alert at once")
}

func eachHost(hosts []*model.Host, do func(*model.Host)) {
	for _, host := range hosts {
		do(host)
	}
}

// only keeps the firing alerts of one name.
func only(alert string, firing map[string][]string) map[string][]string {
	kept := map[string][]string{}
	for namespace, alerts := range firing {
		alerts = slices.DeleteFunc(alerts, func(each string) bool { return !strings.HasPrefix(each, alert) })
		if len(alerts) > 0 {
			kept[namespace] = alerts
		}
	}
	return kept
}

// TestAnOldLossFiresOnlyIfItLasts shows Prometheus each cluster once in each simulated hour.
func TestAnOldLossFiresOnlyIfItLasts(t *testing.T) {
	type step func(*model.World, []*model.Host)
	const paused, ledAnHourAgo = "rollout: {paused: true}", "led_an_hour_ago 1\n"
	nothing := func(*model.World, []*model.Host) {}
	loseHalf := func(_ *model.World, h []*model.Host) { eachHost(h[:2], func(h *model.Host) { h.PowerOff(true) }) }
	cases := map[string]struct{ first, later step }{
		"stays-down":     {loseHalf, nothing},
		"is-lost-unseen": {loseHalf, nothing},
		"declines": {
			func(_ *model.World, h []*model.Host) { h[0].PowerOff(true) },
			func(_ *model.World, h []*model.Host) { h[1].PowerOff(true) },
		},
		"is-reinstalled": {
			func(w *model.World, _ []*model.Host) { w.DeleteConfig() },
			func(w *model.World, _ []*model.Host) { w.Apply(paused) },
		},
		"grows-again": {
			func(_ *model.World, h []*model.Host) { eachHost(h[:3], (*model.Host).Leave) },
			func(w *model.World, _ []*model.Host) {
				w.Apply(paused)
				w.Join("new", "worker")
			},
		},
	}
	hours := []map[string]string{{}, {}, {}, {}, {}}
	for name, each := range cases {
		w, hosts := installed(t, 4)
		for hour, befalls := range []step{nothing, each.first, nothing, each.later, nothing} {
			readyBefore := readyNodes(w)
			befalls(w, hosts)
			w.Run(time.Hour)
			hours[hour][name] = scrape(t, w) + fmt.Sprintf("most_ready_this_hour{class=\"kata\"} %d\n", max(readyBefore, readyNodes(w)))
			hours[hour][name] += ledAnHourAgo
		}
	}
	// This one's operator is down for two hours.
	hours[1]["is-lost-unseen"], hours[2]["is-lost-unseen"] = "", ""
	hours[3]["is-lost-unseen"] = strings.TrimSuffix(hours[3]["is-lost-unseen"], ledAnHourAgo)

	var showing atomic.Int32
	operators := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hour := showing.Load()
		fmt.Fprintf(w, "%sact %d\n", hours[hour][r.URL.Path[1:]], hour)
	}))
	t.Cleanup(operators.Close)
	// Prometheus runs in real time, so the rule's looks at the last hour are replaced. Its week stays.
	const firing = `ALERTS{alertname="KatagateCapacityLost", alertstate="firing"}`
	prom := startPrometheus(t, jobFor(operators, hours[0]), 0,
		"max_over_time(katagate_class_ready_nodes[1h])", "most_ready_this_hour",
		"katagate_leader offset 1h", "led_an_hour_ago",
		"max_over_time("+firing+"[15m])", firing)
	for hour := range hours {
		showing.Store(int32(hour))
		prom.waitFor(t, fmt.Sprintf("count(act == %d) == %d", hour, len(cases)))
		prom.waitForEvaluation(t)
	}
	lost := []string{capacityLost + " class=kata"}
	assert.Equal(t, map[string][]string{"stays-down": lost, "is-lost-unseen": lost, "declines": lost}, only(capacityLost, prom.firing(t)))
}

func readyNodes(w *model.World) int32 {
	if w.Config() == nil {
		return 0
	}
	return w.Config().Status.KataNodes.ReadyNodeCount
}
