package model

import (
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
)

// race lets somebody act between a pass's read and one of its writes.
type race struct {
	rival rival
	// node is the one that the rival acts on, and after is how many writes come first.
	node  string
	after int
	// lost is set for the rest of the pass that was overtaken, and configRead is the KataConfig as that pass could read it.
	lost       bool
	configRead *kataConfig
	// started names the nodes that the MCO has begun somebody else's update on since that read.
	started []string
}

type rival string

const (
	mcoActs         rival = "the MCO renders and assigns"
	nodesAct        rival = "the daemons and the probes take a step"
	hostBreaks      rival = "a host breaks, and its probe says so"
	hostReboots     rival = "a host reboots"
	adminPauses     rival = "the admin pauses the rollout"
	adminPausesPool rival = "the admin pauses the pool"
	adminExcludes   rival = "the admin excludes or includes a node"
	adminDeletes    rival = "the admin deletes the KataConfig"
)

// raced reports whether somebody has acted since the pass in hand read the cluster.
func (w *World) raced() bool { return w.race.lost }

func (r *race) end() { r.lost, r.configRead, r.started = false, nil, nil }

// overtake lets the rival act, if the write that is about to be made is the one that it waits for.
func (w *World) overtake() {
	if w.race.rival == "" {
		return
	}
	if w.race.after > 0 {
		w.race.after--
		return
	}
	acts, host, config := w.race.rival, w.hosts[w.race.node], w.Config()
	w.race = race{}
	if host == nil || config == nil {
		return
	}
	idle := slices.DeleteFunc(w.Hosts(), (*Host).isOnTheMove)
	w.act(acts, host)
	w.race = race{lost: true, configRead: config}
	for _, each := range idle {
		if each.updating() {
			w.race.started = append(w.race.started, each.Name)
		}
	}
}

func (w *World) act(acts rival, host *Host) {
	switch acts {
	case mcoActs:
		w.gate.outrun = true
		w.render()
		w.assign()
	case nodesAct:
		for _, each := range w.Hosts() {
			each.runDaemon()
			each.runPods()
		}
	case hostBreaks:
		host.NoInitrd = true
		host.runPods()
	case hostReboots:
		host.Reboot()
	case adminPauses:
		Edit(w, w.Config().Name, func(config *kataConfig) {
			config.Spec.Rollout.Paused = true
			config.Generation++
		})
	case adminPausesPool:
		if pool := w.ourPool(); pool != nil {
			w.PausePool(pool.Name, true)
		}
	case adminExcludes:
		host.Exclude(!host.isExcluded())
	case adminDeletes:
		w.DeleteConfig()
	}
}

// isOnTheMove is true from when the node is handed to the MCO until the MCO has finished it.
func (h *Host) isOnTheMove() bool {
	return h.updating() || h.Has(katav1.EnrolledLabel) != isOurConfig(h.Node().Annotations[currentKey])
}
