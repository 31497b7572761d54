package cli_test

import (
	"os"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func (s saved) content() string {
	data, err := os.ReadFile(s.file)
	require.NoError(s.t, err)
	return string(data)
}

// withWhole puts back a MachineConfig as the live cluster has it.
func (s saved) withWhole(w *model.World, name string) saved {
	whole := model.Get[*mcfgv1.MachineConfig](w, name).DeepCopy()
	whole.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind("MachineConfig"))
	data, err := yaml.Marshal(whole)
	require.NoError(s.t, err)
	return s.with(string(data))
}

func TestAnArchiveTakesNoUnrelatedChangeForAFix(t *testing.T) {
	w := installed(t, 3)
	w.AddBadConfig()
	w.Run(aWhile)
	archive, unrelated := save(t, w), machineConfig("worker", "kernelArguments: [nosmt]")

	want, wantCode := archive.withWhole(w, model.BadConfigName).run(unrelated, "plan -f -")
	got, code := archive.run(unrelated, "plan -f -")
	assert.Equal(t, want, got)
	assert.Equal(t, wantCode, code)
}

func TestAnArchiveLacksTheFilesOfAnAdoptedConfig(t *testing.T) {
	w := model.New(t)
	w.Workers(2, "kata-oc")
	w.OldOperator(katav1.PoolName, &metav1.LabelSelector{MatchLabels: map[string]string{katav1.RoleLabel: ""}})
	w.WithAddOnKernel()
	w.Run(aWhile)
	w.Apply("")
	w.Run(aWhile)
	archive, file := save(t, w), config(model.ConfigName, "")
	assert.NotRegexp(t, "KERNEL=se", archive.content())
	assert.Equal(t, archive.withWhole(w, katav1.ExtensionConfigName).plan(file, ""), archive.plan(file, ""))
}

func TestAnArchiveLacksAToolsCopyOfAMachineConfig(t *testing.T) {
	w := installed(t, 1)
	model.Edit(w, w.AddConfig("master"), func(config *mcfgv1.MachineConfig) {
		config.Annotations = map[string]string{"kapp.k14s.io/original": `{"spec":{"config":{"storage":{"files":[{"contents":{"source":"data:,hunter2"}}]}}}}`}
	})
	w.Run(aWhile)
	assert.NotRegexp(t, "hunter2", save(t, w).content())
}
