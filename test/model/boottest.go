package model

import (
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/probe"
)

// SandboxError is what the kubelet of a host with NoVM says, in an Event alone.
const SandboxError = "failed to create shim task: qemu exited"

// bootTests lists the test pods for this node, as a view of the cluster has them.
func (h *Host) bootTests(view store) []*corev1.Pod {
	var tests []*corev1.Pod
	for _, pod := range view[reflect.TypeFor[*corev1.Pod]()] {
		if pod := pod.(*corev1.Pod); pod.Namespace == namespace && pod.Spec.RuntimeClassName != nil && observe.NodeOf(pod) == h.Name {
			tests = append(tests, pod)
		}
	}
	slices.SortFunc(tests, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return tests
}

// hasStuckTest reports whether a test pod has not started, which is evidence too.
// The main class has no name here.
func (h *Host) hasStuckTest(class string) bool {
	return slices.ContainsFunc(append(h.bootTests(h.w.live), h.bootTests(h.w.cached)...), func(pod *corev1.Pod) bool {
		return h.w.classTestedBy(pod) == class && (pod.Status.Phase == "" || pod.Status.Phase == corev1.PodPending)
	})
}

// classTestedBy names the additional class whose handler a test pod uses, if it is one.
func (w *World) classTestedBy(test *corev1.Pod) string {
	if class := get[*nodev1.RuntimeClass](w.live, *test.Spec.RuntimeClassName); class != nil && slices.Contains(classNames, class.Handler) {
		return class.Handler
	}
	return ""
}

// runBootTest plays the scheduler and the kubelet for one test pod.
func (h *Host) runBootTest(test *corev1.Pod) {
	if test.Status.Phase == corev1.PodSucceeded || test.Status.Phase == corev1.PodFailed || get[*nodev1.RuntimeClass](h.w.live, *test.Spec.RuntimeClassName) == nil {
		return
	}
	if testCannotRun.allows(test.Spec.NodeName == "") {
		h.restartClockOf(h.w.classTestedBy(test))
	}
	node, status := h.Name, corev1.PodStatus{Phase: corev1.PodPending}
	end := func(phase corev1.PodPhase, ended corev1.ContainerStateTerminated) {
		h.BootTests++
		status = corev1.PodStatus{Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &ended}}}}
	}
	switch {
	case h.Full && test.Spec.NodeName == "":
		node = ""
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
	case h.down:
	case h.NoVM:
		h.noteGuestFailed()
		status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}}}
		h.reportSandboxError(test)
	case h.GuestCrashes:
		h.noteGuestFailed()
		end(corev1.PodFailed, corev1.ContainerStateTerminated{ExitCode: 255})
	case h.NoIsolation:
		h.noteGuestFailed()
		end(corev1.PodFailed, corev1.ContainerStateTerminated{ExitCode: probe.ExitHostKernel})
	case h.w.classTestedBy(test) != "":
		h.memoryOf(h.w.classTestedBy(test)).testedOn = h.bootID
		end(corev1.PodSucceeded, corev1.ContainerStateTerminated{})
	default:
		h.testedOn, h.testedEdits = h.bootID, h.ConfigEdits
		end(corev1.PodSucceeded, corev1.ContainerStateTerminated{})
	}
	if node != "" && test.Spec.NodeName == "" {
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(h.w.now())}}
	} else if node != "" {
		status.Conditions = test.Status.Conditions
	}
	Edit(h.w, test.Name, func(pod *corev1.Pod) { pod.Spec.NodeName, pod.Status = node, status })
}

func (h *Host) reportSandboxError(test *corev1.Pod) {
	name := test.Name + ".sandbox"
	if last := get[*corev1.Event](h.w.live, name); last == nil || last.InvolvedObject.UID != test.UID {
		h.w.put(&corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: name},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: test.Name, UID: test.UID},
			Type:           corev1.EventTypeWarning,
			Reason:         "FailedCreatePodSandBox",
			Message:        "Failed to create pod sandbox: " + SandboxError,
			LastTimestamp:  metav1.NewTime(h.w.now()),
		})
	}
}

func (h *Host) noteGuestFailed() {
	h.failedOn, h.guestFailedOn, h.hardFailureOn = h.bootID, h.bootID, h.bootID
}

// restartClockOf takes "" for the main class.
func (h *Host) restartClockOf(class string) {
	if class == "" {
		h.unprovenSince = time.Time{}
		return
	}
	h.memoryOf(class).unprovenSince = time.Time{}
}
