package deletion

import (
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/text"
)

var leavingKata = cause.Say(katav1.ReasonUninstalling, "Removing the probe, and leaving Kata on the nodes.")

func waitingForUpdate(c *facts.Cluster) cause.Words {
	words := cause.Say(katav1.ReasonWaitingForUpdate,
		"The deletion waits for the update of the pool kata-oc, which would otherwise reach all nodes with no gate. "+
			"Let the update finish, or create another KataConfig to take it over.")
	if len(c.OtherConfigs) > 0 && !c.CanHandOver {
		words.Text += " With the installer External, " + c.OtherConfigs[0] + " cannot take it over, and is in the way of one that can."
	}
	return words
}

const takeBack = "To take the deletion back, run this, and create the KataConfig again"

// WithoutTakeBack cuts that advice from a message, for a deletion that is only being planned.
func WithoutTakeBack(message, nextStep string) (string, string) {
	before, _, hasAdvice := strings.Cut(message, " "+takeBack)
	if hasAdvice {
		return before, ""
	}
	return message, nextStep
}

// Blocked is a KataConfig, and the Kata pods that hold its deletion, as far as they are known.
type Blocked struct {
	Config string
	Pods   []facts.KataPod
	// Others names the other KataConfigs.
	Others []string
}

// Words implements cause.Cause.
func (b Blocked) Words() cause.Words {
	waits := "The deletion waits until no Kata pod is left."
	holding := facts.InTheWay(b.Pods)
	if len(holding) > 0 {
		waits = "The deletion waits for Kata pods to end: " + DescribePods(holding)
	}
	waits += " Kata is then removed from every node, whenever that is."
	if len(b.Others) > 0 {
		waits += " With deletionPolicy: Keep, another KataConfig would take over, so first check or delete " + text.List(b.Others, 3) + "."
	}
	return cause.Say(katav1.ReasonBlockedByExistingKataPods, waits).
		Then(takeBack,
			"patch", "kataconfig", b.Config, "--type", "merge", "-p", `{"spec":{"deletionPolicy":"Keep"}}`)
}

// DescribePods names Kata pods that are in the way, and says what to do.
func DescribePods(pods []facts.KataPod) string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = pod.Namespace + "/" + pod.Name
		if pod.Owner != "" {
			names[i] += " (" + pod.Owner + ")"
		}
	}
	return text.List(names, 5) + ". Delete them or their owners, or set spec.rollout.kataPods to Drain."
}
