package monitoring

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	prommodel "github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/metrics"
	"github.com/katagate/katagate/test/model"
)

const (
	operatorDown = "KatagateOperatorDown"
	// capacityLost needs a past, which a story's single look does not have.
	capacityLost = "KatagateCapacityLost"
)

// story runs the real operator on a model cluster of two workers. Wherever it
// calls look, exactly these alerts must fire, with no "for" to shield them.
type story struct {
	fires []string
	tell  func(w *model.World, hosts []*model.Host, look func())
}

// after is a story that sets the scene, and looks once the time has passed.
func after(d time.Duration, scene func(*model.World, []*model.Host), fires ...string) story {
	return story{fires, func(w *model.World, hosts []*model.Host, look func()) {
		scene(w, hosts)
		w.Run(d)
		look()
	}}
}

func install(w *model.World) {
	w.Apply("")
	w.Run(aWhile)
}

func startPendingPod(w *model.World) {
	w.StartPod("job", "kata", nil)
	model.Edit(w, "job", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodPending })
}

// contest puts the role back, as a MachineSet would, until the operator backs off.
func contest(w *model.World, host *model.Host) {
	for range 5 {
		host.Label("kata-oc")
		w.Step()
	}
}

// breakByAnUpdate has a gated MachineConfig break whichever node it reaches.
func breakByAnUpdate(w *model.World, hosts []*model.Host) {
	install(w)
	w.AddConfig("worker")
	w.RunUntil(func() bool { return hosts[0].Node().Spec.Unschedulable })
	hosts[0].NoInitrd = true
}

var timestampSample = regexp.MustCompile(`(?m)^\w+_timestamp_seconds .*$`)

// onTodaysClock moves a page's timestamps from the model's clock to that of Prometheus.
func onTodaysClock(t *testing.T, w *model.World, page string) string {
	return timestampSample.ReplaceAllStringFunc(page, func(sample string) string {
		name, value, _ := strings.Cut(sample, " ")
		seconds, err := strconv.ParseFloat(value, 64)
		require.NoError(t, err)
		return fmt.Sprintf("%s %.0f", name, seconds+time.Since(w.Clock.Now()).Seconds())
	})
}

func lookAtEveryStep(w *model.World, look func()) {
	for w.Step() {
		look()
	}
}

var stories = map[string]story{
	"install-fails": after(aWhile, func(w *model.World, hosts []*model.Host) {
		hosts[1].NoInitrd = true
		w.Apply("")
	}, "KatagateNodeInstallFailed node=w1 reason=CheckFailed"),
	"first-install-fails": after(aWhile, func(w *model.World, hosts []*model.Host) {
		hosts[0].ExtensionFails = true
		w.Apply("")
	}, "KatagateNodeInstallFailed node=w0 reason=UpdateDegraded", "KatagateRolloutHalted"),
	"uninstall-fails": after(aWhile, func(w *model.World, hosts []*model.Host) {
		hosts[0].ExtensionFails = true
		install(w)
		w.DeleteConfig()
	}, "KatagateNodeUninstallFailed node=w0 reason=UpdateDegraded"),
	"node-breaks": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		install(w)
		hosts[0].NoInitrd = true
	}, "KatagateNodeBroken node=w0 reason=CheckFailed"),
	"class-fails": after(aWhile, func(w *model.World, hosts []*model.Host) {
		hosts[0].TDX, hosts[0].NoFirmware = true, true // w1 only lacks the hardware
		w.Apply("additionalClasses: [{name: kata-tdx}]")
	}, "KatagateClassFailed class=kata-tdx node=w0 reason=CheckFailed"),
	"drain-hangs": after(2*time.Hour, func(w *model.World, hosts []*model.Host) {
		hosts[0].DrainHangs = true
		w.Apply("")
	}, "KatagateRolloutStalled phase=Installing"),
	"rollback": after(aWhile, func(w *model.World, hosts []*model.Host) {
		hosts[0].NoInitrd = true
		w.Apply("rollout: {onFailure: RollBack}")
	}, "KatagateNodeInstallFailed node=w0 reason=RolledBack", "KatagateRolloutHalted"),
	"update-halts": after(30*time.Minute, breakByAnUpdate,
		"KatagateDegraded reason=UpdateHalted", "KatagateNodeBroken node=w0 reason=CheckFailed"),
	"update-stays-halted": after(time.Hour, breakByAnUpdate,
		"KatagateDegraded reason=UpdateHalted", "KatagateNodeBroken node=w0 reason=CheckFailed", "KatagatePoolHeld"),
	"update-is-paused": after(24*time.Hour, func(w *model.World, _ []*model.Host) {
		install(w)
		w.Apply("rollout: {paused: true}")
		w.AddConfig("worker")
	}, "KatagatePoolHeld"),
	"class-loses-its-hardware": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		hosts[0].TDX = true
		w.Apply("additionalClasses: [{name: kata-tdx}]")
		w.Run(aWhile)
		hosts[0].TDX = false
	}, "KatagateClassFailed class=kata-tdx node=w0 reason=CheckFailed"),
	"the-status-is-refused": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		install(w)
		w.RefuseWrites("KataConfig")
		hosts[1].NoInitrd = true
	}, "KatagateDegraded reason=WriteRefused", "KatagateNodeBroken node=w1 reason=CheckFailed"),
	"class-is-gone-while-a-node-is-broken": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		hosts[0].TDX = true
		w.Apply("additionalClasses: [{name: kata-tdx}]")
		w.Run(aWhile)
		hosts[1].NoInitrd = true
		w.Apply("additionalClasses: [{name: kata-tdx, nodeSelector: {matchLabels: {rakc: a}}}]")
	}, "KatagateDegraded reason=ClassGone", "KatagateNodeBroken node=w1 reason=CheckFailed"),
	"pool-is-refused-while-a-node-is-broken": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		install(w)
		hosts[1].NoInitrd = true
		w.Run(aWhile)
		w.AddPool("infra")
		w.Join("i0", "worker", "infra")
		w.Join("i1", "worker", "infra")
		model.Edit(w, "i1", func(n *corev1.Node) { n.Status.NodeInfo.Architecture = "arm64" })
		w.Apply("existingPools: [infra]")
	}, "KatagateDegraded reason=PoolRefused", "KatagateNodeBroken node=w1 reason=CheckFailed"),
	"update-stalls-while-a-node-is-broken": after(2*time.Hour, func(w *model.World, hosts []*model.Host) {
		install(w)
		hosts[1].NoInitrd = true
		w.Run(aWhile)
		hosts[0].Cordon(true)
		w.AddConfig("worker")
	}, "KatagateDegraded reason=PoolStalled", "KatagateNodeBroken node=w1 reason=CheckFailed"),
	"settings-cannot-apply-while-a-node-is-broken": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		eachHost(hosts, func(h *model.Host) { h.OldKata = true })
		install(w)
		hosts[1].NoInitrd = true
		w.Run(aWhile)
		w.Apply("runtimeClass: {settings: 'hypervisor.qemu.default_memory = 4096'}")
	}, "KatagateDegraded reason=Unsupported", "KatagateNodeBroken node=w1 reason=CheckFailed"),
	"selector-slips": after(aWhile, func(w *model.World, _ []*model.Host) {
		install(w)
		w.Apply("kataConfigPoolSelector: {matchLabels: {rakc: a}}")
	}, "KatagateDegraded reason=MassRemoval"),
	"deletion-waits": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		install(w)
		w.StartPod("job", "kata", hosts[0])
		w.DeleteConfig()
	}, "KatagateDeletionWaiting"),
	"unusable-spec": after(time.Minute, func(w *model.World, _ []*model.Host) {
		w.Apply("enablePeerPods: true")
	}, "KatagateDegraded reason=Unsupported"),
	"probe-dies": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		install(w)
		hosts[1].ProbeDown = true
	}, "KatagateProbeDown node=w1"),
	"role-comes-back": after(0, func(w *model.World, _ []*model.Host) {
		install(w)
		contest(w, w.Join("master", "master"))
	}, "KatagateRoleContested node=master"),
	"pod-without-a-node": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		hosts[0].NoKVM, hosts[1].NoKVM = true, true
		install(w)
		startPendingPod(w)
	}, "KatagatePodsPendingWithoutNode class=kata pod_namespace=apps"),
	"pod-whose-class-has-no-node": {
		fires: []string{"KatagatePodsPendingWithoutNode class=kata-tdx pod_namespace=apps"},
		tell: func(w *model.World, _ []*model.Host, look func()) {
			w.Apply("additionalClasses: [{name: kata-tdx}]")
			w.Run(aWhile)
			w.StartPod("confidential", "kata-tdx", nil)
			startPendingPod(w)
			w.Operate() // and not the model's scheduler, which knows no classes
			look()
		},
	},

	"no-kataconfig": after(time.Minute, func(*model.World, []*model.Host) {}),
	"pause": after(24*time.Hour, func(w *model.World, _ []*model.Host) {
		w.Apply("rollout: {paused: true}")
	}),
	"pool-paused-by-the-admin": after(24*time.Hour, func(w *model.World, _ []*model.Host) {
		install(w)
		w.PausePool(katav1.PoolName, true)
		w.Apply("rollout: {paused: true}")
		w.AddConfig("worker")
	}),
	"stage-awaits-approval": after(24*time.Hour, func(w *model.World, _ []*model.Host) {
		w.Apply("rollout: {stages: [{name: all, approval: Manual}]}")
	}),
	"closed-window": after(24*time.Hour, func(w *model.World, _ []*model.Host) {
		w.Apply("rollout: {windows: [{days: [Sun], start: '02:00', end: '04:00'}]}")
	}),
	"slow-drain": after(aWhile, func(w *model.World, hosts []*model.Host) {
		hosts[0].DrainHangs = true
		w.Apply("")
	}),
	"pod-with-a-node": after(time.Minute, func(w *model.World, _ []*model.Host) {
		install(w)
		startPendingPod(w)
	}),
	"running-pod-without-a-node": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		w.Apply("rollout: {paused: true}")
		w.StartPod("job", "kata", hosts[0])
	}),
	"role-set-once": after(0, func(w *model.World, _ []*model.Host) {
		install(w)
		w.Join("master", "master", "kata-oc")
	}),
	"repair": after(time.Minute, func(w *model.World, hosts []*model.Host) {
		install(w)
		hosts[0].NoInitrd = true
		w.Run(aWhile)
		hosts[0].NoInitrd = false
	}),
	"reboot": {tell: func(w *model.World, hosts []*model.Host, look func()) {
		install(w)
		hosts[0].PowerOff(true)
		w.Run(aWhile)
		look()
		hosts[0].PowerOff(false)
		lookAtEveryStep(w, look)
	}},
	"install-and-removal": {tell: func(w *model.World, _ []*model.Host, look func()) {
		w.Apply("")
		lookAtEveryStep(w, look)
		w.DeleteConfig()
		w.Run(time.Second)
		lookAtEveryStep(w, look)
	}},
}

// jobFor scrapes each page as an operator in a namespace of that name.
func jobFor(operators *httptest.Server, pages map[string]string) object {
	var targets []object
	for namespace := range pages {
		targets = append(targets, object{
			"targets": []string{operators.Listener.Addr().String()},
			"labels":  object{"namespace": namespace, "__metrics_path__": "/" + namespace},
		})
	}
	return object{"job_name": "katagate-metrics", "static_configs": targets}
}

// TestAlerts shows one Prometheus each look as an operator in a namespace of its own.
func TestAlerts(t *testing.T) {
	pages, want := map[string]string{}, map[string][]string{}
	for name, story := range stories {
		w, looks := model.New(t), 0
		story.tell(w, w.Workers(2), func() {
			looks++
			namespace := fmt.Sprintf("%s-%d", name, looks)
			pages[namespace] = onTodaysClock(t, w, scrape(t, w))
			if story.fires != nil {
				want[namespace] = story.fires
			}
		})
		require.Positive(t, looks, name)
	}
	tested := append(slices.Concat(slices.Collect(maps.Values(want))...), operatorDown, capacityLost)
	for _, rule := range shippedRules(t).Rules {
		assert.Contains(t, strings.Fields(strings.Join(tested, " ")), rule.Alert, "no story makes it fire")
	}

	var trouble atomic.Pointer[http.HandlerFunc]
	operators := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if instead := trouble.Load(); instead != nil {
			(*instead)(w, r)
			return
		}
		fmt.Fprint(w, pages[r.URL.Path[1:]])
	}))
	t.Cleanup(operators.Close)
	prom := startPrometheus(t, jobFor(operators, pages), 0)
	expect := func(t *testing.T, ofEveryTarget string, want map[string][]string) {
		t.Helper()
		prom.waitFor(t, fmt.Sprintf("count(%s) == %d", ofEveryTarget, len(pages)))
		prom.waitForEvaluation(t)
		assert.Equal(t, want, prom.firing(t))
	}

	t.Run("each story fires its alerts and no other", func(t *testing.T) { expect(t, "katagate_leader == 1", want) })

	standby, err := gather(metrics.Collector{Elected: make(chan struct{})})
	require.NoError(t, err)
	wantWhileDown := maps.Clone(want)
	wantWhileDown[katav1.DefaultNamespace] = []string{operatorDown}
	for _, outage := range []struct {
		name, seen string
		serve      http.HandlerFunc
	}{
		{"a dead operator", "up == 0", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }},
		{"no leader", "katagate_leader == 0", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, standby) }},
	} {
		t.Run(outage.name+" fires its alert and resets no other", func(t *testing.T) {
			trouble.Store(&outage.serve)
			expect(t, outage.seen, wantWhileDown)
		})
	}

	t.Run("a repair clears every alert at once", func(t *testing.T) {
		w, _ := installed(t, 2)
		healthy := scrape(t, w)
		trouble.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, healthy) })))
		expect(t, "kata_config_installation_success == 1", map[string][]string{})
	})
}

func TestAlertsFollowOpenShiftsConventions(t *testing.T) {
	runbooks := string(readFile(t, "docs/runbooks.md"))
	for _, rule := range shippedRules(t).Rules {
		t.Run(rule.Alert, func(t *testing.T) {
			assert.Regexp(t, `^Katagate([A-Z][a-z]+)+$`, rule.Alert)
			assert.Equal(t, "warning", rule.Labels["severity"], "critical is for threats to the cluster or to data")
			assert.Regexp(t, `^[^{]+\.$`, rule.Annotations["summary"])
			assert.NotEmpty(t, rule.Annotations["description"])
			assert.Regexp(t, "^https://.*/docs/runbooks.md#"+strings.ToLower(rule.Alert)+"$", rule.Annotations["runbook_url"])
			assert.True(t, strings.Contains(runbooks, "\n## "+rule.Alert+"\n"), "it has no runbook")

			pending, err := prommodel.ParseDuration(rule.For)
			require.NoError(t, err)
			if !strings.Contains(rule.Expr, "last_over_time") && rule.Alert != operatorDown {
				assert.LessOrEqual(t, time.Duration(pending), 4*time.Minute, "with a scrape and an evaluation, it must fire within five minutes")
				return
			}
			assert.Greater(t, time.Duration(pending), 5*time.Minute, "an outage could fire it from a problem that is over")
		})
	}
}
