package plan

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

const (
	stallTime      = time.Hour
	maxNodeMessage = 1024
)

// conclude finishes a node's plan: what holds for every phase is done here.
func (p *pass) conclude(n *node) {
	p.withdrawRole(n)
	record := &n.out.Record
	if !n.out.Tracked {
		*record = katav1.NodeRecord{}
	} else {
		p.noticeStall(n)
		if n.out.Contested && !record.Phase.Failed() {
			record.Reason, record.Message = katav1.ReasonRoleContested, contestAdvice
		}
		if record.Message != n.before.Message {
			record.Message = text.Line(record.Message, maxNodeMessage)
		}
		record.NodeUID, record.ContainerRuntime = n.UID, n.ContainerRuntime
		record.LastTransitionTime = n.before.LastTransitionTime
		movedOn := record.Reason == katav1.ReasonOtherUpdate && record.Message != n.before.Message
		if record.Phase != n.before.Phase || record.Reason != n.before.Reason || movedOn {
			record.LastTransitionTime = p.second()
		}
	}
	n.out.NeedsFreshRead = n.out.NeedsFreshRead || p.plan.Ask.Everywhere || n.outrunsCache()
}

// outrunsCache reports whether the step may only be trusted on a fresh read.
// The rest is safe from a cache: it is guarded by the versions of the Node and
// the KataNode, and the next pass can take it back.
func (n *node) outrunsCache() bool {
	before, after := n.before, &n.out.Record
	claimOrRelease := n.out.Tracked != (n.Record != nil) ||
		n.out.Marks.Selected != n.has.Selected || n.out.Marks.Enrolled != n.has.Enrolled
	unguarded := n.Record == nil && (n.out.Marks.Role != n.has.Role || n.out.RoleRemovals != n.RoleRemovals.Count)
	// A step back may only mean that the cache lacks our own last write.
	stepBack := (before.Phase == katav1.PhaseInstalling && after.Phase == katav1.PhaseWaitingToInstall) ||
		(before.Phase == katav1.PhaseUninstalling && after.Phase == katav1.PhaseWaitingToUninstall) ||
		(before.Phase.Leaving() && !after.Phase.Leaving()) ||
		(!before.InstallStartedAt.IsZero() && after.InstallStartedAt.IsZero())
	return claimOrRelease || unguarded || stepBack
}

// noticeStall calls for a person when something that should move has not.
func (p *pass) noticeStall(n *node) {
	record := &n.out.Record
	switch record.Reason {
	case katav1.ReasonUpdating, katav1.ReasonPoolBlocked, katav1.ReasonWaitingForRender, katav1.ReasonBootTestNoRoom:
	case katav1.ReasonNodeUnavailable:
		if record.Phase != katav1.PhaseInstalling && !record.Phase.Leaving() {
			return
		}
	case katav1.ReasonOtherUpdate:
		if !strings.HasSuffix(n.before.Message, record.Message) {
			return // it has moved on to other nodes
		}
	default:
		return
	}
	unchanged := record.Phase == n.before.Phase && record.Reason == n.before.Reason
	stalled := record.Phase == n.before.Phase && n.before.Reason == katav1.ReasonStalled
	if !stalled && (!unchanged || !p.passed(n.before.LastTransitionTime.Add(stallTime))) {
		return
	}
	if record.Reason == katav1.ReasonUpdating {
		record.Message = stuckUpdate(n)
	}
	record.Reason, record.Message = katav1.ReasonStalled, "No progress for over an hour. "+record.Message
}

func stuckUpdate(n *node) string {
	switch {
	case n.Machine.Draining:
		return "The node's drain does not end; a PodDisruptionBudget often causes that. See: oc get poddisruptionbudgets -A; " +
			"oc get pods -A --field-selector spec.nodeName=" + n.Name
	case !n.Ready:
		return "The node has not come back from its reboot. Look at its console."
	}
	return "The MCO has not finished the node. See: oc -n openshift-machine-config-operator get pods"
}

// second is now, as a metav1.Time will be stored.
func (p *pass) second() metav1.Time { return metav1.NewTime(p.now.Truncate(time.Second)) }
