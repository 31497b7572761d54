package cli_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/katagate/katagate/internal/cli"
	"github.com/katagate/katagate/internal/cli/source"
	"github.com/katagate/katagate/test/model"
)

func runningOperator(namespace string) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "katagate", Namespace: namespace, Labels: map[string]string{
			"app.kubernetes.io/name": "katagate", "app.kubernetes.io/component": "operator",
		}},
		Status: appsv1.DeploymentStatus{AvailableReplicas: 1},
	}
}

func installed(t *testing.T, workers int) *model.World {
	w := model.New(t)
	w.Workers(workers)
	w.Apply("")
	w.Run(aWhile)
	return w
}

// archived turns a saved cluster into an archive of gather's.
func (s saved) archived(missing ...string) saved {
	data, err := os.ReadFile(s.file)
	require.NoError(s.t, err)
	summary := source.Summary{MachineConfig: true, OpenShift: true, Layering: true, MissingObjects: missing}
	archive := source.Archive{Files: map[string][]byte{"cluster.yaml": data}, Summary: summary}
	var packed bytes.Buffer
	require.NoError(s.t, archive.Write(&packed))
	require.NoError(s.t, os.WriteFile(s.file, packed.Bytes(), 0o600))
	return s
}

func noOperator(c *source.Cluster) { c.Operator = nil }

func TestNothingIsReadyWithoutTheOperator(t *testing.T) {
	w := installed(t, 2)
	for _, test := range []struct {
		want    string
		cluster saved
	}{
		{"was not found", save(t, w, noOperator).archived()},
		{"was not found", save(t, w, func(c *source.Cluster) { c.Operator.DeletionTimestamp = new(metav1.Now()) })},
		{"scaled to zero", save(t, w, func(c *source.Cluster) { c.Operator.Spec.Replicas = new(int32(0)) })},
		{"no available pod", save(t, w, func(c *source.Cluster) { c.Operator.Status.AvailableReplicas = 0 })},
	} {
		for _, command := range []string{"status", "explain w0", "status -o json", "explain w0 -o json"} {
			out, code := test.cluster.run("", command)
			assert.Equal(t, cli.ExitNeedsAttention, code, command)
			assert.Contains(t, out, test.want, command)
			assert.NotRegexp(t, `2 of 2|AllNodesReady|is Ready|"readyNodes": 2`, out, command)
		}
		out, _ := test.cluster.run(config(model.ConfigName, ""), "plan -f -")
		assert.Contains(t, out, "until the operator runs")
	}
}

func TestAnOperatorThatCannotBeSeenIsNotTakenForGone(t *testing.T) {
	w := installed(t, 1)
	for _, s := range []saved{save(t, w, noOperator), save(t, w, noOperator).archived("Deployment objects: forbidden")} {
		for _, command := range []string{"status", "explain w0"} {
			out, code := s.run("", command)
			assert.Equal(t, cli.ExitDone, code, command)
			assert.Contains(t, out, "Deployment could not be read", command)
		}
	}
}
