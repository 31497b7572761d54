package machineconfig

import (
	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/text"
)

var settingsOnlyInOwnPool = cause.Say(katav1.ReasonUnsupported,
	"Kata settings reach only the pool kata-oc, where a change can be gated. For nodes in an existing pool, write a MachineConfig of your own.")

// newSettings holds the nodes whose proof is awaited.
type newSettings []string

func (wave newSettings) Words() cause.Words {
	const doing = "The MCO gives the nodes of kata-oc new Kata settings, each wave once the last is proven with them."
	if len(wave) == 0 {
		return cause.Say(katav1.ReasonUpdating, doing)
	}
	return cause.Say(katav1.ReasonUpdating, doing+" It is the turn of "+text.List(wave, 3)+".").Then("See", "kata", "explain", wave[0])
}

func notApplied(handler, why string) cause.Words {
	return cause.Say(katav1.ReasonUnsupported, "The settings for the handler "+handler+" are not applied: "+why)
}

func (c configOnNode) String() string { return cause.Foreign(c.file) + " on " + c.node }

type settingsUnwritable struct {
	handler string
	found   configOnNode
}

func (c settingsUnwritable) Words() cause.Words {
	return notApplied(c.handler, "its configuration is "+c.found.String()+", and a MachineConfig cannot write beside that. "+
		"Remove the settings. If you keep them, they apply once all nodes have that file under /etc, as newer releases do.")
}

type settingsInTwoPlaces struct {
	handler       string
	first, second configOnNode
}

func (c settingsInTwoPlaces) Words() cause.Words {
	return notApplied(c.handler, "its configuration is "+c.first.String()+", but "+c.second.String()+". "+
		"Nodes differ so when they have different releases or runtimes of Kata. The settings apply once all nodes have the same, "+
		"so finish updating them, or exclude the odd ones.")
}

type settingsShared struct{ handler, other string }

func (c settingsShared) Words() cause.Words {
	return notApplied(c.handler, "the handler "+c.other+" reads the same config.d folder. Give both classes the same settings, or each handler a folder of its own.")
}

type settingsOverridden struct {
	handler string
	nodes   []string
	// override is in the words of the first node's probe.
	override string
}

func (c settingsOverridden) Words() cause.Words {
	return cause.Say(katav1.ReasonConfigOverridden, "Some settings for the handler "+c.handler+" have no effect on "+text.List(c.nodes, 3)+": "+
		cause.Foreign(c.override)+". Remove those keys from that file, or from the settings.").Then("See", "kata", "explain", c.nodes[0])
}

type settingsWithoutConfig string

func (handler settingsWithoutConfig) Words() cause.Words {
	return notApplied(string(handler), "no node has a Kata configuration for it. Check the handler's name.")
}

func awaitSettings(handler string) cause.Cause {
	return cause.MayStall("Settings", settingsAwaited(handler), settingsAwaited(handler))
}

type settingsAwaited string

func (handler settingsAwaited) Words() cause.Words {
	text := "Waits for the probes to report where the handler " + string(handler) + " reads its settings." +
		" Other settings and a new logLevel may wait too, unless you remove that handler's settings."
	return cause.Say(katav1.ReasonWaitingForSettings, text).Then("See", "get", "katanodes")
}
