package observe

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/katagate/katagate/internal/plan/facts"
)

func TestOnlyKataCanFailAPendingBootTest(t *testing.T) {
	for name, c := range map[string]struct {
		sandbox        corev1.ConditionStatus
		waiting, event string
		want           facts.BootTestResult
	}{
		"no guest":             {corev1.ConditionFalse, "ContainerCreating", "failed to create shim task: qemu exited", facts.Starting},
		"no container in it":   {corev1.ConditionTrue, "CreateContainerError", "", facts.Starting},
		"CRI-O's network":      {corev1.ConditionFalse, "ContainerCreating", "failed to create pod network sandbox k8s_x: no IP", facts.Blocked},
		"containerd's network": {corev1.ConditionFalse, "ContainerCreating", "failed to setup network for sandbox: no IP", facts.Blocked},
		"no image":             {corev1.ConditionTrue, "ImagePullBackOff", "", facts.Blocked},
		"a slow pull":          {corev1.ConditionTrue, "ContainerCreating", "", facts.OnItsWay},
	} {
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: c.waiting}}
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeName: "w0"}, Status: corev1.PodStatus{
			Phase:             corev1.PodPending,
			Conditions:        []corev1.PodCondition{{Type: corev1.PodReadyToStartContainers, Status: c.sandbox}},
			ContainerStatuses: []corev1.ContainerStatus{{State: state}},
		}}
		assert.Equal(t, c.want, resultOf(pod, state, c.event), name)
	}
}
