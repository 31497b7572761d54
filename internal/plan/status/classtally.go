package status

import (
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/lifecycle"
	"github.com/katagate/katagate/internal/text"
)

// classTally is the classes, summed over the nodes.
type classTally struct {
	status []katav1.ClassStatus
	// verifying names the additional classes that await a first word on a node that is ready.
	verifying sets.Set[string]
	// failures has a sentence for each additional class that has failed on some node.
	failures []string
	// broken has a problem for each that has failed where it was proven.
	broken []problem
	// neverProven has one for each that has failed where it never worked.
	neverProven []problem
	// cordoned has one for each whose last nodes are cordoned, while the main class has others.
	cordoned []problem
}

// classNodes is how the nodes stand on one class.
type classNodes struct {
	status katav1.ClassStatus
	// failed leaves out the nodes whose own record tells of the failure. It is split into broken and neverProven.
	failed, broken, neverProven []string
	// lost had the class, and no longer match its selector.
	lost, cordoned []string
	isVerifying    bool
}

func countClasses(in input) classTally {
	all := classTally{verifying: sets.New[string]()}
	var gone []problem
	for at, class := range in.Intent.Classes {
		nodes := classNodes{status: katav1.ClassStatus{Name: class.Name, Handler: class.Handler}}
		for i := range in.nodes {
			nodes.add(&in.nodes[i], &in.nodes[i].Classes[at])
		}
		all.add(&nodes)
		if nodes.lost != nil && nodes.status.NodeCount == 0 && !class.Leaving && in.Intent.Installs() {
			gone = append(gone, problem{Cause: classGone(class.Name, nodes.lost), nodes: nodes.lost})
		}
	}
	all.broken = append(all.broken, gone...)
	return all
}

func (nodes *classNodes) add(n *Node, c *lifecycle.Class) {
	if n.Counts && c.WasLost() {
		nodes.lost = append(nodes.lost, n.Node.Name)
	}
	isKeptToo := n.IsKept() && c.Selected && c.HasLabel
	if !c.Counts && !isKeptToo {
		return
	}
	nodes.status.NodeCount++
	switch {
	case c.Phase.Failed():
		nodes.addFailure(n, c)
	case n.IsReadyFor(c.Verdict.Outcome, c.HasLabel):
		nodes.status.ReadyNodeCount++
	case c.Phase == katav1.PhaseReady && n.Record.Reason == katav1.ReasonNodeCordoned:
		nodes.cordoned = append(nodes.cordoned, n.Node.Name)
	case c.Phase == katav1.PhaseReady && c.HasLabel: // on a node that is down or cordoned
	case n.Phase == katav1.PhaseReady && n.Node.Ready() && !c.Verdict.Refuted && c != n.Followed():
		nodes.isVerifying = true
	}
}

func (nodes *classNodes) addFailure(n *Node, c *lifecycle.Class) {
	nodes.status.FailedNodeCount++
	if n.Phase.Failed() || len(n.Classes) == 1 {
		return
	}
	nodes.failed = append(nodes.failed, n.Node.Name)
	if c.Phase == katav1.PhaseBroken {
		nodes.broken = append(nodes.broken, n.Node.Name)
	} else {
		nodes.neverProven = append(nodes.neverProven, n.Node.Name)
	}
}

// add takes the main class first.
func (all *classTally) add(nodes *classNodes) {
	name := nodes.status.Name
	all.status = append(all.status, nodes.status)
	if nodes.isVerifying {
		all.verifying.Insert(name)
	}
	if nodes.cordoned != nil && nodes.status.ReadyNodeCount == 0 && all.status[0].ReadyNodeCount > 0 {
		all.cordoned = append(all.cordoned, classCordoned(name, nodes.cordoned))
	}
	if nodes.failed != nil {
		all.failures = append(all.failures, "The class "+name+" has failed on "+text.List(nodes.failed, 3)+".")
	}
	if nodes.broken != nil {
		all.broken = append(all.broken, classFailed(name, "was proven on "+text.List(nodes.broken, 3)+", and now fails there.", nodes.broken))
	}
	if nodes.neverProven != nil {
		all.neverProven = append(all.neverProven, classFailed(name, "could not be proven on "+text.List(nodes.neverProven, 3)+".", nodes.neverProven))
	}
}

func classFailed(class, how string, nodes []string) problem {
	return problem{Cause: cause.Say(katav1.ReasonClassFailed, "The class "+class+" "+how).Then("See", "kata", "explain", nodes[0]), nodes: nodes}
}

func classCordoned(class string, nodes []string) problem {
	words := cause.Say(katav1.ReasonNodeCordoned, "Every node that can run the class "+class+" is cordoned, so no pod of that class can start. Uncordon one.")
	return problem{Cause: words.Then("See", "get", "nodes"), nodes: nodes}
}

// classGone is what a loss of hardware looks like when the class selects on a label that follows the hardware.
func classGone(class string, nodes []string) cause.Cause {
	return cause.Say(katav1.ReasonClassGone, "The class "+class+" was proven on "+text.List(nodes, 3)+", and its nodeSelector now matches no node that can run it. "+
		"Restore the nodes' labels, or correct or remove the class.").Then("See", "get", "node", nodes[0], "--show-labels")
}
