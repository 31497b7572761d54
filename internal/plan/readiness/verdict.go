package readiness

import (
	"cmp"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

// Runtime is what the installer says of a node that should have the runtime.
type Runtime struct {
	// Promised is false when another tool installs, in its own time.
	Promised bool
	// Updating is an update under way, and Degraded one that the installer gave up.
	Updating, Degraded cause.Cause
	// Missing is why the node cannot have the runtime, whatever its probe says.
	Missing cause.Cause
	// Drained is true while an update has emptied the node. RoleIsInherited is true while
	// it has a role that the old operator set.
	Drained, RoleIsInherited bool
	// Config is the rendered config of kata-oc that the node has finished taking, or empty.
	Config string
	// Settings are the drop-ins that the node has been given.
	Settings facts.Digests
}

// Outcome is how a class's proof stands.
type Outcome int

// The outcomes.
const (
	// NotJudged is for a node that is not meant to have the runtime now.
	NotJudged Outcome = iota
	// Awaited is a runtime that nobody has promised, and so has no deadline.
	Awaited
	Pending
	Proven
	// NeverProven and Broken are failures, before and after a first proof.
	NeverProven
	Broken
)

// Failed reports whether the outcome is one of the two failures.
func (o Outcome) Failed() bool { return o == NeverProven || o == Broken }

// Verdict is the judgement of one class on one node.
type Verdict struct {
	Outcome Outcome
	Cause   cause.Cause
	// Refuted is true when there is evidence against this boot, and not just none for it.
	Refuted bool
	// Certain is true when that evidence is of the node's present config, and no wait would cure it.
	Certain bool
	// Confirmed is true when all the evidence is there now, and not just earlier on this boot.
	Confirmed bool
	// Tested is true when a test pod is part of the proof, and not only the node's files.
	Tested bool
	// Suspicion is a failing check that is left to the boot test, or nil.
	Suspicion *katav1.Check
	// Proof is what is to be remembered.
	Proof memory.Proof
	// BootTest is true while a test pod should exist.
	BootTest  bool
	RecheckAt time.Time

	settings settingsSeen
	// graced is true while a node without proof may keep its label for its Kata pods.
	// awaitsPods is true when the verdict may change with the API server's word on those.
	graced, awaitsPods bool
}

// Verdict weighs the evidence on a class that the node should be able to run.
func (j Judge) Verdict(c *facts.NodeClass, runtime Runtime) Verdict {
	e := j.gather(c, runtime)
	v := Verdict{
		Refuted: e.refutes(), Confirmed: e.isComplete(), Proof: c.Memory.Proof,
		RecheckAt: e.test.recheckAt, Suspicion: e.suspicion, settings: e.settings,
	}
	v.Certain = v.Refuted && !e.mayBeEarly() && !e.settings.differ
	v.BootTest = e.test.run && !c.Node.NoRoom // a result that cannot be stored would be sought for ever
	v.awaitsPods = runtime.Drained && c.HasLabel && !c.Node.PodsKnown && !c.HasStartedPods()
	switch {
	case e.hostFails():
		v.Proof.BootTest = memory.BootTest{} // a host that was fixed is tested again
	case e.tested && e.test.result.For != "":
		v.Proof.BootTest = e.test.result
	}

	switch {
	case !v.Refuted && keepsProof(c) && !isDrainedForReboot(c, runtime):
		return j.proven(c, &e, v)
	case c.Node.NoRoom:
		return Verdict{Outcome: failure(v.Proof), Cause: NoRoom(c.Node.Name), Refuted: v.Refuted, Proof: v.Proof}
	case v.Confirmed || adoptsLabel(c, &e, runtime):
		return j.proven(c, &e, v)
	}

	if v.Refuted && wasProvenOnThisBoot(c) {
		v.Proof.Failed.Boot = c.Node.BootID
	}
	v.Cause = whyUnproven(&e, runtime, v.Proof)
	if awaitsAnotherTool(c, &e, runtime) {
		v.Outcome, v.Proof.Awaited = Awaited, memory.Awaited{}
		if e.checkFails() {
			v.Cause = waitingForRuntime{e.report.check}
		}
		return v
	}
	return j.timed(c, &e, runtime, v)
}

func wasProvenOnThisBoot(c *facts.NodeClass) bool {
	return c.Memory.WasProven() && c.Memory.Proven.Boot == c.Node.BootID
}

// hasOwnLabel is false for a label that somebody else put back after we withdrew it.
func hasOwnLabel(c *facts.NodeClass) bool {
	return c.HasLabel && c.Memory.Withdrawals.Count == 0 && c.Memory.Failed.Boot == ""
}

// keepsProof lets a proof stand through silence, and while a boot test is repeated:
// a kubelet that restarts fails the running pods of a node that has lost their label.
func keepsProof(c *facts.NodeClass) bool { return wasProvenOnThisBoot(c) && hasOwnLabel(c) }

// isDrainedForReboot takes a label off while no pod needs it. The node would otherwise come
// back with the label, and attract pods before anybody has looked at it.
func isDrainedForReboot(c *facts.NodeClass, runtime Runtime) bool {
	return runtime.Drained && !c.MayHaveStartedPods()
}

// adoptsLabel takes the node's files for proof of a role that the old operator set. A
// test that then fails withdraws it, but one that cannot run does not.
func adoptsLabel(c *facts.NodeClass, e *evidence, runtime Runtime) bool {
	return runtime.RoleIsInherited && c.IsMain() && c.HasLabel && e.lacking == nil && e.suspicion == nil && !e.refutes()
}

// awaitsAnotherTool is true until Kata's files appear on a node where nobody promised them.
func awaitsAnotherTool(c *facts.NodeClass, e *evidence, runtime Runtime) bool {
	if runtime.Promised || c.Memory.WasProven() || e.reportLacks == nil {
		return false
	}
	return e.checkFails() || !c.Memory.Awaited.Final
}

func failure(proof memory.Proof) Outcome {
	if proof.WasProven() {
		return Broken
	}
	return NeverProven
}

// whyUnproven puts evidence against the node before a mere lack of evidence.
func whyUnproven(e *evidence, runtime Runtime, proof memory.Proof) cause.Cause {
	switch {
	case runtime.Degraded != nil:
		return runtime.Degraded
	case e.checkFails():
		return checkFailed{e.report.check}
	case e.handlerMissing != nil && proof.Failed.Boot != "":
		return e.handlerMissing
	case e.handlerMissing != nil && e.report.result == katav1.CheckUnknown && runtime.Updating == nil:
		return e.handlerMissing
	}
	return cmp.Or(e.lacking, e.test.missing)
}

func (j Judge) proven(c *facts.NodeClass, e *evidence, v Verdict) Verdict {
	v.Outcome = Proven
	v.Proof.Proven.Boot, v.Proof.Failed.Boot = c.Node.BootID, ""
	v.Proof.Awaited = memory.Awaited{}
	switch {
	case c.Node.Machine.Unavailable != "" && !c.Node.Cordoned():
		v.Cause = nodeDown{c.Node}
	case !probeIsLive(c.Node) || e.report.result == "":
		v.Cause = probeSilent{probeDown{j, c.Node}}
	case e.report.result == katav1.CheckUnknown:
		v.Cause = checkInconclusive{e.report.check}
	case e.settings.unseen != nil:
		v.Cause = e.settings.unseen
	case e.test.run && c.Node.NoRoom:
		v.Cause = NoRoom(c.Node.Name)
	default:
		v.Tested = v.Proof.BootTest.For == c.BootTestFor() && v.Proof.BootTest.Failure == ""
		v.Cause = proven{tested: v.Tested, testing: e.test.run, ignored: e.report.ignored, suspicion: e.suspicion}
		if isCordonedByAdmin(c.Node) {
			v.Cause = nodeCordoned{c.Node, v.Cause}
		}
	}
	return v
}

// isCordonedByAdmin is false for the MCO's own cordon, which nobody else should lift.
func isCordonedByAdmin(n *facts.Node) bool {
	return n.Cordoned() && !n.Machine.Updating() && !n.Machine.Degraded
}
