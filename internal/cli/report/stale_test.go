package report_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/report"
	"github.com/katagate/katagate/internal/observe"
)

func TestAWatchDoesNotEndWhileTheStatusLagsItsNodes(t *testing.T) {
	config := &katav1.KataConfig{Status: katav1.KataConfigStatus{
		Installer:  katav1.InstallerMachineConfig,
		Conditions: []katav1.Condition{{Type: katav1.ConditionInProgress, Status: metav1.ConditionFalse}},
	}}
	for phase, ends := range map[katav1.Phase]bool{katav1.PhaseIneligible: true, katav1.PhaseWaitingToInstall: false} {
		node := &katav1.KataNode{Status: katav1.KataNodeStatus{NodeRecord: katav1.NodeRecord{Phase: phase}}}
		objects := &observe.Objects{KataConfigs: []*katav1.KataConfig{config}, KataNodes: []*katav1.KataNode{node}}
		assert.Equal(t, ends, report.NewStatus(objects, nil, time.Time{}).AtRest(), phase)
	}
}
