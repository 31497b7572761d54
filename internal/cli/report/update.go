package report

import (
	"cmp"
	"fmt"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/text"
)

var updateStates = map[katav1.UpdateState]string{
	katav1.UpdateInProgress:         "under way",
	katav1.UpdateWaiting:            "waiting",
	katav1.UpdateSoaking:            "soaking",
	katav1.UpdateWaitingForApproval: "waiting for approval",
	katav1.UpdateHalted:             "halted",
}

func describeUpdate(update *katav1.UpdateStatus) string {
	state := cmp.Or(updateStates[update.State], string(update.State))
	if !update.SoakEndsAt.IsZero() {
		state += " until " + stamp(update.SoakEndsAt.Time)
	}
	return fmt.Sprintf("Update %s: %d of %s updated", state, update.UpdatedNodeCount, count(int(update.NodeCount), "node"))
}

func (s *Status) drawUpdate(page *screen.Page) {
	if s.Update == nil {
		return
	}
	tone := screen.Busy
	if s.Update.State == katav1.UpdateHalted {
		tone = screen.Bad
	}
	page.Gap()
	page.Say(0, tone, text.Line(describeUpdate(s.Update), maxMessage))
	if len(s.Update.MachineConfigs) > 0 {
		page.Say(2, screen.Plain, text.Line("It changes "+mco.DescribeSources(s.Update.MachineConfigs, 5)+".", maxMessage))
	}
}

// drawApprovals leaves out an approval whose command another message gives.
func (s *Status) drawApprovals(page *screen.Page) {
	for _, approval := range s.Approvals {
		command := commandFor(approval.Name, "kata", "approve", approval.Name)
		if command == "" || s.suggests(command) {
			continue
		}
		page.Gap()
		advice{before: "If you approve " + approval.Name + ": " + approval.Message, command: command}.draw(page, 0, maxMessage)
	}
}

func (s *Status) suggests(command string) bool {
	return slices.ContainsFunc(s.Conditions, func(c katav1.Condition) bool { return c.NextStep == command }) ||
		slices.ContainsFunc(s.Groups, func(g Group) bool { return g.command() == command })
}
