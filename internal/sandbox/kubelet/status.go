package kubelet

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// now is as coarse as a stored time, so that an unchanged status compares equal.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

func finished(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

func (s *podState) status(pod *corev1.Pod) *corev1.PodStatus {
	status := pod.Status.DeepCopy()
	status.Phase = s.phase(pod)
	status.HostIP, status.HostIPs = s.machine.IP, []corev1.HostIP{{IP: s.machine.IP}}
	if s.sandboxed {
		status.PodIP, status.PodIPs = s.ip, []corev1.PodIP{{IP: s.ip}}
	}
	if status.StartTime == nil {
		status.StartTime = new(now())
	}
	ready := true
	status.ContainerStatuses = nil
	for _, c := range s.containers {
		status.ContainerStatuses = append(status.ContainerStatuses, *c.status.DeepCopy())
		ready = ready && c.status.Ready
	}
	setCondition(status, corev1.PodScheduled, true)
	setCondition(status, corev1.PodInitialized, true)
	setCondition(status, corev1.PodReadyToStartContainers, s.sandboxed)
	setCondition(status, corev1.ContainersReady, ready)
	setCondition(status, corev1.PodReady, ready)
	return status
}

func (s *podState) phase(pod *corev1.Pod) corev1.PodPhase {
	var alive, failed bool
	for _, c := range s.containers {
		switch {
		case !c.running() && !c.exited:
			return corev1.PodPending
		case c.running() || c.shouldStart(pod):
			alive = true
		case c.status.State.Terminated.ExitCode != 0:
			failed = true
		}
	}
	switch {
	case alive:
		return corev1.PodRunning
	case failed:
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

// unreachableStatus is all that the cluster learns of a pod on a dead node.
func unreachableStatus(pod *corev1.Pod) *corev1.PodStatus {
	status := pod.Status.DeepCopy()
	if status.Phase == corev1.PodRunning {
		setCondition(status, corev1.PodReady, false)
	}
	return status
}

func rejectedStatus(pod *corev1.Pod) *corev1.PodStatus {
	return &corev1.PodStatus{
		Phase:    corev1.PodFailed,
		Reason:   "NodeAffinity",
		Message:  "Pod was rejected: the node does not match its node selector",
		QOSClass: pod.Status.QOSClass,
	}
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	switch i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
	case i < 0:
		status.Conditions = append(status.Conditions, condition)
	case status.Conditions[i].Status != condition.Status:
		status.Conditions[i] = condition
	}
}

func (k *Kubelet) writeStatus(ctx context.Context, pod *corev1.Pod, status *corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(&pod.Status, status) {
		return nil
	}
	pod = pod.DeepCopy()
	pod.Status = *status
	_, err := k.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("write status: %w", err)
	}
	return nil
}
