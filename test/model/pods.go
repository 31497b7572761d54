package model

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
)

// StartPod creates a pod of a RuntimeClass in the namespace "apps", for the
// scheduler to place if no host is given.
func (w *World) StartPod(name, class string, on *Host) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name, OwnerReferences: []metav1.OwnerReference{{Kind: "Job", Name: "batch", Controller: new(true)}}},
		Spec:       corev1.PodSpec{RuntimeClassName: &class},
	}
	if on != nil {
		pod.Spec.NodeName = on.Name
	}
	w.put(pod)
}

// schedule binds Kata pods by what the scheduler's cache says of the role.
func (w *World) schedule() {
	for _, pod := range all[*corev1.Pod](w.live) {
		if pod.Spec.NodeName != "" || pod.Namespace == namespace {
			continue
		}
		for _, host := range w.Hosts() {
			if seen, ok := w.lagging[host.Name].(*corev1.Node); ok && metav1.HasLabel(seen.ObjectMeta, katav1.RoleLabel) && !seen.Spec.Unschedulable {
				Edit(w, pod.Name, func(pod *corev1.Pod) { pod.Spec.NodeName = host.Name })
				break
			}
		}
	}
}

func (h *Host) pods() []*corev1.Pod {
	return slices.DeleteFunc(all[*corev1.Pod](h.w.live), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != h.Name })
}

func (h *Host) kataPods() []*corev1.Pod {
	return slices.DeleteFunc(h.pods(), func(pod *corev1.Pod) bool {
		return pod.Namespace == namespace || pod.Status.Phase == corev1.PodSucceeded
	})
}

func (h *Host) drain() {
	h.w.checkDrain(h)
	for _, pod := range h.kataPods() {
		h.w.drop(pod)
	}
}

// runPods plays the DaemonSet controller, the kubelet and the probe.
func (h *Host) runPods() {
	name := operands.ProbeName + "-" + h.Name
	daemonSet, pod := get[*appsv1.DaemonSet](h.w.live, operands.ProbeName), get[*corev1.Pod](h.w.live, name)
	if daemonSet == nil || !matches(&metav1.LabelSelector{MatchLabels: daemonSet.Spec.Template.Spec.NodeSelector}, h.Node()) {
		if pod != nil {
			h.w.drop(pod)
		}
		return
	}
	ready := corev1.ConditionFalse
	if !h.down && !h.ProbeDown && h.report() {
		ready = corev1.ConditionTrue
	}
	if pod == nil || pod.Status.Conditions[0].Status != ready {
		h.w.put(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: daemonSet.Spec.Template.Labels},
			Spec:       corev1.PodSpec{NodeName: h.Name},
			Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}},
		})
	}
	h.runBootTest()
}

// report stores the probe's report, if there is a KataNode to hold it.
func (h *Host) report() bool {
	kataNode := get[*katav1.KataNode](h.w.live, h.Name)
	if kataNode == nil {
		return false
	}
	check := func(name string, stage katav1.CheckStage, ok bool) katav1.Check {
		switch {
		case h.Unreadable:
			return katav1.Check{Name: name, Stage: stage, Result: katav1.CheckUnknown, Message: "permission denied"}
		case ok:
			return katav1.Check{Name: name, Stage: stage, Result: katav1.CheckPass}
		}
		return katav1.Check{Name: name, Stage: stage, Result: katav1.CheckFail, Message: "missing"}
	}
	report := &katav1.ProbeReport{BootID: h.bootID, Checks: []katav1.Check{
		check("kvm", katav1.StageHardware, !h.NoKVM),
		check("handler", katav1.StageRuntime, h.Installed),
		check("initrd", katav1.StageRuntime, h.Installed && !h.NoInitrd),
	}}
	if !reflect.DeepEqual(report, kataNode.Status.Probe) {
		Edit(h.w, h.Name, func(kataNode *katav1.KataNode) { kataNode.Status.Probe = report })
	}
	switch {
	case h.Unreadable:
	case h.runsKata():
		h.w.passed[h.bootID] = true
	default:
		h.failedOn = h.bootID
	}
	return true
}

func (h *Host) runBootTest() {
	for _, pod := range all[*corev1.Pod](h.w.live) {
		if pod.Annotations[operands.BootTestBootAnnotation] != h.bootID || pod.Status.Phase == corev1.PodSucceeded ||
			get[*nodev1.RuntimeClass](h.w.live, *pod.Spec.RuntimeClassName) == nil {
			continue
		}
		var status corev1.PodStatus
		seen := "a guest's boot"
		if h.NoIsolation {
			seen = h.bootID
		}
		switch {
		case h.Full:
			status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
		case !h.NoVM && !h.down:
			status.Phase = corev1.PodSucceeded
			status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: seen}}}}
		}
		Edit(h.w, pod.Name, func(pod *corev1.Pod) { pod.Status = status })
	}
}
