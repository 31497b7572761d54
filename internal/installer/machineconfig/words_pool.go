package machineconfig

import (
	"fmt"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/text"
)

var (
	noMCO = cause.Say(katav1.ReasonUnsupported, "This cluster has no Machine Config Operator. Create the KataConfig again with installer: External.")

	foreignLogLevel = cause.Say(katav1.ReasonUnsupported, "The ContainerRuntimeConfig "+katav1.ContainerRuntimeConfigName+
		" is somebody else's, and spec.logLevel needs that name. Nothing starts until spec.logLevel is removed, or that config has another name.")

	rendering = cause.Say(katav1.ReasonWaitingForRender, "Waits for the MCO to render the pool kata-oc with all its configs.").
			Then("See", "get", "machineconfigpool", katav1.PoolName)
	waitingForRender = cause.MayStall("Render", rendering, rendering)

	configOverridden = cause.Say(katav1.ReasonConfigOverridden, "The rendered config of the pool kata-oc does not have the settings or the logLevel "+
		"that katagate has written. Another MachineConfig or ContainerRuntimeConfig probably sets the same file. Remove one of the two.").
		Then("To see what goes into the pool", "get", "machineconfigpool", katav1.PoolName, "-o", "yaml")

	poolSettling = cause.Say(katav1.ReasonSettling, "No node has Kata any more. Waits for the MCO to notice, then deletes the pool.")
	poolGoing    = cause.Say(katav1.ReasonUninstalling, "Waits for the pool and its configs to go.").Then("If they stay, look at their finalizers",
		"get", "machineconfigpool/"+katav1.PoolName, "containerruntimeconfig/"+katav1.ContainerRuntimeConfigName,
		"machineconfig/"+katav1.ExtensionConfigName, "machineconfig/"+katav1.SettingsConfigName, "--ignore-not-found", "-o", "yaml")
)

type foreignConfig string

func (role foreignConfig) Words() cause.Words {
	return cause.Say(katav1.ReasonUnsupported, "The MachineConfig "+katav1.ExtensionConfigName+" is somebody else's: it has the role "+string(role)+
		". To keep it, create the KataConfig again with installer: External. Deleting it reboots that pool.")
}

type takeover []string

func (awaited takeover) Words() cause.Words {
	words := cause.Say(katav1.ReasonTakingOver, "Taking over from the old operator. No node reboots for it.")
	if len(awaited) == 0 {
		return words
	}
	words.Text += " Waits for proof from " + text.List(awaited, 5) + "."
	return words.Then("See", "get", "katanodes")
}

type badSelector string

func (pool badSelector) Words() cause.Words {
	return cause.Say(katav1.ReasonPoolDegraded, "The node selector of the pool "+string(pool)+" is invalid, so the MCO manages no node. Correct it.")
}

type renderFailed struct{ *mco.Pool }

func (c renderFailed) Words() cause.Words {
	return cause.Say(katav1.ReasonRenderFailed, "The MCO cannot render the pool "+c.Name+": "+cause.Foreign(c.RenderError)+
		". If the extension has another name here, set SANDBOXED_CONTAINERS_EXTENSION on the operator.")
}

type poolDegraded struct{ *mco.Pool }

func (c poolDegraded) Words() cause.Words {
	return cause.Say(katav1.ReasonPoolDegraded, "The pool "+c.Name+" is degraded, which blocks cluster upgrades: "+cause.Foreign(c.NodeError))
}

type poolPaused string

func (pool poolPaused) Words() cause.Words {
	return cause.Say(katav1.ReasonPoolPaused, "The pool "+string(pool)+" is paused.").
		Then("To resume", "patch", "machineconfigpool", string(pool), "--type", "merge", "-p", `{"spec":{"paused":false}}`)
}

type poolBlocked struct{ *pool }

func (c poolBlocked) Words() cause.Words {
	names, why := make([]string, len(c.load.Blockers)), ""
	for i, blocker := range c.load.Blockers {
		names[i] = blocker.Node + " (" + blocker.Machine.Obstacle() + ")"
		if blocker.Machine.Degraded {
			why = " The MCO counts a degraded node against maxUnavailable, whatever maxFailures allows."
		}
	}
	words := cause.Say(katav1.ReasonPoolBlocked, fmt.Sprintf(
		"The pool %s updates no node while these are unavailable: %s.%s Fix or uncordon them, or raise its maxUnavailable.", c.Name, text.List(names, 3), why))
	first := c.load.Blockers[0]
	if first.Machine.Obstacle() == string(mco.Cordoned) {
		return words.Then("Once the node may take pods again", "adm", "uncordon", first.Node)
	}
	return words.Then("See", "describe", "node", first.Node)
}

type atPoolsPace string

func (pool atPoolsPace) Words() cause.Words {
	return cause.Say(katav1.ReasonQueued, "Waits for the MCO, which updates the pool "+string(pool)+" at that pool's pace.")
}

type poolUpdating struct{ pool, purpose string }

func (c poolUpdating) Words() cause.Words {
	return cause.Say(katav1.ReasonUpdating, "The MCO reboots the nodes of "+c.pool+" for "+c.purpose+".")
}

type poolLeaving string

func (pool poolLeaving) Words() cause.Words {
	return cause.Say(katav1.ReasonUninstalling, "The pool "+string(pool)+" is losing the extension.")
}

type poolNotClear string

func (pool poolNotClear) Words() cause.Words {
	return cause.Say(katav1.ReasonQueued, "The pool "+string(pool)+" loses the extension as a whole. Waits until all its nodes are clear.")
}

type poolRefused struct {
	pool, node string
	objection  cause.Cause
}

func (c poolRefused) Words() cause.Words {
	return c.objection.Words().As(katav1.ReasonPoolRefused).
		After("The pool " + c.pool + " cannot take the extension because of " + c.node + ". Move that node, or drop the pool from spec.existingPools.")
}

type noOwnRole string

func (pool noOwnRole) Words() cause.Words {
	return cause.Say(katav1.ReasonPoolRefused, "The pool "+string(pool)+" selects no MachineConfig role of its own, so the extension cannot reach that pool alone. "+
		"Add the role "+string(pool)+" to its spec.machineConfigSelector, or drop the pool from spec.existingPools.")
}

type heirHasExtension struct{ pool, heir string }

func (c heirHasExtension) Words() cause.Words {
	return cause.Say(katav1.ReasonPoolRefused, "The pool "+c.heir+" has the extension, and would inherit it a second time from "+c.pool+
		". Drop "+c.heir+" from spec.existingPools; it loses the extension, and then gets it from "+c.pool+".")
}

type notUpdated []string

func (nodes notUpdated) Words() cause.Words {
	return cause.Words{Text: "The MCO no longer updates " + text.List(nodes, 3) + ", which two pools select."}
}

type wholePoolReboots struct {
	*pool
	provider string
}

func (c wholePoolReboots) Words() cause.Words {
	text := fmt.Sprintf("All %d nodes of the pool %s reboot, selected or not, at that pool's pace", len(c.members), c.Name)
	if c.provider != c.Name {
		text += ", as it inherits from " + c.provider
	}
	return cause.Words{Text: text + ". No node goes first, and a failure halts nothing."}
}

type onlyWorker string

func (node onlyWorker) Words() cause.Words {
	return cause.Words{Text: string(node) + " is the only worker: its pods have nowhere to go, and a PodDisruptionBudget would hold its drain for good."}
}
