package model_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func TestMatchExpressionsSelectOnlyTheirNodes(t *testing.T) {
	w := model.New(t)
	w.Workers(4)
	w.Apply("logLevel: debug, kataConfigPoolSelector: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [w0, w1]}]}")
	w.Operate()
	assert.Equal(t, "True/Installing", inProgress(w), "never False early")
	w.Run(aWhile)

	assert.Equal(t, []string{ready, ready, "-", "-"}, w.States())
	assert.Equal(t, []int{1, 1, 0, 0}, w.Reboots())
	assert.Equal(t, []string{"Installing", "Ready"}, w.Events["w1"])
	assert.Equal(t, finished, inProgress(w))
	assert.Equal(t, map[string]string{katav1.RoleLabel: ""}, model.Get[*nodev1.RuntimeClass](w, "kata").Scheduling.NodeSelector)
}

func TestAbsentNullAndEmptySelectorsMeanAllWorkers(t *testing.T) {
	for _, spec := range []string{"", "kataConfigPoolSelector: null", "kataConfigPoolSelector: {}"} {
		w := model.New(t)
		w.Join("m0", "master")
		w.Workers(2)
		w.Apply(spec)
		w.Run(aWhile)
		assert.Equal(t, []string{"-", ready, ready}, w.States(), spec)
	}
}

func TestAMistypedSelectorIsExplainedAndCanBeCorrected(t *testing.T) {
	w := model.New(t)
	w.Workers(2, "kata=True")
	w.Apply(onlyKata)
	w.Run(aWhile)
	assert.Equal(t, "False/NoMatchingNodes", inProgress(w))
	assert.Equal(t, `No node matches kata=true. Near misses: kata="True" on w0 and w1.`, message(w, katav1.ConditionReady))

	w.Apply("kataConfigPoolSelector: {matchLabels: {kata: 'True'}}")
	w.Run(aWhile)
	assert.Equal(t, []string{"w0", "w1"}, w.WithRole())
}

func TestRemovingTheSelectorWidensInPacedSteps(t *testing.T) {
	w, _ := installed(t, 1, onlyKata)
	w.Join("x0", "worker")
	w.Join("x1", "worker")
	w.Apply("")
	assert.Equal(t, 1, mostAtOnce(w))
	assert.Equal(t, []int{1, 1, 1}, w.Reboots())
	assert.Len(t, w.WithRole(), 3)
}

func TestANodeLabelledOrAutoscaledLaterIsProvenBeforeItsRole(t *testing.T) {
	w, _ := installed(t, 1, onlyKata)
	late := w.Join("x0", "worker")
	w.Run(aWhile)
	late.Label("kata=true")
	joined := w.Join("x1", "worker", "kata=true")
	w.Operate()
	assert.Equal(t, "True/Installing", inProgress(w))
	assert.False(t, joined.HasRole())
	w.Run(aWhile)
	assert.Equal(t, []string{ready, ready, ready}, w.States())
}

func TestIneligibleNodesAreNamedAndNeverRebooted(t *testing.T) {
	w := model.New(t)
	w.AddPool("infra")
	const feature = katav1.EligibleLabel + "=true"
	join := func(name string, labels ...string) *model.Host {
		return w.Join(name, append(labels, "kata=true", "probe=yes", feature)...)
	}
	join("NotWorker", "master")
	join("InOtherPool", "worker", "infra")
	join("Windows", "worker").Label("kubernetes.io/os=windows")
	join("UnsupportedArchitecture", "worker", "kubernetes.io/arch=arm64")
	join("NoVirtualization", "worker").NoKVM = true
	join("MissingFeatureLabel", "worker").Label(feature + "-")
	join("ProbeExcluded", "worker").Label("probe=no")
	model.Edit(w, join("PackageBasedOS", "worker").Name, func(n *corev1.Node) { n.Status.NodeInfo.OSImage = "Red Hat Enterprise Linux 8.10 (Ootpa)" })
	model.Edit(w, join("LayeredImage", "worker").Name, func(n *corev1.Node) {
		n.Annotations["machineconfiguration.openshift.io/currentImage"] = "image"
		n.Annotations["machineconfiguration.openshift.io/desiredImage"] = "image"
	})

	w.Apply(onlyKata + ", checkNodeEligibility: true, probe: {nodeSelector: {probe: 'yes'}}")
	w.Run(aWhile)
	for _, host := range w.Hosts() {
		assert.Equal(t, "Ineligible/"+host.Name, host.State())
		assert.Zero(t, host.Reboots, host.Name)
	}
	assert.Contains(t, w.Hosts()[0].Record().Message, "pool infra")
	assert.Equal(t, "False/NoEligibleNodes", inProgress(w))
	assert.Len(t, w.Config().Status.KataNodes.Ineligible, 9)
	assert.Zero(t, w.Config().Status.KataNodes.NodeCount)
	assertDeletes(t, w)
}

func TestAnIneligibleNodeIsLookedAtAgain(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	host.NoKVM = true
	w.Apply("")
	w.Run(aWhile)
	host.NoKVM = false
	w.Run(aWhile)
	assert.Equal(t, ready, host.State())
}

func TestASchedulableMasterNeverJoinsOurPool(t *testing.T) {
	w := model.New(t)
	master := w.Join("m0", "master", "worker")
	w.Workers(1)
	w.Apply("")
	w.Run(aWhile)
	assert.Equal(t, []string{"Ineligible/InOtherPool", ready}, w.States())
	assert.False(t, master.Has(katav1.EnrolledLabel))
}

func TestLosingTheFeatureLabelIsNotDeselection(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1, katav1.EligibleLabel+"=true")[0]
	w.Apply("checkNodeEligibility: true")
	w.Run(aWhile)
	host.Label(katav1.EligibleLabel + "=-")
	w.Run(aWhile)
	assert.Equal(t, ready, host.State())
	assert.NotContains(t, model.Get[*nodev1.RuntimeClass](w, "kata").Scheduling.NodeSelector, katav1.EligibleLabel)
}

var unusableSpecs = map[string]string{
	"kataConfigPoolSelector: {matchExpressions: [{key: a, operator: Bogus}]}":      "matchExpressions[0].operator",
	"kataConfigPoolSelector: {matchExpressions: [{key: a, operator: In}]}":         "matchExpressions[0].values",
	"kataConfigPoolSelector: {matchLabels: {'not a key': b}}":                      "not a key",
	"kataConfigPoolSelector: {matchLabels: {node-role.kubernetes.io/kata-oc: ''}}": "feed back on itself",
	"probe: {nodeSelector: {a: 'not a value'}}":                                    "spec.probe.nodeSelector",
	"probe: {resources: {requests: {cpu: 2}, limits: {cpu: 1}}}":                   "spec.probe.resources.requests.cpu",
	"runtimeClass: {tolerations: [{key: a, effect: Never}]}":                       "spec.runtimeClass.tolerations[0].effect",
	"logLevel: bogus":               `"debug", "trace"`,
	"enablePeerPods: true":          "enablePeerPods",
	"existingPools: [infar]":        "no such MachineConfigPool",
	"rollout: {maxUnavailable: 0%}": "spec.rollout.maxUnavailable",
	"rollout: {verifyTimeout: 0s}":  "spec.rollout.verifyTimeout",
	"rollout: {windows: [{start: '00:00', end: '24:00', timeZone: Europe/Atlantis}]}": "spec.rollout.windows[0].timeZone",
}

func TestAnUnusableSpecTouchesNoNodeAndCanBeDeleted(t *testing.T) {
	for spec, cause := range unusableSpecs {
		w := model.New(t)
		before := w.Workers(1)[0].Node()
		w.Apply(spec)
		w.Run(aWhile)
		assert.True(t, w.Config().Status.Condition(katav1.ConditionDegraded).IsTrue(), spec)
		assert.Contains(t, message(w, katav1.ConditionDegraded), cause)
		assert.Same(t, before, w.Hosts()[0].Node(), spec)
		assertDeletes(t, w)
	}
}

func TestAnUnusableEditKeepsTheSelectionAndKeepsProving(t *testing.T) {
	for spec := range unusableSpecs {
		w, hosts := installed(t, 2, onlyKata)
		w.Join("x0", "worker")
		w.Apply(spec)
		hosts[0].Reboot()
		hosts[1].NoInitrd = true
		w.Run(aWhile)
		assert.Equal(t, []string{ready, "Broken/CheckFailed", "-"}, w.States(), spec)
		assert.Equal(t, []int{2, 1, 0}, w.Reboots(), spec)
	}
}

func TestARefusedWriteIsReportedAndStartsNothing(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	w.Refuse = func(o client.Object) error {
		if _, ok := o.(*appsv1.DaemonSet); ok {
			return apierrors.NewBadRequest("denied by a webhook")
		}
		return nil
	}
	w.Apply("")
	w.Run(time.Minute)
	assert.Equal(t, "True/WriteRefused", degraded(w))
	assert.Contains(t, message(w, katav1.ConditionDegraded), "DaemonSet katagate-probe: denied by a webhook")
	assert.False(t, host.Has(katav1.SelectedLabel))
	assert.Nil(t, model.Get[*mcfgv1.MachineConfigPool](w, katav1.PoolName))

	w.Refuse = nil
	w.Run(aWhile)
	assert.Equal(t, ready, host.State())
	assert.Equal(t, healthy, degraded(w))
}

func TestADuplicateStaysInert(t *testing.T) {
	w, _ := installed(t, 1, onlyKata)
	w.Put(&katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "another"}})
	w.Run(aWhile)
	w.DeleteConfig()
	w.Run(aWhile)

	duplicate := model.Get[*katav1.KataConfig](w, "another")
	assert.Equal(t, katav1.ReasonDuplicate, duplicate.Status.Condition(katav1.ConditionReady).Reason)
	assert.Empty(t, duplicate.Finalizers)
	assert.Equal(t, []string{"KataConfig another"}, w.Leftovers())
}

func TestANewMachineIsNotUnfitByTheReportOfItsPredecessor(t *testing.T) {
	w := model.New(t)
	old := w.Join("a", "worker")
	old.NoKVM = true
	w.Apply("")
	w.Run(time.Minute)
	old.Leave()
	host := w.Join("a", "worker")
	host.ProbeDown = true
	w.Run(time.Minute)
	host.LoseStatus()
	w.Run(aWhile)
	assert.Equal(t, "WaitingToInstall/ProbeUnavailable", host.State())
}
