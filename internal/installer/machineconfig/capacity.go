package machineconfig

import (
	"cmp"
	"maps"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// capacity counts worker and kata-oc together. The MCO's own limits are per pool,
// so two pools could take down two nodes where one was meant.
func (f fleet) capacity() installer.Capacity {
	capacity := installer.Capacity{
		Limit: f.ours.Limit(f.ours.load),
		Tried: slices.ContainsFunc(f.ours.members, func(m *installer.Member) bool { return m.Phase == katav1.PhaseReady }),
	}
	for _, m := range f.Members {
		if holdsPlace(m) {
			capacity.InFlight++
		} else if m.Node.Machine.Updating() && (viaOwnPool(m) || m.State.Returns == mco.Worker) {
			capacity.Others = append(capacity.Others, m.Node.Name)
		}
	}
	capacity.InFlight += len(capacity.Others)
	// Between two nodes of another rollout nothing is updating, but not for long.
	for _, p := range []*pool{f.worker, f.ours} {
		pending := 0
		for _, m := range p.members {
			if m.Node.Machine.Available() && m.Node.Machine.Desired != p.Target && !holdsPlace(m) {
				pending++
			}
		}
		if !p.Paused && (p != f.ours || f.gate.shut == nil) {
			capacity.InFlight += min(pending, p.Free(p.load))
		}
	}
	return capacity
}

func viaOwnPool(m *installer.Member) bool {
	return m.State.Enrolled || m.Node.Machine.Uses(katav1.PoolName)
}

// holdsPlace reports whether a reboot that we started has no outcome yet. One that
// is being cancelled counts too, as the MCO may yet start on the node first.
func holdsPlace(m *installer.Member) bool {
	return m.State.Stage == installer.Granted || (m.Node.RolledBack() && m.State.Stage == installer.Removing && !m.Node.Machine.Degraded) ||
		((m.Phase == katav1.PhaseInstalling || m.Phase == katav1.PhaseVerifying || m.Phase == katav1.PhaseUninstalling) && viaOwnPool(m))
}

// lanes are those of nodes that go one by one, and of nodes that wait for the MCO.
func (f fleet) lanes(changes installer.Changes) map[installer.Queue]installer.Lane {
	lanes := map[installer.Queue]installer.Lane{}
	for name, p := range f.pools {
		stopped, room := p.stopped(), p.Free(p.load)-p.load.Pending
		if p == f.ours {
			stopped = cmp.Or(stopped, f.gate.shut)
			ofPool := cmp.Or(f.awaitRender(changes), stopped)
			lanes[installer.Queue{Action: katav1.ActionInstall, Pool: name}] = installer.Lane{
				Hold: cmp.Or(f.holdOnJoining(f.Holds.Installs), ofPool), OpenToNewNodes: cmp.Or(f.holdOnJoining(f.Holds.NewNodes), ofPool) == nil, Room: room,
			}
		} else {
			lanes[installer.Queue{Action: katav1.ActionUninstall, Pool: name}] = installer.Lane{Hold: cmp.Or(f.Holds.Reboots, stopped, f.ours.filledByDegraded()), Room: room}
		}
		if stopped == nil && (room < 0 || (p == f.ours && f.triesOneFirst(f.OwnPool.Gate) && p.load.Updating > 0)) {
			stopped = atPoolsPace(name)
		}
		lanes[installer.Queue{Action: katav1.ActionUpdate, Pool: name}] = installer.Lane{Hold: stopped}
	}
	return lanes
}

// stopped says why the MCO would start on no node of the pool, or nil.
func (p *pool) stopped() cause.Cause {
	if !p.Paused && p.Blocked(p.load) {
		return p.blocked()
	}
	return p.paused()
}

// filledByDegraded is why no node may leave while every place is held by a member
// that degraded before the MCO could start on it.
func (p *pool) filledByDegraded() cause.Cause {
	stuck := 0
	for _, m := range p.members {
		if m.Node.Machine.Degraded && holdsPlace(m) {
			stuck++
		}
	}
	if stuck < p.Limit(p.load) {
		return nil
	}
	return p.blocked()
}

func (p *pool) blocked() cause.Cause {
	return cause.MayStall("Pool "+p.Name, poolBlocked{p}, poolBlocked{p})
}

func (p *pool) paused() cause.Cause {
	if p.Paused {
		return poolPaused(p.Name)
	}
	return nil
}

// awaitPool reports on reboots of a whole pool, if any of its nodes is behind.
func awaitPool(p *pool, behind func(*installer.Member) bool, purpose string) (work installer.Work) {
	for _, m := range p.members {
		if behind(m) {
			work.Behind = append(work.Behind, m.Node.Name)
		}
	}
	if len(work.Behind) > 0 {
		work.Background = rebootsFor(p, purpose)
	}
	if p.Paused {
		work.Behind = nil
	}
	return work
}

func rebootsFor(p *pool, purpose string) cause.Cause {
	return cmp.Or(p.stopped(), cause.Cause(poolUpdating{p.Name, purpose}))
}

// warnings are what an admin should know before, or while, nodes reboot.
func (f fleet) warnings() (warnings []cause.Cause) {
	var workers []string
	rebooting := map[string]bool{}
	for _, m := range f.Members {
		if m.Node.OS != "windows" && m.Node.Labels.Has(facts.WorkerRole) {
			workers = append(workers, m.Node.Name)
		}
		if m.Phase == katav1.PhaseWaitingToInstall || m.Phase == katav1.PhaseInstalling || m.Phase.Leaving() {
			rebooting[m.State.Returns] = true
		}
	}
	providers := map[string]bool{}
	for name := range rebooting {
		providers[f.provider(f.Intent, name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(providers)) {
		if f.wantsInPlace(f.Intent, name) || f.claims(f.Intent, name) {
			pools, _ := f.reached(f.pools[name])
			for _, p := range slices.DeleteFunc(pools, func(p *pool) bool { return len(p.members) == 0 }) {
				warnings = append(warnings, wholePoolReboots{p, name})
			}
		}
	}
	if len(workers) == 1 && len(f.Members) > 1 && rebooting[mco.Worker] {
		warnings = append(warnings, onlyWorker(workers[0]))
	}
	return warnings
}
