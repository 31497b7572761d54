package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/model"
)

func awaitTestPod(w *model.World, host *model.Host) (name string) {
	w.RunUntil(func() bool { return len(host.TestPods()) == 1 })
	return host.TestPods()[0].Name
}

func TestATestPodThatIsNeverScheduledCostsNoRole(t *testing.T) {
	inEachCase(t, map[string][]corev1.PodCondition{
		"the scheduler is down": nil,
		"a scheduling gate":     {{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonSchedulingGated}},
	}, func(t *testing.T, conditions []corev1.PodCondition) {
		w, hosts := installed(t, 1, "")
		hosts[0].ConfigEdits++
		model.Edit(w, awaitTestPod(w, hosts[0]), func(pod *corev1.Pod) {
			pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: conditions}
		})
		w.OperateFor(12 * time.Minute)
		assert.True(t, hosts[0].HasRole())
	})
}

func TestARetestOutlastsThePodThatCalledForIt(t *testing.T) {
	w, hosts := installed(t, 1, "")
	hosts[0].NoVM = true
	w.StartPod("job", "kata", nil)
	w.Run(5 * time.Minute)
	model.Delete[*corev1.Pod](w, "job")
	w.Run(10 * time.Minute)
	assert.Equal(t, "Broken/BootTestFailed", hosts[0].State())
}

// reportTestPod plays a kubelet that has had the host's test pod for an hour.
func reportTestPod(w *model.World, host *model.Host, phase corev1.PodPhase, state corev1.ContainerState) {
	model.Edit(w, awaitTestPod(w, host), func(pod *corev1.Pod) {
		hasSandbox := corev1.ConditionFalse
		if state.Running != nil {
			hasSandbox = corev1.ConditionTrue
		}
		pod.Spec.NodeName = host.Name
		pod.CreationTimestamp = metav1.NewTime(w.Clock.Now().Add(-time.Hour))
		pod.Status = corev1.PodStatus{
			Phase: phase,
			Conditions: []corev1.PodCondition{
				{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: pod.CreationTimestamp},
				{Type: corev1.PodReadyToStartContainers, Status: hasSandbox},
			},
			ContainerStatuses: []corev1.ContainerStatus{{State: state}},
		}
	})
}

func startTestPod(w *model.World, host *model.Host) {
	awaitTestPod(w, host)
	reportTestPod(w, host, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(w.Clock.Now())}})
}

func TestATestPodThatHangsFailsAVerifyTimeoutAfterItsStart(t *testing.T) {
	w, hosts := installed(t, 1, "")
	host := hosts[0]
	host.ConfigEdits++
	startTestPod(w, host)
	hung := host.TestPods()
	host.NoteGuestFailed()
	w.OperateFor(9 * time.Minute)
	assert.True(t, host.HasRole())
	w.OperateFor(time.Minute)
	assert.Equal(t, "Broken/BootTestFailed", host.State())
	assert.Equal(t, hung, host.TestPods(), "it stays to be looked at")
}

func TestATestPodThatHasExitedCostsNoRoleWhileItsSandboxStops(t *testing.T) {
	w, hosts := installed(t, 1, "")
	host := hosts[0]
	host.ConfigEdits++
	awaitTestPod(w, host)
	exited := corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(w.Clock.Now())}
	reportTestPod(w, host, corev1.PodRunning, corev1.ContainerState{Terminated: &exited})
	w.Operate()
	assert.True(t, host.HasRole())
}

func TestTheRunningTestPodOfARepairedNodeIsNoFailure(t *testing.T) {
	w, hosts := installed(t, 1, "")
	host := hosts[0]
	host.NoInitrd = true
	w.Run(aWhile)
	host.NoInitrd = false
	startTestPod(w, host)
	w.Operate()
	assert.Equal(t, "Broken/BootTestRunning", host.State())
	assert.Contains(t, host.Record().Message, "The test pod is running")
}

func TestATestPodThatTheKubeletLosesCostsNoRole(t *testing.T) {
	inEachCase(t, map[string]corev1.PodPhase{"it has failed": corev1.PodFailed, "its sandbox still stops": corev1.PodRunning}, func(t *testing.T, phase corev1.PodPhase) {
		w, hosts := installed(t, 1, "")
		host := hosts[0]
		host.ConfigEdits++
		lost := corev1.ContainerStateTerminated{Reason: "ContainerStatusUnknown", ExitCode: 137}
		reportTestPod(w, host, phase, corev1.ContainerState{Terminated: &lost})
		w.Operate()
		assert.True(t, host.HasRole())

		tests := host.BootTests
		w.Run(2 * time.Minute)
		assert.Equal(t, tests+1, host.BootTests, "the test is repeated")
	})
}

func TestATestPodThatDoesNotTerminateIsNamed(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	host.GuestCrashes = true
	w.Apply("")
	pod := awaitTestPod(w, host)
	model.Edit(w, pod, func(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/audit"} })
	w.Run(aWhile)
	host.GuestCrashes = false
	w.Run(overAnHour)
	assert.Equal(t, "FailedToInstall/BootTestFailed", host.State())
	assert.Contains(t, host.Record().Message, "The next test waits until the last test pod has terminated.")

	model.Edit(w, pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
	w.Run(time.Minute)
	assert.Equal(t, ready, host.State())
}

func TestAFailedTestPodNamesAMemoryLimitThatOthersGaveIt(t *testing.T) {
	w := model.New(t)
	host := w.Workers(1)[0]
	host.GuestCrashes = true
	w.Apply("")
	model.Edit(w, awaitTestPod(w, host), func(pod *corev1.Pod) {
		pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{
			Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
		}}}
	})
	w.RunUntil(func() bool { return host.Record().Reason == katav1.ReasonBootTestFailed })
	assert.Contains(t, host.Record().Message, "A LimitRange or a webhook has limited its memory to 128Mi")
}

func TestARetestOutlastsTheProbe(t *testing.T) {
	w, hosts := installed(t, 1, "")
	host := hosts[0]
	host.NoIsolation = true
	host.ConfigEdits++
	awaitTestPod(w, host)
	host.ProbeDown = true
	w.Run(time.Minute)
	assert.False(t, host.HasRole())
}

func TestATestPodOfAnotherHandlerIsNotStarted(t *testing.T) {
	w, hosts := installed(t, 1, "")
	w.Apply("rollout: {windows: [{start: '22:00', end: '04:00', timeZone: Europe/Berlim}]}") // so the class is not repaired
	w.Run(time.Minute)
	model.Delete[*nodev1.RuntimeClass](w, "kata-boot-test")
	w.Put(&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "kata-boot-test"}, Handler: model.GPU})
	hosts[0].Reboot()
	w.Run(aWhile)
	assert.False(t, hosts[0].HasRole())
}
