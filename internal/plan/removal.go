package plan

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

// unwatchedPodsRecheck is how often we ask after Kata pods in namespaces that
// we do not watch, as no event will tell of their end.
const unwatchedPodsRecheck = 5 * time.Second

// remove moves a node that is not wanted along the way out. It goes by what
// the node holds. One that holds nothing gets no phase, and so loses our labels
// and its KataNode; that is also how an install that never started is cancelled.
func (p *pass) remove(n *node) {
	record := &n.out.Record
	reboots := n.onOurConfig || p.givesUpInPlace(n)
	holdsRole := n.has.Role && record.ProvenBootID != "" && record.RemovalStartedAt.IsZero()
	if !reboots && !holdsRole && !n.inherited {
		return
	}
	if !n.onOurConfig && reboots && p.extensionFor(n.home.Name) == nil {
		p.followRemoval(n, n.home)
		return
	}
	n.out.Marks.Selected, n.out.Marks.Enrolled = true, n.onOurConfig

	if record.RemovalStartedAt.IsZero() {
		if wait := p.delayRemoval(n); wait != nil {
			if n.has.Role {
				p.prove(n) // the role stays, or goes, on the evidence
			}
			n.set(katav1.PhaseWaitingToUninstall, wait)
			return
		}
		record.RemovalStartedAt = metav1.NewMicroTime(p.now)
		record.VerifyingBootID, record.VerifyingSince = "", metav1.MicroTime{}
	}
	if !reboots {
		n.out.Marks = Marks{}
		return
	}
	if obstacle := stuckInOurPool(n); obstacle != nil {
		n.set(katav1.PhaseFailedToUninstall, obstacle)
	} else if wait := p.clearForRemoval(n); wait != nil {
		n.set(katav1.PhaseWaitingToUninstall, wait)
	} else {
		n.next = removalStep
	}
}

// delayRemoval says why the node's removal does not start yet, or nil.
func (p *pass) delayRemoval(n *node) *cause {
	record := &n.out.Record
	if record.DeselectedAt.IsZero() {
		record.DeselectedAt = metav1.NewMicroTime(p.now)
	}
	start := record.DeselectedAt.Add(p.spec.Rollout.RemovalDelay.Duration)
	switch {
	case p.freeze != nil:
		return p.freeze
	case n.inherited:
		return takingOver
	case p.deleting || p.passed(start):
		return nil
	}
	message := "The node is no longer selected. Removal starts at " + stamp(start) + " unless it is selected again."
	if obstacle := stuckInOurPool(n); obstacle != nil {
		message += " It will need a person, who need not wait. " + obstacle.message
	}
	return &cause{katav1.ReasonRemovalDelay, message}
}

// stuckInOurPool says why un-enrolling the node would do harm, or nil.
func stuckInOurPool(n *node) *cause {
	switch {
	case !n.onOurConfig:
		return nil
	case n.home == nil:
		return &cause{katav1.ReasonNotWorker, "The node has no single pool to return to. Give it the label " + workerRole + ", and at most one other pool."}
	case !n.Machine.Degraded || len(n.otherPools) > 0: // a second pool degrades it, and leaving is the cure
		return nil
	case IsRenderedFor(n.Machine.Current, katav1.PoolName):
		return degradedUpdate(n)
	}
	return &cause{katav1.ReasonUpdateDegraded, fmt.Sprintf(
		`The MCO left the node degraded, and it would block the pool %s. To send it back to the config that it runs: `+
			`oc patch node %s -p '{"metadata":{"labels":{"%s":null},"annotations":{"machineconfiguration.openshift.io/desiredConfig":"%s"}}}'`,
		n.home.Name, n.Name, katav1.EnrolledLabel, n.Machine.Current)}
}

var settling = &cause{katav1.ReasonSettling, "The role is withdrawn. Waits for the scheduler to notice, then looks for Kata pods."}

// clearForRemoval says why the node cannot be drained yet, or nil.
func (p *pass) clearForRemoval(n *node) *cause {
	// A scheduler with a stale cache may still bind a Kata pod here.
	if n.has.Role || !p.passed(n.out.Record.RemovalStartedAt.Add(p.Options.SettleTime)) || !p.passed(p.pastRemovals(n).Last.Add(p.Options.SettleTime)) {
		return settling
	}
	if p.spec.Rollout.KataPods == katav1.KataPodsDrain {
		return nil
	}
	asked := p.Asked.Covers(n.Name)
	if pods := p.podsOn[n.Name]; len(pods) > 0 {
		if asked {
			p.recheck(p.now.Add(unwatchedPodsRecheck))
		}
		return &cause{katav1.ReasonKataPodsRunning, "Waits for Kata pods to leave: " + describePods(pods)}
	}
	if !asked && n.before.Reason == katav1.ReasonKataPodsRunning {
		p.askAboutPods(n)
		return &cause{n.before.Reason, n.before.Message}
	}
	return nil
}

// takeRuntime marks the moment at which a node is handed over to lose the runtime.
func (p *pass) takeRuntime(n *node) {
	if p.spec.Rollout.KataPods != katav1.KataPodsDrain {
		p.askAboutPods(n)
	}
	n.out.NeedsFreshRead = true
	n.set(katav1.PhaseUninstalling, updating)
}

// askAboutPods makes the plan for a node wait for the API server's word on its
// pods, as the watch may lag or may not cover every namespace.
func (p *pass) askAboutPods(n *node) {
	if !p.Asked.Covers(n.Name) {
		p.plan.Ask.Nodes.Insert(n.Name)
		n.out.NeedsFreshRead = true
	}
}

func describePods(pods []KataPod) string {
	names := make([]string, len(pods))
	for i, pod := range pods {
		names[i] = pod.Namespace + "/" + pod.Name
		if pod.Owner != "" {
			names[i] += " (" + pod.Owner + ")"
		}
	}
	return text.List(names, 5) + ". Delete them or their owners, or set spec.rollout.kataPods to Drain."
}

// followRemoval watches a node that the MCO is to take the runtime from.
func (p *pass) followRemoval(n *node, to *pool) {
	n.out.Marks = Marks{Selected: n.has.Selected}
	if to == nil {
		n.set(katav1.PhaseFailedToUninstall, stuckInOurPool(n))
		return
	}
	p.followUpdate(n, to, katav1.PhaseUninstalling, katav1.PhaseFailedToUninstall)
}
