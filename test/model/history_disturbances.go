package model

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
)

// disturbances get between the operator and what it knows.
func (h *history) disturbances() map[string]func() {
	return map[string]func(){
		"somebody will overtake a pass":             h.onHost(h.startRace),
		"the operator restarts onto an older cache": h.restartOntoOlderCache,
		"a status is lost at rest":                  h.onHost(h.loseStatusAtRest),
		"the KataConfig is renamed":                 h.rename,
		"another controller keeps setting the role": h.onHost(h.contestRole),
		"a node is slow to come back under a pod":   h.onHost(h.rebootUnderPod),
		"a node loses its annotations": h.onHost(func(host *Host) {
			if pick(h.t, "garbled", false, true) {
				host.GarbleAnnotations()
			} else {
				host.DropAnnotations()
			}
		}),
		"a node fills or frees its annotations": h.onHost(func(host *Host) {
			host.FillAnnotations(!host.isFull())
			if pick(h.t, "and is deselected", false, true) {
				host.Label("kata=-")
				h.apply("kataConfigPoolSelector: {matchLabels: {kata: 'true'}}, rollout: {removalDelay: 1m}")
				h.runAndCheck(tick)
				h.runAndCheck(2 * time.Minute)
			}
		}),
	}
}

// isUndisturbed is true if nothing is set to get in the way of the operator's writes.
func (h *history) isUndisturbed() bool {
	return h.Refuse == nil && !h.fault.isPending() && h.race.rival == ""
}

func (h *history) editConfig(edit func(*katav1.KataConfigSpec)) {
	Edit(h.World, h.newestConfig().Name, func(config *kataConfig) {
		edit(&config.Spec)
		config.Generation++
	})
}

func (h *history) startRace(host *Host) {
	h.race = race{
		rival: pick(h.t, "rival", mcoActs, mcoActs, nodesAct, nodesAct, hostBreaks, hostReboots, adminPauses, adminPausesPool, adminExcludes, adminDeletes),
		node:  host.Name,
		after: h.t.between("writes until then", 0, 6),
	}
	if pick(h.t, "the spec is edited too", false, true) {
		h.editSpec()
	}
}

// restartOntoOlderCache plays an API server that is behind, and answers the new
// operator's first lists with what it has. Each kind is listed on its own.
func (h *history) restartOntoOlderCache() {
	older := maps.Clone(h.live)
	switch pick(h.t, "meanwhile", "nothing", "an edit", "a break", "a reboot", "a deletion") {
	case "an edit":
		h.editSpec()
	case "a break":
		h.onHost(func(host *Host) { host.NoInitrd = !host.NoInitrd })()
	case "a reboot":
		h.onHost((*Host).Reboot)()
	case "a deletion":
		h.DeleteConfig()
	}
	for range h.t.between("steps", 1, 3) {
		h.Step()
	}
	current := h.t.between("kinds that are current, as bits", 0, 1<<len(h.live)-1)
	byName := func(a, b reflect.Type) int { return strings.Compare(a.String(), b.String()) }
	for i, kind := range slices.SortedFunc(maps.Keys(h.live), byName) {
		if current>>i&1 == 1 {
			older[kind] = h.live[kind]
		}
	}
	h.restartOnto(older)
	h.reconcileNodes()
	for _, request := range passes {
		h.pass(request)
	}
}

func (h *history) loseStatusAtRest(host *Host) {
	switch pick(h.t, "loss", "KataNode", "its status", "the KataConfig's status", "all") {
	case "KataNode":
		h.loseAtRest(host.DeleteKataNode)
	case "its status":
		h.loseAtRest(host.LoseStatus)
	case "the KataConfig's status":
		h.loseAtRest(h.LoseStatus)
	case "all":
		h.loseAtRest(h.restoreBackup)
	}
}

func (h *history) restoreBackup() {
	h.LoseStatus()
	for _, host := range h.Hosts() {
		host.LoseStatus()
	}
	h.Restart()
}

// loseAtRest stops the clock, so that whatever changes is the loss's doing.
func (h *history) loseAtRest(lose func()) {
	// The operator asks after unwatched pods on a timer. Any pass brings that forward, so it is no doing of the loss.
	if h.Watched != "" {
		h.wake(controllers.FreshPass, 0)
		for _, host := range h.Hosts() {
			host.Reconcile()
		}
	}
	if !h.isUndisturbed() || !h.settleNow() || cacheLags.allows(h.Config() == nil) {
		lose()
		return
	}
	before := h.outcomes()
	lose()
	h.settleNow()
	h.checkLossChangedNothing(before)
}

// settleNow lets the operator, the probes and the MCO's controllers finish what they can do at this instant.
func (h *history) settleNow() (settled bool) {
	for range 10 {
		before := h.version
		h.Operate()
		h.catchUp()
		h.render()
		h.assign()
		for _, host := range h.Hosts() {
			host.runPods()
		}
		if h.version == before {
			return len(h.failing) == 0
		}
	}
	return false
}

// contestRole plays the Machine API, which restores a Machine's labels at once.
func (h *history) contestRole(host *Host) {
	host.NoInitrd = host.NoInitrd || pick(h.t, "on a broken host", true, false)
	h.Step()
	for range pick(h.t, "times", 2, 5) {
		host.SetRoleByHand()
		h.Operate()
	}
	h.runAndCheck(tick)
	h.runAndCheck(11 * time.Minute)
}

// rebootUnderPod gives a node far more time than the default, and may then spoil the spec.
func (h *history) rebootUnderPod(host *Host) {
	const patient = "rollout: {verifyTimeout: 30m"
	h.apply(patient + "}")
	if host.HasRole() && host.acceptedOn == host.bootID {
		h.StartPod(h.newPodName(), "kata", host)
	}
	h.Operate()
	host.Reboot()
	host.ProbeDown = true
	h.Run(time.Minute)
	if pick(h.t, "a typo", false, true) {
		h.apply(patient + ", windows: [{start: '13:00', end: '14:00', timeZone: " + misspeltZone + "}]}")
	}
	h.runAndCheck(12 * time.Minute)
}
