package machineconfig

import (
	"cmp"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/cause"
)

// backlogs are those of worker and kata-oc, which share our budget. The MCO's own
// limits are per pool, so two pools could take down two nodes where one was meant.
func (f fleet) backlogs() (backlogs []installer.Backlog) {
	for _, p := range []*pool{f.worker, f.ours} {
		if p.Paused || (p == f.ours && f.gate.shut != nil) {
			continue
		}
		backlog := installer.Backlog{Free: p.Free(p.load)}
		for _, m := range p.members {
			lacksImage := p == f.ours && f.desiredBy(m) != f.target()
			if m.Node.Machine.Available() && (m.Node.Machine.Desired != p.Target || lacksImage) {
				backlog.Members = append(backlog.Members, m)
			}
		}
		backlogs = append(backlogs, backlog)
	}
	return backlogs
}

// queues says why the MCO would not start on a node that was given its turn, or on one that has it.
func (f fleet) queues(changes installer.Changes) map[installer.Queue]installer.QueueState {
	queues := map[installer.Queue]installer.QueueState{}
	for name, p := range f.pools {
		stopped, room := p.stopped(), p.Room(p.load)
		if p == f.ours {
			stopped = cmp.Or(stopped, f.gate.shut)
			ofPool := cmp.Or(f.awaitRender(changes), stopped, f.gate.awaitsFirstWave())
			queues[installer.Queue{Action: katav1.ActionInstall, Pool: name}] = installer.QueueState{
				Hold:           cmp.Or(f.holdOnJoining(f.Holds.Installs), ofPool),
				OpenToNewNodes: cmp.Or(f.holdOnJoining(f.Holds.NewNodes), ofPool) == nil,
				Room:           room,
			}
		} else {
			queues[installer.Queue{Action: katav1.ActionUninstall, Pool: name}] = installer.QueueState{
				Hold: cmp.Or(f.Holds.Reboots, stopped),
				Room: room,
			}
		}
		if p == f.ours {
			stopped = cmp.Or(stopped, f.gate.pausedAtRest)
		}
		isFull := room < 0 || (p == f.ours && f.gate.triesOneFirst() && p.load.Updating > 0)
		if stopped == nil && isFull {
			stopped = atPoolsPace(name)
		}
		queues[installer.Queue{Action: katav1.ActionUpdate, Pool: name}] = installer.QueueState{Hold: stopped}
	}
	return queues
}

// stopped says why the MCO would start on no node of the pool, or nil.
func (p *pool) stopped() cause.Cause {
	if p.isBlocked() {
		return p.blocked()
	}
	return p.paused()
}

func (p *pool) isBlocked() bool { return !p.Paused && p.Blocked(p.load) }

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
