package machineconfig

import (
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/readiness"
)

// Inspect goes by the config that the node runs: a pool's conditions lag, and
// cover other nodes too.
func (c cluster) Inspect(want *intent.Intent, n *facts.Node) installer.State {
	matches := c.Pools.Match(n.Labels)
	others := matches.Without(katav1.PoolName)
	home := c.homeOf(n, others)
	provider := c.provider(want, home)
	inPlace := c.wantsInPlace(want, provider)
	state := installer.State{
		Default:   n.Labels.Has(facts.WorkerRole) || inPlace,
		Objection: c.objection(n, others, inPlace || want.NamesPool(provider)),
		Joins:     katav1.PoolName, Returns: home,
		Runtime: c.runtime(n), SharesBudget: home == mco.Worker, Unmanaged: len(others.Custom) > 1,
	}

	hazard := c.layeredInstall(want)
	if hazard != nil && !hazard.Accepted {
		state.Foreign = hazard
		return state
	}
	onOurConfig := n.Machine.Uses(katav1.PoolName)
	member, inherited := c.membership(n, matches, onOurConfig)
	if !member && !onOurConfig {
		return c.inspectOutside(want, n, state, others, provider)
	}
	state.Inherited, state.Strayed = inherited, !member && c.strayed(n, home)
	state.Enrolled, state.RemovalReboots = member || state.Strayed, onOurConfig
	state.InOwnPool, state.SharesBudget = true, true
	state.PassedOver, state.Stuck = passedOver(n, others), stuck(n, others, onOurConfig)
	if len(others.Custom) > 0 {
		state.Conflict = inTwoPools(others.Custom)
	}
	switch {
	case !state.Enrolled:
		state.Progress = installer.Removing
	case mco.IsRenderedFor(n.Machine.Current, katav1.PoolName):
		state.Progress, state.UpdateOf = installer.Installed, c.updateOf(n.Machine)
		if n.Machine.Done() {
			state.Runtime.Config = c.withImage(n.Machine.Current, n.Machine.CurrentImage)
		}
	case onOurConfig:
		state.Progress = installer.Installing
	default:
		state.Progress = installer.Granted
	}
	return state
}

// updateOf is empty for a node on its way back to the baseline.
func (c cluster) updateOf(machine mco.Machine) []string {
	current, desired := c.withImage(machine.Current, machine.CurrentImage), c.withImage(machine.Desired, machine.DesiredImage)
	if c.isRevert(desired) && current != desired {
		return nil
	}
	return c.OwnPool.Changes
}

// membership says whether kata-oc holds the node, and whether for the old operator.
func (c cluster) membership(n *facts.Node, matches mco.Matches, onOurConfig bool) (member, inherited bool) {
	switch {
	case matches.Master:
		return false, false
	case c.oldPoolRemains() && !showsSwitch(n):
		member = slices.Contains(matches.Custom, katav1.PoolName) && (len(matches.Custom) == 1 || onOurConfig)
		return member, member
	}
	// A label that we did not set, and that the MCO has not acted on, counts for
	// nothing.
	granted := n.Grant.Action == katav1.ActionInstall
	return n.HasPoolLabel() && (onOurConfig || granted), false
}

// showsSwitch is for a cache whose pool is older than its node. No member loses the role before the switch.
func showsSwitch(n *facts.Node) bool {
	return n.HasPoolLabel() && !n.HasRole() && n.Memory.Class(katav1.RoleLabel).Withdrawals.Count > 0
}

// strayed is false after a removal of our own: the MCO may be acting on that
// already, and calling the node back would then cost a reboot that nobody granted.
func (c cluster) strayed(n *facts.Node, home string) bool {
	removed := n.Grant.Action == katav1.ActionUninstall || n.Grant.Action == katav1.ActionRollBack
	return !removed && !c.takingOver() && home == mco.Worker && mco.IsRenderedFor(n.Machine.Desired, katav1.PoolName)
}

// inspectOutside is for a node that has nothing of kata-oc. Its own pool may have the extension.
func (c cluster) inspectOutside(want *intent.Intent, n *facts.Node, state installer.State, pools mco.Matches, provider string) installer.State {
	config, inPlace := c.ExtensionFor(provider), c.wantsInPlace(want, provider)
	hazard := oldDaemonSetInstall(want, n)
	if hazard != nil && !hazard.Accepted && config == nil {
		state.Foreign = hazard
		return state
	}
	state.Inherited = config != nil && !config.Ours
	state.RemovalReboots = !inPlace && c.stillHasExtension(want, n, state.Returns, provider)
	state.Evicted = state.RemovalReboots || (!inPlace && c.keepsOthersKata(want, n, state.Returns, provider))
	holdOnReturn := c.holdOnReturn(want, provider)
	switch {
	case state.RemovalReboots && config == nil:
		state.Progress = installer.Removing
	case !state.Evicted && want.NamesPool(provider) && holdOnReturn != nil:
		state.PassedOver = holdOnReturn
	case !inPlace && !state.Evicted:
		state.PassedOver = passedOver(n, mco.Matches{})
		return state
	case c.hasExtension(n.Machine.Current), inPlace && c.wasProvenOnUnknownConfig(n):
		state.Progress = installer.Installed
	case c.selectsExtension(provider), inPlace && c.targetsExtension(state.Returns): // another config of ours would reboot the whole pool
		state.Progress = installer.Installing
	}
	state.Joins, state.WholePool = state.Returns, provider
	switch {
	case state.Evicted && c.failedToTakeExtension(n): // our config must go first, or the MCO would try it again after the rescue
		state.Runtime.Degraded = needsRescue{n, state.Returns}
	case state.Progress == installer.Removing && state.Unmanaged:
		state.PassedOver = inSeveralPools(pools.Custom)
	case state.Progress == installer.Installing || state.Progress == installer.Removing:
		state.PassedOver = passedOver(n, mco.Matches{}) // a whole pool starts without waiting for each node, so this only explains
	}
	return state
}

// homeOf is where a node is when it is not in kata-oc. The MCO leaves a node that two pools
// select as it is, so one that has Kata still goes with the pool that gave it that.
func (c cluster) homeOf(n *facts.Node, pools mco.Matches) string {
	hasKata := c.hasExtension(n.Machine.Current) || c.wasProvenOnUnknownConfig(n)
	if len(pools.Custom) <= 1 || !hasKata {
		return pools.Pool()
	}
	for i := range c.Pools {
		name := c.Pools[i].Name
		if name != katav1.PoolName && mco.IsRenderedFor(n.Machine.Current, name) {
			return name
		}
	}
	return ""
}

// wasProvenOnUnknownConfig tells silence from evidence: a config that cannot be read says nothing against the extension.
func (c cluster) wasProvenOnUnknownConfig(n *facts.Node) bool {
	_, isKnown := c.Rendered[n.Machine.Current]
	return !isKnown && n.HasProvenLabel()
}

func (c cluster) runtime(n *facts.Node) readiness.Runtime {
	runtime := readiness.Runtime{Promised: true, Settings: c.Rendered[n.Machine.Current].Settings}
	runtime.Drained = n.Machine.Drained && n.Machine.Updating()
	switch m := n.Machine; {
	case m.Degraded:
		runtime.Degraded = degraded{n}
	case !m.Updating():
	case m.Draining:
		runtime.Updating = cause.MayStall(installer.DrainStep, installer.Updating, stuckDrain{n})
	default:
		runtime.Updating = installer.UpdateStep(n)
	}
	if !c.hasExtension(n.Machine.Current) {
		runtime.Missing = cause.MayStall("Render", lacksExtension{n}, lacksExtension{n})
	}
	return runtime
}

func (c cluster) objection(n *facts.Node, pools mco.Matches, inPlace bool) cause.Cause {
	switch home := pools.Pool(); {
	case inPlace:
	case !n.Labels.Has(facts.WorkerRole):
		return notWorker(home)
	case len(pools.Custom) > 1:
		return inSeveralPools(pools.Custom)
	case home == "":
		return inNoPool
	case home != mco.Worker:
		return inOtherPool(home)
	}
	objection := c.cannotTakeExtension(n)
	// In place, the node keeps its pool, and the MCO builds the extension into that pool's image.
	if objection == nil && !inPlace && n.Machine.Layered() {
		return layered
	}
	return objection
}

func (c cluster) cannotTakeExtension(n *facts.Node) cause.Cause {
	switch {
	// Not the label os_id, which newer RHCOS sets to "rhel" as well.
	case strings.HasPrefix(n.OSImage, "Red Hat Enterprise Linux") && !strings.Contains(n.OSImage, "CoreOS"):
		return packageBased
	case strings.HasPrefix(n.OSImage+".", "CentOS Stream CoreOS 10.") || strings.HasPrefix(n.OSImage, "CentOS Stream CoreOS 10 "):
		return streamTen
	case n.Architecture != "amd64" && n.Architecture != "s390x":
		return wrongArchitecture{n}
	}
	return nil
}

func passedOver(n *facts.Node, pools mco.Matches) cause.Cause {
	switch m := n.Machine; {
	case n.NoRoom: // its grant could not be recorded
		return cause.MayStall("Room", readiness.NoRoom(n.Name), readiness.NoRoom(n.Name))
	case m.Degraded && len(pools.Custom) == 0:
		return unavailable{n}
	case m.Updating() || !m.Managed():
		return cause.MayStall("Other update", busy{n}, busy{n})
	case m.Unavailable != "":
		return unavailable{n}
	}
	return nil
}

// stuck says why removing the node from kata-oc would do harm, or nil.
func stuck(n *facts.Node, pools mco.Matches, onOurConfig bool) cause.Cause {
	switch {
	case !onOurConfig:
		return nil
	case pools.Pool() == "":
		return noPoolToReturnTo
	case !n.Machine.Degraded || len(pools.Custom) > 0: // a second pool degrades it, and leaving is the cure
		return nil
	case mco.IsRenderedFor(n.Machine.Current, katav1.PoolName):
		return degraded{n}
	}
	return needsRescue{n, pools.Pool()}
}
