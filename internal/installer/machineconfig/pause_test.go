package machineconfig

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/readiness"
)

func TestOutsideTheWindowsThePoolOpensOnlyForANodeThatCanTakeASparedUpdate(t *testing.T) {
	config := &katav1.KataConfig{}
	config.Spec.Rollout.Windows = []katav1.Window{{Start: "03:00", End: "04:00"}}
	observed := &facts.Cluster{Config: config, OwnPool: facts.OwnPool{SparesReboot: true, Baseline: memory.Baseline{Config: before}}}
	noon := time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)
	f := fleet{cluster: cluster{observed}, ours: &pool{}}
	f.Intent = intent.Read(observed, memory.Config{}, nil, noon)

	left := member("left", before, before, readiness.OnConfig{Proven: true})
	assert.Nil(t, f.updateForbidden([]*installer.Member{left}))
	left.Node.Machine.Unavailable = "cordoned"
	assert.NotNil(t, f.updateForbidden([]*installer.Member{left}))
}
