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
			proof := shownMemory(decision).Class(c.Label).Proof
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
	return classes.awaited()
}

// awaited names the classes that are being verified, or is nil.
func (classes classTally) awaited() cause.Cause {
	if len(classes.verifying) == 0 {
		return nil
	}
	return cause.Say(katav1.ReasonVerifyingClasses, "Waits for proof of "+text.List(sets.List(classes.verifying), 8)+".").Then("See", "kata", "status")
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
