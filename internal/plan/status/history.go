package status

import (
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/text"
)

const maxHistoryMessage = 256

// History is a node's history once its record has changed. It notes the turns
// that an audit asks about, and not the waits between them.
func (n *Node) History(history *katav1.NodeHistory, before *katav1.NodeRecord, now time.Time) *katav1.NodeHistory {
	after := &n.Record
	if before.NodeUID != after.NodeUID {
		history, before = nil, &noRecord // they were another machine's
	}
	entry := katav1.HistoryEntry{
		Time: second(now), Phase: after.Phase, Reason: after.Reason,
		RebootFor: n.newReboot(before), LostRole: before.RoleIsSet && !after.RoleIsSet,
	}
	if before.Phase.Failed() && entry.RebootFor == lastReboot(history) && !isOverWhenNoted(entry.RebootFor) {
		entry.RebootFor = "" // the MCO has taken the same reboot up again
	}
	isNewOutcome := after.Phase != before.Phase && (after.Phase == katav1.PhaseReady || after.Phase.Failed())
	if !isNewOutcome && entry.RebootFor == "" && !entry.LostRole {
		return history
	}
	switch {
	case after.Phase.Failed():
		entry.Message = text.Line(after.Message, maxHistoryMessage)
	case entry.RebootFor == katav1.ActionUpdate:
		entry.Message = text.Line(n.describeUpdate(), maxHistoryMessage)
	}

	entries := append(slices.Clone(history.All()), entry)
	excess := max(len(entries)-katav1.MaxHistory, 0)
	return &katav1.NodeHistory{Entries: slices.Delete(entries, 1, 1+excess)}
}

// newReboot says what a reboot is for, if the last record did not know of it.
func (n *Node) newReboot(before *katav1.NodeRecord) katav1.Action {
	after := &n.Record
	switch {
	case after.Reason == katav1.ReasonRolledBack && before.Reason != after.Reason:
		return katav1.ActionRollBack
	case after.Phase == katav1.PhaseInstalling && before.Phase != after.Phase:
		return katav1.ActionInstall
	case after.Phase == katav1.PhaseUninstalling && before.Phase != after.Phase:
		return katav1.ActionUninstall
	case before.SeenBootID == "" || after.SeenBootID == before.SeenBootID || isAccountedFor(before):
		return ""
	case n.Node.Machine.Updating() || n.Node.Machine.Degraded || after.SeenConfig != before.SeenConfig:
		return katav1.ActionUpdate
	}
	return katav1.ActionUnknown
}

func isOverWhenNoted(reboot katav1.Action) bool {
	return reboot == katav1.ActionUpdate || reboot == katav1.ActionUnknown
}

func lastReboot(history *katav1.NodeHistory) katav1.Action {
	for _, entry := range slices.Backward(history.All()) {
		if entry.RebootFor != "" {
			return entry.RebootFor
		}
	}
	return ""
}

// isAccountedFor is true while the history already tells of the node's next reboot.
func isAccountedFor(record *katav1.NodeRecord) bool {
	return record.Phase == katav1.PhaseInstalling || record.Phase == katav1.PhaseUninstalling || record.Reason == katav1.ReasonRolledBack
}

func (n *Node) describeUpdate() string {
	config := n.Node.Machine.Desired
	if len(n.State.UpdateOf) == 0 {
		return "The config is " + config + "."
	}
	return "The config is " + config + ", which changes " + mco.DescribeSources(n.State.UpdateOf, 3) + "."
}
