package observe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

func (o *Objects) readBootTest(pod *corev1.Pod) *facts.BootTest {
	label, class := katav1.RoleLabel, pod.Annotations[operands.BootTestClassAnnotation]
	if class != "" {
		label = katav1.ClassLabel(class)
	}
	test := &facts.BootTest{
		Label:  label,
		For:    pod.Annotations[operands.BootTestForAnnotation],
		Since:  pod.CreationTimestamp.Time,
		Detail: cmp.Or(whyNotStarted(pod), pod.Status.Message),
	}
	if limit := memoryLimit(pod); !limit.IsZero() {
		test.MemoryLimit = limit.String()
	}
	scheduled := podCondition(pod, corev1.PodScheduled)
	if scheduled.Status == corev1.ConditionTrue && !scheduled.LastTransitionTime.IsZero() {
		test.Since = scheduled.LastTransitionTime.Time
	}
	var state corev1.ContainerState
	if len(pod.Status.ContainerStatuses) > 0 {
		state = pod.Status.ContainerStatuses[0].State
	}
	if started := runningSince(pod, state); started.After(test.Since) { // a wait for the image or the network does not count
		test.Since = started
	}
	if test.Detail == "" && state.Waiting != nil {
		test.Detail = state.Waiting.Message
	}
	if test.Detail == "" && state.Terminated != nil && isFinished(pod) {
		test.Detail = state.Terminated.Message
	}
	if test.Detail == "" { // the kubelet tells only in an Event why a pod gets no sandbox
		test.Detail = sandboxID.ReplaceAllString(o.lastEvent(pod, failedSandbox), "")
	}
	test.Result = resultOf(pod, state, test.Detail)
	if test.Result == facts.Crashed {
		test.Detail = fmt.Sprintf("exit code %d %s", state.Terminated.ExitCode, state.Terminated.Message)
	}
	return test
}

func memoryLimit(pod *corev1.Pod) resource.Quantity {
	if len(pod.Spec.Containers) == 0 {
		return resource.Quantity{}
	}
	return pod.Spec.Containers[0].Resources.Limits[corev1.ResourceMemory]
}

// runningSince is zero unless the pod is running. The kubelet holds a pod's last phase back until its sandbox is gone.
func runningSince(pod *corev1.Pod, state corev1.ContainerState) time.Time {
	switch {
	case state.Running != nil:
		return state.Running.StartedAt.Time
	case state.Terminated != nil && !isFinished(pod):
		return state.Terminated.StartedAt.Time
	}
	return time.Time{}
}

// resultOf goes by the exit code: a confidential or remote guest cannot write a message back.
func resultOf(pod *corev1.Pod, state corev1.ContainerState, detail string) facts.BootTestResult {
	hasSandbox := podCondition(pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue
	switch {
	case !pod.DeletionTimestamp.IsZero():
		return facts.Terminating
	case pod.Status.Phase == corev1.PodSucceeded:
		return facts.OwnKernel
	case isLost(state), pod.Status.Phase == corev1.PodFailed && !hasOwnExitCode(pod, state):
		return facts.Rejected
	case pod.Status.Phase == corev1.PodFailed && state.Terminated.ExitCode == probe.ExitHostKernel:
		return facts.HostKernel
	case pod.Status.Phase == corev1.PodFailed:
		return facts.Crashed
	case isUnschedulable(pod):
		return facts.NoRoom
	case state.Waiting != nil && slices.Contains(reasonsOutsideKata, state.Waiting.Reason):
		return facts.Blocked
	case state.Running != nil, state.Terminated != nil:
		return facts.Running
	case pod.Spec.NodeName == "", hasSandbox && whyNotStarted(pod) == "":
		return facts.OnItsWay
	case !hasSandbox && sandboxErrorOutsideKata.MatchString(detail):
		return facts.Blocked
	}
	return facts.Starting
}

// hasOwnExitCode is false for a pod that the kubelet ended, as only that gives a pod a reason.
func hasOwnExitCode(pod *corev1.Pod, state corev1.ContainerState) bool {
	return pod.Status.Reason == "" && state.Terminated != nil
}

// isLost is true for a container that the kubelet cannot find, and for which it makes up an exit code.
func isLost(state corev1.ContainerState) bool {
	return state.Terminated != nil && state.Terminated.Reason == "ContainerStatusUnknown"
}

var (
	reasonsOutsideKata = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}
	// sandboxErrorOutsideKata is how CRI-O, containerd and the kubelet tell of the pod network and of the pause image.
	sandboxErrorOutsideKata = regexp.MustCompile(`create pod network|setup network for sandbox|network is not ready|get sandbox image|initializing source`)
)
