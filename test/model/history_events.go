package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// events is all that can befall this cluster, by name.
func (h *history) events() map[string]func() {
	events := h.everydayEvents()
	maps.Copy(events, h.runtimeEvents())
	maps.Copy(events, h.storageEvents())
	maps.Copy(events, h.fleetEvents())
	maps.Copy(events, h.classEvents())
	maps.Copy(events, h.controlEvents())
	maps.Copy(events, h.disturbances())
	if h.APIs.MachineConfig {
		maps.Copy(events, h.updateEvents())
		maps.Copy(events, h.mcoEvents())
		events["a staged install is widened"] = h.widenStages
	}
	if h.external {
		events["the other tool installs or removes Kata"] = h.onHost(func(host *Host) { host.Installed = !host.Installed })
	}
	return events
}

func (h *history) onHost(act func(*Host)) func() {
	return func() {
		names := slices.Sorted(maps.Keys(h.hosts))
		if len(names) > 0 {
			act(h.hosts[pick(h.t, "node", names...)])
		}
	}
}

// toggle gives a node a label, or takes it away.
func (h *history) toggle(label string) func() {
	return h.onHost(func(host *Host) {
		key, _, isPair := strings.Cut(label, "=")
		if host.Has(key) || (!isPair && host.Has(rolePrefix+key)) {
			host.Label(label + "-")
		} else {
			host.Label(label)
		}
	})
}

func (h *history) everydayEvents() map[string]func() {
	return map[string]func(){
		"the spec is edited":        h.editSpec,
		"the KataConfig is deleted": h.DeleteConfig,
		"a node is (de)selected":    h.toggle("kata=true"),
		"the selection narrows": h.onHost(func(host *Host) {
			host.Label("kata=-")
			h.apply("kataConfigPoolSelector: {matchLabels: {kata: 'true'}}, rollout: {removalDelay: 0s}")
		}),
		"a role is set by hand": h.onHost((*Host).SetRoleByHand),
		"a node joins":          func() { h.join(h.newName()) },
		"a node leaves":         h.onHost((*Host).Leave),
		"a node is replaced":    h.onHost(func(host *Host) { host.Leave(); h.join(host.Name) }),
		"a node reboots":        h.onHost((*Host).Reboot),
		"a node reboots unnoticed": h.onHost(func(host *Host) {
			if !host.down {
				host.boot() // too fast for the node or its pods to turn unready
				if pick(h.t, "the operator is quicker than the probe", true, false) {
					h.Operate()
				}
			}
		}),
		"a node dies or returns":   h.onHost(func(host *Host) { host.PowerOff(!host.dead) }),
		"a node is (un)cordoned":   h.onHost(func(host *Host) { host.Cordon(!host.Node().Spec.Unschedulable) }),
		"a host breaks or heals":   h.onHost(func(host *Host) { host.NoInitrd = !host.NoInitrd }),
		"a probe stops or resumes": h.onHost(func(host *Host) { host.ProbeDown = !host.ProbeDown }),
		"a probe cannot tell":      h.onHost(func(host *Host) { host.Unreadable = !host.Unreadable }),
		"a Kata pod is created":    h.startKataPod,
		"Kata pods end":            h.endKataPods,
		"the workers get a config": func() { h.AddConfig("worker") },
		"the probes are deleted":   func() { Delete[*appsv1.DaemonSet](h.World, probeName) },
		"time passes":              func() { h.advance(pick(h.t, "time", time.Minute, 11*time.Minute, 61*time.Minute)) },
		"the operator restarts":    h.Restart,
		"a pool is paused or resumed": func() {
			if pool := get[*mcfgv1.MachineConfigPool](h.live, pick(h.t, "pool", "worker", katav1.PoolName)); pool != nil {
				h.PausePool(pool.Name, !pool.Spec.Paused)
			}
		},
		"a write will go wrong": func() {
			h.fault = fault{kind: pick(h.t, "fault", crash, writeFails, answerIsLost), after: h.t.between("writes until then", 0, 8)}
		},
	}
}

// runtimeEvents break what files do not show.
func (h *history) runtimeEvents() map[string]func() {
	breakGuests := func(host *Host) {
		fault := pick(h.t, "boot test", "passes", "no VM", "no isolation", "crashes", "no room")
		host.NoVM, host.NoIsolation, host.GuestCrashes, host.Full = fault == "no VM", fault == "no isolation", fault == "crashes", fault == "no room"
	}
	return map[string]func(){
		"the boot test is turned on or off": func() {
			h.readsOnlyFiles = !h.readsOnlyFiles
			h.editSpec()
		},
		"guests break or heal":          h.onHost(breakGuests),
		"a handler vanishes or returns": h.onHost(func(host *Host) { host.LoadHandler(host.lacksHandler()) }),
		"a host is reconfigured":        h.onHost(func(host *Host) { host.ConfigEdits++; breakGuests(host) }),
		"a pod is bound to a node that comes back broken": h.onHost(func(host *Host) {
			h.endKataPods()
			host.Reboot()
			if host.HasRole() && host.acceptedOn == host.bootID {
				name := h.newPodName()
				h.StartPod(name, "kata", nil)
				Edit(h.World, name, func(pod *corev1.Pod) { pod.Spec.NodeName = host.Name })
			}
			host.NoInitrd = true
			h.runAndCheck(time.Minute)
		}),
		"a node comes back worse": h.onHost(func(host *Host) {
			if host.HasRole() && host.acceptedOn == host.bootID && pick(h.t, "under a Kata pod", false, true) {
				h.StartPod(h.newPodName(), "kata", host)
			}
			host.Reboot()
			if pick(h.t, "a pod is bound meanwhile", false, true) {
				h.startKataPod()
			}
			switch pick(h.t, "loss", "probe", "handler", "guests", "probe and records") {
			case "probe and records":
				host.ProbeDown = true
				h.RefuseWrites("KataNode")
			case "probe":
				host.ProbeDown = true
			case "handler":
				host.LoadHandler(false)
			case "guests":
				breakGuests(host)
			}
		}),
	}
}

// storageEvents lose or refuse what the operator writes.
func (h *history) storageEvents() map[string]func() {
	return map[string]func(){
		"a KataNode is deleted":           h.onHost((*Host).DeleteKataNode),
		"a KataNode loses its status":     h.onHost((*Host).LoseStatus),
		"the KataConfig loses its status": h.LoseStatus,
		"a backup is restored":            h.restoreBackup,
		"writes are refused or let through": func() {
			if h.Refuse != nil {
				h.Refuse = nil
				return
			}
			h.RefuseWrites(pick(h.t, "kind", "KataNode", "KataNode", "KataNode", "Node", "KataConfig", "DaemonSet", "Pod", "RuntimeClass", "MachineConfig", "MachineConfigPool"))
		},
	}
}

// mcoEvents get in the MCO's way.
func (h *history) mcoEvents() map[string]func() {
	return map[string]func(){
		"a node drifts or is fixed": h.onHost(func(host *Host) { host.Drift(!host.drifted) }),
		"a drain hangs or goes on":  h.onHost(func(host *Host) { host.DrainHangs = !host.DrainHangs }),
		"a node joins without a daemon": func() {
			h.JoinWithoutDaemon(h.newName(), "worker", pick(h.t, "label", "kata=false", "kata=true"))
		},
		"a node is selected again as it leaves": h.onHost(func(host *Host) {
			const narrow = "kataConfigPoolSelector: {matchLabels: {kata: 'true'}}, "
			host.Label("kata=-")
			h.apply(narrow + "rollout: {removalDelay: 0s}")
			for range 6 {
				if h.Step(); !host.Has(katav1.EnrolledLabel) {
					break
				}
			}
			host.Label("kata=true")
			h.apply(narrow + pick(h.t, "rollout", "rollout: {paused: true}", ""))
		}),
	}
}

func (h *history) newName() string { return fmt.Sprintf("j%d", h.version) }
