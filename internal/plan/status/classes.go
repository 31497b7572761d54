package status

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/deletion"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/lifecycle"
	"github.com/katagate/katagate/internal/plan/readiness"
	"github.com/katagate/katagate/internal/text"
)

const (
	maxClassMessage = 700
	maxVersions     = 10
)

// classRecords is how each class stands on a node that has Kata. The node's own record
// says it all where there is only the main class.
func classRecords(decision *lifecycle.Decision) (records []katav1.ClassRecord) {
	if len(decision.Classes) == 1 {
		return nil
	}
	for i := range decision.Classes {
		c := &decision.Classes[i]
		if c.Phase == "" {
			continue
		}
		words := c.Cause.Words()
		timed, isTimed := c.Cause.(cause.Timed)
		if isTimed && c.Phase.Failed() {
			words = timed.Overdue.Words()
		}
		record := katav1.ClassRecord{Name: c.Name, Handler: c.Handler, Phase: c.Phase, Reason: words.Reason}
		if words.Reason != katav1.ReasonProven || !c.Verdict.Tested || c.Verdict.IsOverruled() {
			record.Message, record.NextStep = words.Message(maxClassMessage), words.Next
		}
		if !c.IsMain() { // whose proof is in the node's own record
			proof := decision.Memory.Class(c.Label).Proof
			record.ProvenBootID, record.BrokenBootID = clean(proof.Proven.Boot, maxID), clean(proof.Failed.Boot, maxID)
			record.VerifyingBootID, record.VerifyingSince = clean(proof.Awaited.Boot, maxID), metav1.NewMicroTime(proof.Awaited.Since)
			record.BootTestFor, record.BootTestFailure = clean(proof.BootTest.For, 3*maxID), clean(proof.BootTest.Failure, maxNodeMessage)
		}
		records = append(records, record)
	}
	return records
}

func readyClasses(decision *lifecycle.Decision) string {
	var names []string
	for i := range decision.Classes {
		c := &decision.Classes[i]
		if c.Verdict.Outcome == readiness.Proven && decision.Phase != katav1.PhaseWaitingToInstall {
			names = append(names, c.Name)
		}
	}
	return strings.Join(names, ",")
}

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

func countClasses(in input) classTally {
	all := classTally{verifying: sets.New[string]()}
	for _, class := range in.Intent.Classes {
		all.status = append(all.status, katav1.ClassStatus{Name: class.Name, Handler: class.Handler})
	}
	failed, broken := make([][]string, len(all.status)), make([][]string, len(all.status))
	lost, neverProven := make([][]string, len(all.status)), make([][]string, len(all.status))
	cordoned := make([][]string, len(all.status))
	for i := range in.nodes {
		n := &in.nodes[i]
		for at := range all.status {
			c, sum := &n.Classes[at], &all.status[at]
			if n.Counts && c.WasLost() {
				lost[at] = append(lost[at], n.Node.Name)
			}
			isKeptToo := n.IsKept() && c.Selected && c.HasLabel
			if !c.Counts && !isKeptToo {
				continue
			}
			sum.NodeCount++
			switch {
			case c.Phase.Failed():
				sum.FailedNodeCount++
				if n.Phase.Failed() || len(n.Classes) == 1 { // the node's own record tells of it
					continue
				}
				failed[at] = append(failed[at], n.Node.Name)
				if c.Phase == katav1.PhaseBroken {
					broken[at] = append(broken[at], n.Node.Name)
				} else {
					neverProven[at] = append(neverProven[at], n.Node.Name)
				}
			case n.IsReadyFor(c.Verdict.Outcome, c.HasLabel):
				sum.ReadyNodeCount++
			case c.Phase == katav1.PhaseReady && n.Record.Reason == katav1.ReasonNodeCordoned:
				cordoned[at] = append(cordoned[at], n.Node.Name)
			case c.Phase == katav1.PhaseReady && c.HasLabel: // on a node that is down or cordoned
			case n.Phase == katav1.PhaseReady && n.Node.Ready() && !c.Verdict.Refuted && c != n.Followed():
				all.verifying.Insert(c.Name)
			}
		}
	}
	for at, nodes := range cordoned {
		if nodes != nil && all.status[at].ReadyNodeCount == 0 && all.status[0].ReadyNodeCount > 0 {
			all.cordoned = append(all.cordoned, classCordoned(all.status[at].Name, nodes))
		}
	}
	for at, nodes := range failed {
		if nodes != nil {
			all.failures = append(all.failures, "The class "+all.status[at].Name+" has failed on "+text.List(nodes, 3)+".")
		}
	}
	for at, nodes := range broken {
		if nodes != nil {
			all.broken = append(all.broken, classFailed(all.status[at].Name, "was proven on "+text.List(nodes, 3)+", and now fails there.", nodes))
		}
	}
	for at, nodes := range neverProven {
		if nodes != nil {
			all.neverProven = append(all.neverProven, classFailed(all.status[at].Name, "could not be proven on "+text.List(nodes, 3)+".", nodes))
		}
	}
	for at, nodes := range lost {
		if nodes != nil && all.status[at].NodeCount == 0 && !in.Intent.Classes[at].Leaving && !in.Intent.Deleting {
			all.broken = append(all.broken, problem{Cause: classGone(all.status[at].Name, nodes), nodes: nodes})
		}
	}
	return all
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

// classWork is what remains to do about classes, or nil.
func classWork(in input, classes classTally) cause.Cause {
	for _, class := range in.Intent.Classes {
		if !class.Leaving {
			continue
		}
		if pods := slices.DeleteFunc(facts.InTheWay(in.Snapshot.KataPods), func(pod facts.KataPod) bool { return pod.Class != class.Name }); len(pods) > 0 {
			return cause.Say(katav1.ReasonKataPodsRunning, "The class "+class.Name+" is removed once its pods have ended: "+deletion.DescribePods(pods))
		}
		return cause.Say(katav1.ReasonUninstalling, "The class "+class.Name+" is removed once none of its pods is left.")
	}
	if len(classes.verifying) > 0 {
		return cause.Say(katav1.ReasonVerifyingClasses, "Waits for proof of "+text.List(sets.List(classes.verifying), 8)+".").Then("See", "kata", "status")
	}
	return nil
}

func classConflicts(in input) (conflicts []cause.Cause) {
	for _, class := range in.Intent.Classes {
		if class.Owner == "" || in.Intent.Deleting {
			continue
		}
		remedy := "correct that entry of spec.additionalClasses"
		if class.Identity().IsMain() {
			remedy = "use another spec.runtimeClass.name"
		}
		conflicts = append(conflicts, cause.Say(katav1.ReasonRuntimeClassConflict, "The RuntimeClass "+class.Name+" belongs to "+
			cause.Foreign(class.Owner)+" and is left alone, so its pods may land on unproven nodes. Delete it, or "+remedy+"."))
	}
	return conflicts
}

// runtimeClasses gains no name while no class is created.
func runtimeClasses(in input) (names []string) {
	for _, class := range in.Intent.Classes {
		if class.Owner == "" && (in.Intent.Installs() || slices.Contains(in.last.Config.RuntimeClasses, class.Name)) {
			names = append(names, class.Name)
		}
	}
	return names
}

// Versions counts the nodes by the version of Kata in their last report, the commonest first.
func Versions(nodes []facts.Node) (versions []katav1.VersionCount) {
	counts := map[string]int32{}
	for i := range nodes {
		if report := nodes[i].Report; report != nil && report.Kata.Version != "" {
			counts[report.Kata.Version]++
		}
	}
	for version, count := range counts {
		versions = append(versions, katav1.VersionCount{Version: version, NodeCount: count})
	}
	slices.SortFunc(versions, func(a, b katav1.VersionCount) int {
		return cmp.Or(cmp.Compare(b.NodeCount, a.NodeCount), cmp.Compare(a.Version, b.Version))
	})
	return versions[:min(len(versions), maxVersions)]
}
