package cli_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/verb"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/test/model"
)

// approve runs the verb on a copy of the model's objects, and gives the model what it wrote.
func approve(t *testing.T, w *model.World, name string) *verb.Outcome {
	c := fake.NewClientBuilder().WithScheme(observe.NewScheme()).
		WithObjects(w.Config().DeepCopy(), model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName).DeepCopy()).Build()
	outcome, err := verb.Approve(name).Do(t.Context(), c, false)
	require.NoError(t, err)
	written, err := verb.ActiveConfig(t.Context(), c)
	require.NoError(t, err)
	model.Edit(w, model.ConfigName, func(config *katav1.KataConfig) {
		config.Spec = written.Spec
		config.Generation++
	})
	return outcome
}

func TestANewRunIsApprovedBeforeItsTurn(t *testing.T) {
	const rollout = `rollout: {approvedStages: [second, rest], stages: [
		{name: canary, selector: {matchLabels: {rack: a}}, soak: 1h},
		{name: second, selector: {matchLabels: {rack: b}}, approval: Manual},
		{name: rest, approval: Manual}]}`
	w := model.New(t)
	for _, rack := range []string{"a", "b", "c"} {
		w.Join("old-"+rack, "worker", "rack="+rack, "old=yes")
		w.Join("new-"+rack, "worker", "rack="+rack)
	}
	w.Apply("kataConfigPoolSelector: {matchLabels: {old: 'yes'}}, " + rollout)
	w.Run(3 * time.Hour)
	w.Apply(rollout)
	w.Run(aWhile)
	require.Equal(t, katav1.StageSoaking, w.Config().Status.Stages[0].State, w)

	for _, stage := range []string{"second", "rest"} {
		assert.Equal(t, "The new run of the stage "+stage+" is approved.", approve(t, w, stage).Message)
		assert.False(t, approve(t, w, stage).Changed)
		w.ExpectRerun(stage)
	}
	w.Run(3 * time.Hour)
	assert.Empty(t, w.Config().Status.Approvals)
	assert.Len(t, w.WithRole(), 6)
}
