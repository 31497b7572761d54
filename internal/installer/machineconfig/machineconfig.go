package machineconfig

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/validate"
)

// cluster is the installer. It is only read.
type cluster struct{ *facts.Cluster }

// New returns the installer for a cluster.
func New(c *facts.Cluster) installer.Installer { return cluster{c} }

func (c cluster) Unsupported() cause.Cause {
	var errs validate.Invalid
	for i, name := range c.Config.Spec.ExistingPools {
		path := field.NewPath("spec", "existingPools").Index(i)
		switch {
		case name == katav1.PoolName:
			errs = append(errs, field.Invalid(path, name, "that pool is katagate's own; select its nodes with kataConfigPoolSelector"))
		case name == mco.Worker && c.Pools.Get(katav1.PoolName) != nil:
			errs = append(errs, field.Invalid(path, name, "the pool kata-oc exists, and would inherit the extension a second time; delete the KataConfig and create it again"))
		case c.Pools.Get(name) == nil:
			errs = append(errs, field.Invalid(path, name, "there is no such MachineConfigPool"))
		}
	}
	switch {
	case !c.APIs.MachineConfig:
		return noMCO
	case len(errs) > 0:
		return errs
	case c.ForeignExtensionRole != "":
		return foreignConfig(c.ForeignExtensionRole)
	case c.ForeignLogLevel && c.Config.Spec.WithDefaults().LogLevel != katav1.DefaultLogLevel:
		return foreignLogLevel
	}
	return nil
}

func (c cluster) Plan(input installer.Fleet) installer.Work {
	if !c.APIs.MachineConfig {
		return installer.Work{}
	}
	layered := c.layeredInstall(input.Intent)
	if layered != nil && !layered.Accepted {
		if input.Intent.Deleting {
			return installer.Work{} // none of it is ours to remove
		}
		return installer.Work{Hazards: []installer.Hazard{*layered}}
	}
	if c.takingOver() {
		holds := &input.Holds
		holds.Reboots = cmp.Or(holds.Reboots, cause.Cause(installer.TakingOver))
		holds.Changes, holds.Installs, holds.NewNodes, holds.WithoutReboot = holds.Reboots, holds.Reboots, holds.Reboots, holds.Reboots
	}
	f := c.survey(input)
	work := f.takeOver().And(f.keepOwnPool()).And(f.reportSettings()).And(f.planExistingPools())
	work = work.And(f.tearDown(work)).And(installer.Work{Queues: f.queues(work.Changes), Warnings: f.warnings()})
	work.Limit, work.Backlogs, work.Hazards = f.ours.Limit(f.ours.load), f.backlogs(), f.hazards
	return work
}

// fleet is the nodes, sorted into pools. It is only read.
type fleet struct {
	cluster
	installer.Fleet
	// pools has kata-oc and worker even where they do not exist.
	pools        map[string]*pool
	ours, worker *pool
	// hazards are those that the waiting nodes would meet.
	hazards []installer.Hazard
	placed  placement
	configs ownConfigs
	gate    gate
}

// pool is a pool with the nodes that the MCO counts in it.
type pool struct {
	mco.Pool
	exists  bool
	members []*installer.Member
	load    mco.Load
}

func (c cluster) survey(input installer.Fleet) fleet {
	f := fleet{cluster: c, Fleet: input, pools: map[string]*pool{
		katav1.PoolName: {Pool: mco.Pool{Name: katav1.PoolName}},
		mco.Worker:      {Pool: mco.Pool{Name: mco.Worker}},
	}}
	for _, observed := range c.Pools {
		f.pools[observed.Name] = &pool{Pool: observed, exists: true}
	}
	f.ours, f.worker = f.pools[katav1.PoolName], f.pools[mco.Worker]
	for _, member := range input.Members {
		in := f.pools[member.State.Returns]
		if member.HoldsPoolLabel() {
			in = f.ours
		}
		isInTwoPools := member.HoldsPoolLabel() && member.State.Conflict != nil
		if in == nil || isInTwoPools {
			continue
		}
		in.members = append(in.members, member)
		if !member.State.Unmanaged {
			in.load = in.load.With(member.Node.Name, member.Node.Machine, in.Target)
		}
	}
	// From here on, a pause of kata-oc is the admin's.
	f.ours.Paused = f.ours.Paused && c.OwnPool.Memory.PausedSince.IsZero()
	f.ours.MaxUnavailable = f.workingPace()
	f.hazards = f.findHazards()
	f.placed = f.placeSettings()
	f.configs = f.keepOwnConfigs()
	f.gate = f.decideGate()
	return f
}

func (f fleet) anyMember(test func(*installer.Member) bool) bool {
	return slices.ContainsFunc(f.Members, test)
}

func (f fleet) degradation(p *pool) []cause.Cause {
	if problem := f.renderProblem(p); problem != nil {
		return []cause.Cause{problem}
	}
	if p.NodeError != "" {
		return []cause.Cause{poolDegraded{&p.Pool}}
	}
	return nil
}

func (f fleet) renderProblem(p *pool) cause.Cause {
	for _, other := range f.Pools {
		if other.Selector == nil {
			return badSelector(other.Name)
		}
	}
	if p.RenderError != "" {
		return renderFailed{&p.Pool}
	}
	return nil
}
