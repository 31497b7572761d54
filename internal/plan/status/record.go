// Package status answers: what do people read? It is the one place where causes
// become messages, and it bounds and cleans them.
package status

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/budget"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/lifecycle"
	"github.com/katagate/katagate/internal/plan/readiness"
	"github.com/katagate/katagate/internal/text"
)

const (
	maxNodeMessage = 1024
	maxID          = 64
	// stepLag is how long a new step goes unrecorded if nothing else changes. Most
	// steps of an update are shorter, and so cost no write.
	stepLag = 5 * time.Minute
)

// Last is the status as it was last written. Only this package sees it, and takes from
// it nothing but times, history, and the words for what one node cannot tell by itself.
type Last struct {
	Config katav1.KataConfigStatus
	// Nodes has the status of each KataNode, by name.
	Nodes map[string]*katav1.KataNodeStatus
}

var noRecord katav1.NodeRecord

// Record is the last record of a machine. It is empty if there is none, or only one
// of an earlier machine of the same name.
func (l *Last) Record(n *facts.Node) *katav1.NodeRecord {
	status := l.Nodes[n.Name]
	if status == nil || status.NodeUID != n.UID {
		return &noRecord
	}
	return &status.NodeRecord
}

// Node is a decision on a node, and that decision in words.
type Node struct {
	*lifecycle.Decision
	// Record is empty for a node that should have no KataNode.
	Record       katav1.NodeRecord
	ClassRecords []katav1.ClassRecord
	// AskDrain is true when the API server should be asked what holds the node's drain.
	AskDrain bool
	// WordsChangeAt is when the record changes through time alone, or zero.
	WordsChangeAt time.Time
}

// OfNode puts a decision in words. The holds say what other nodes have to do with its wait.
func OfNode(decision *lifecycle.Decision, last *katav1.NodeRecord, holds []katav1.Hold, now time.Time) Node {
	node := Node{Decision: decision}
	if decision.Phase == "" {
		return node
	}
	why := heldBy(decision, holds)
	if isHeldByContest(decision) {
		why = decision.Contest()
	}
	drain := describeDrain(decision, withUpdatesDeadline(decision, why), last, now)
	wait := timeWait(decision.Phase, drain.cause, last, now)
	wait.words = decision.WithRollback(wait.words)

	record := evidenceOf(decision)
	record.InstallStartedAt, record.FirstProvenAt = installTimes(decision, last, now)
	record.DrainBlockers, record.WaitingFor, record.WaitingSince = drain.blockers, wait.step, wait.since
	record.Phase, record.Reason, record.NextStep = decision.Phase, wait.words.Reason, wait.words.Next
	record.Ready = isCounted(decision) && isReadyOnceWritten(decision)

	// Cleaning a text costs more than deciding the node.
	record.Message, record.ContainerRuntimeVersion = last.Message, last.ContainerRuntimeVersion
	if wait.words.Text != last.Message || wait.words.Next != "" {
		record.Message = wait.words.Message(maxNodeMessage)
	}
	if decision.Node.ContainerRuntimeVersion != last.ContainerRuntimeVersion {
		record.ContainerRuntimeVersion = text.Line(decision.Node.ContainerRuntimeVersion, maxID)
	}
	record.LastTransitionTime = last.LastTransitionTime
	if record.Phase != last.Phase || record.Reason != last.Reason {
		record.LastTransitionTime = second(now)
	}

	node.Record, node.ClassRecords, node.AskDrain = record, classRecords(decision), drain.ask
	node.WordsChangeAt = cause.Earliest(now, wait.recheckAt, drain.askAt)
	return node
}

// isHeldByContest counts an additional class only in a removal, which waits for every label to go.
func isHeldByContest(decision *lifecycle.Decision) bool {
	holdsRemoval := decision.Phase == katav1.PhaseWaitingToUninstall && decision.Contest() != nil
	return holdsRemoval || (decision.Main().Decided.Contested && !decision.Phase.Failed())
}

// withUpdatesDeadline keeps a failing check or a rollback from hiding an update that never ends. verifyTimeout does not run meanwhile.
func withUpdatesDeadline(decision *lifecycle.Decision, why cause.Cause) cause.Cause {
	update, isUpdating := decision.State.Runtime.Updating.(cause.Timed)
	_, hasDeadline := why.(cause.Timed)
	showsOtherWords := decision.Phase == katav1.PhaseVerifying || decision.IsRollingBack()
	if !isUpdating || hasDeadline || !showsOtherWords {
		return why
	}
	update.Cause = why
	return update
}

// isReadyOnceWritten goes by the label that is written together with the record. Waiting
// for the label would cost each node a second write.
func isReadyOnceWritten(decision *lifecycle.Decision) bool {
	member := decision.Member
	member.HasLabel = decision.Followed().Decided.Present
	return member.IsReady()
}

func second(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }

// shownMemory is what the Node will hold. A time that cannot be stored there would be another
// on each pass, and each write of the record would wake the next.
func shownMemory(decision *lifecycle.Decision) *memory.Node {
	if n := decision.Node; n.NoRoom || n.WriteRefused {
		return &n.Memory
	}
	return &decision.Memory
}

// evidenceOf shows what the Node's memory holds. A node can write that, so its text is cleaned.
func evidenceOf(decision *lifecycle.Decision) katav1.NodeRecord {
	remembered, followed := shownMemory(decision), decision.Followed()
	proof := remembered.Class(followed.Label).Proof
	record := katav1.NodeRecord{
		Format: katav1.RecordFormat, NodeUID: decision.Node.UID, ContainerRuntime: decision.Node.ContainerRuntime,
		ReadyClasses: readyClasses(decision), RoleIsSet: decision.Main().Decided.Present,
		ProvenBootID: clean(proof.Proven.Boot, maxID), BrokenBootID: clean(proof.Failed.Boot, maxID),
		VerifyingBootID: clean(proof.Awaited.Boot, maxID), VerifyingSince: metav1.NewMicroTime(proof.Awaited.Since),
		BootTestFor: clean(proof.BootTest.For, 3*maxID), BootTestFailure: clean(proof.BootTest.Failure, maxNodeMessage),
		ConfigChangedAt: metav1.NewMicroTime(proof.NewConfig.Since), RolledBackFor: clean(remembered.RolledBackFor, maxNodeMessage),
		DeselectedAt: metav1.NewMicroTime(remembered.DeselectedAt), RemovalStartedAt: metav1.NewMicroTime(remembered.RemovalStartedAt),
	}
	if decision.State.Progress == installer.Installed {
		record.SeenBootID, record.SeenConfig = clean(decision.Node.BootID, maxID), clean(decision.Node.Machine.Current, 2*maxID)
	}
	if !followed.IsMain() {
		record.Class = followed.Name
	}
	return record
}

func clean(said string, limit int) string {
	if said == "" {
		return ""
	}
	return text.Line(said, limit)
}

// installTimes are history: they start again with each install.
func installTimes(decision *lifecycle.Decision, last *katav1.NodeRecord, now time.Time) (started, proven metav1.Time) {
	n, state := decision.Node, &decision.State
	hasNoKata := !state.Enrolled && state.Progress != installer.Installed && state.Foreign == nil
	if hasNoKata && !decision.Phase.Leaving() {
		return started, proven
	}
	started, proven = last.InstallStartedAt, last.FirstProvenAt
	isArriving := decision.Enrolled && !decision.Phase.Leaving() && (state.Inherited || !n.Memory.WasProven())
	if started.IsZero() && isArriving {
		started = second(cmp.Or(readiness.Past(n.Grant.At, now), now))
	}
	if proven.IsZero() && decision.Verdict.Outcome == readiness.Proven {
		proven = second(now)
	}
	return started, proven
}

// wait is a node's cause in words, with the step that it waits for, if that has a deadline.
type wait struct {
	words     cause.Words
	step      string
	since     metav1.Time
	recheckAt time.Time
}

func timeWait(phase katav1.Phase, why cause.Cause, last *katav1.NodeRecord, now time.Time) wait {
	words := why.Words()
	timed, isTimed := why.(cause.Timed)
	if !isTimed {
		return wait{words: words}
	}
	wasWaiting := last.Phase == phase && last.WaitingFor != ""
	lagEnd, deadline := last.WaitingSince.Add(stepLag), last.WaitingSince.Add(timed.Patience)
	switch {
	case wasWaiting && last.WaitingFor == timed.Step:
		if !now.Before(deadline) {
			words = timed.Overdue.Words()
		}
		return wait{words, timed.Step, last.WaitingSince, deadline}
	case wasWaiting && last.Reason == words.Reason && now.Before(lagEnd):
		return wait{words, last.WaitingFor, last.WaitingSince, lagEnd}
	}
	return wait{words, timed.Step, second(now), second(now).Add(timed.Patience)}
}

// heldBy is the hold on the node's queue if there is one, and otherwise its own cause.
func heldBy(decision *lifecycle.Decision, holds []katav1.Hold) cause.Cause {
	if decision.Phase.Failed() && !decision.IsRollingBack() { // a node that waits to be rolled back goes on showing why it failed
		return decision.Cause
	}
	for _, hold := range holds {
		if !concerns(hold, decision) {
			continue
		}
		words := cause.Words{Reason: hold.Reason, Text: strings.TrimSuffix(hold.Message, hold.NextStep), Next: hold.NextStep}
		if hold.WaitingFor != "" {
			return cause.MayStall(hold.WaitingFor, words, words)
		}
		return words
	}
	return decision.Cause
}

func concerns(hold katav1.Hold, decision *lifecycle.Decision) bool {
	return hold.Action == decision.Queue.Action && hold.Pool == decision.Queue.Pool &&
		(hold.Stage == "" || hold.Stage == decision.Stage) && (hold.Node == "" || hold.Node == decision.Node.Name)
}

// holdsInWords puts the budget's holds in words.
func holdsInWords(holds []budget.Hold) (all []katav1.Hold) {
	for _, hold := range holds {
		words := hold.Cause.Words()
		timed, _ := hold.Cause.(cause.Timed)
		all = append(all, katav1.Hold{
			Action: hold.Queue.Action, Pool: hold.Queue.Pool, Stage: hold.Stage, Node: hold.Node,
			Reason: words.Reason, Message: words.Message(maxNodeMessage), NextStep: words.Next, WaitingFor: timed.Step,
		})
	}
	return all
}
