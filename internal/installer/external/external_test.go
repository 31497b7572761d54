package external_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/installer/external"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
)

func TestOnlyPlainKubernetesNeedsNoWorkerRole(t *testing.T) {
	inspect := func(apis facts.APIs, node labels.Set) bool {
		return external.New(&facts.Cluster{APIs: apis}).Inspect(&intent.Intent{}, &facts.Node{Labels: node}).Default
	}
	assert.True(t, inspect(facts.APIs{}, nil))
	assert.False(t, inspect(facts.APIs{}, labels.Set{"node-role.kubernetes.io/control-plane": ""}))
	assert.False(t, inspect(facts.APIs{OpenShift: true}, nil))
	assert.True(t, inspect(facts.APIs{OpenShift: true}, labels.Set{facts.WorkerRole: ""}))
}

func TestTheRoleIsLeftAloneWhereAPoolSelectsOnIt(t *testing.T) {
	cluster := &facts.Cluster{Pools: mco.Pools{{Name: "old", Selector: labels.SelectorFromSet(labels.Set{katav1.RoleLabel: ""})}}}
	accepting := &intent.Intent{Spec: katav1.KataConfigSpec{AcceptHazards: []katav1.Hazard{katav1.HazardForeignInstall}}}
	assert.NotNil(t, external.New(cluster).Inspect(&intent.Intent{}, &facts.Node{}).Foreign)
	assert.Nil(t, external.New(cluster).Inspect(accepting, &facts.Node{}).Foreign)
}

func TestAPauseThatAnEarlierKataConfigLeftNeedsAPerson(t *testing.T) {
	problems := func(pausedByUs bool) []cause.Cause {
		cluster := &facts.Cluster{Pools: mco.Pools{{Name: katav1.PoolName, Paused: true}}}
		cluster.OwnPool.HasOurPause = pausedByUs
		return external.New(cluster).Plan(installer.Fleet{Intent: &intent.Intent{}}).Problems
	}
	assert.Empty(t, problems(false), "the admin's own pause")
	left := problems(true)
	require.Len(t, left, 1)
	assert.Contains(t, left[0].Words().Next, `paused-by":null}},"spec":{"paused":false}`, "or a later pause of the admin's would look like ours")
}
