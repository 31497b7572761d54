package budget

import (
	"fmt"
	"strings"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/text"
)

var upgrading = cause.Say(katav1.ReasonClusterUpgrading, "Waits for the cluster's upgrade to end.").Then("See", "get", "clusterversion")

// Refused is the API server's answer to a request of ours.
type Refused string

// Words implements cause.Cause.
func (answer Refused) Words() cause.Words {
	return cause.Say(katav1.ReasonWriteRefused, "The API server refuses a request, which is being retried: "+string(answer))
}

type halted []string

func (failed halted) Words() cause.Words {
	return cause.Say(katav1.ReasonHalted, "Installs are halted, as Kata failed on "+text.List(failed, 3)+
		". They resume when failed nodes are fixed or deselected, or spec.rollout.maxFailures is raised.")
}

type otherUpdates []string

func (nodes otherUpdates) Words() cause.Words {
	return cause.Say(katav1.ReasonOtherUpdate, "Waits for the MCO to finish another update, of "+text.List(nodes, 3)+".")
}

type stuckTurns []*facts.Node

func (nodes stuckTurns) Words() cause.Words {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name + " (" + node.Machine.Obstacle() + ")"
	}
	return cause.Say(katav1.ReasonPoolBlocked, "No further node starts while these have their turn, and the MCO cannot update them: "+
		text.List(names, 3)+". Fix or uncordon them.").Then("See", "kata", "explain", nodes[0].Name)
}

type startsLast []facts.DrainBlock

func (blocks startsLast) Words() cause.Words {
	return cause.Say(katav1.ReasonDrainWouldBlock, "Starts after the other nodes, because its drain would be held: "+NameBlockers(blocks)+".").
		Then("See", "get", "poddisruptionbudgets", "-A")
}

// NameBlockers says which PodDisruptionBudgets hold a drain, and for which pods.
func NameBlockers(blocks []facts.DrainBlock) string {
	named := make([]string, len(blocks))
	for i, block := range blocks {
		named[i] = "the PodDisruptionBudget " + block.Namespace + "/" + block.Budget + " allows no eviction of " + text.List(block.Pods, 3)
	}
	return cause.Foreign(text.List(named, 3))
}

type waitingForStage string

func (stage waitingForStage) Words() cause.Words {
	return cause.Say(katav1.ReasonWaitingForStage, "Waits until the stage "+string(stage)+" is done.").Then("See", "kata", "status")
}

type waitingForRack struct{ key, value string }

func (c waitingForRack) Words() cause.Words {
	return cause.Say(katav1.ReasonWaitingForStage, "Waits until the nodes of its stage with "+c.key+"="+c.value+" are done.").Then("See", "kata", "status")
}

type soaking struct {
	stage string
	until time.Time
}

func (c soaking) Words() cause.Words {
	return cause.Say(katav1.ReasonSoaking, "The stage "+c.stage+" is proven, and must stay so until "+cause.Stamp(c.until)+".")
}

// waitingForApproval has the stage's own name as the approval's, unless the stage runs again.
type waitingForApproval struct{ stage, approval string }

func (c waitingForApproval) Words() cause.Words {
	text := "The stage " + c.stage + " waits until spec.rollout.approvedStages names it."
	if c.approval != c.stage {
		text = "An edit has added nodes to the stage " + c.stage + ", so it waits until spec.rollout.approvedChanges has " + c.approval + "."
	}
	return cause.Say(katav1.ReasonWaitingForApproval, text).Then("To approve it", "kata", "approve", c.approval)
}

func (c waitingForApproval) pending(nodes int) katav1.PendingApproval {
	message := fmt.Sprintf("The stage %s starts. Its %d waiting nodes each reboot once.", c.stage, nodes)
	return katav1.PendingApproval{Name: c.approval, Stage: c.stage, Message: message}
}

type emptyStage string

func (stage emptyStage) Words() cause.Words {
	return cause.Words{Text: "The stage " + string(stage) + " has no nodes, so it holds nothing back. Check its selector."}
}

type emptiedStage string

func (stage emptiedStage) Words() cause.Words {
	return cause.Say(katav1.ReasonStageEmpty, "The stage "+string(stage)+" lost the nodes that it was to install, so later stages wait. "+
		"Give it a node that lacks Kata, or remove it from spec.rollout.stages.")
}

// stuckBehind is a wait for nodes that cannot go on by themselves.
type stuckBehind struct {
	wait  cause.Cause
	nodes []string
}

func (c stuckBehind) Words() cause.Words {
	words := c.wait.Words()
	words.Text = strings.TrimSuffix(words.Text, " See:") + " That is held up by " + text.List(c.nodes, 3) + "."
	return words.Then("See", "kata", "explain", c.nodes[0])
}

type deferredStage string

func (stage deferredStage) Words() cause.Words {
	return cause.Words{Text: "Nodes of the stage " + string(stage) + " are in an existing pool, which reboots as a whole. They go, with no soak, " +
		"in the last stage that has a node of that pool."}
}
