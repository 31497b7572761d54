package observe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan"
)

// KataPods lists the unfinished pods of every class with a Kata handler, not
// only ours: peer pods and other variants need the same runtime.
func (o *Objects) KataPods(ours katav1.RuntimeClassSpec) []plan.KataPod {
	handlers := map[string]string{ours.Name: ours.Handler}
	for _, class := range o.RuntimeClasses {
		handlers[class.Name] = class.Handler
	}
	var pods []plan.KataPod
	for _, pod := range o.ClassedPods {
		class := *pod.Spec.RuntimeClassName
		// A pod outlives its class, and then only the name is left to go by.
		handler := cmp.Or(handlers[class], class)
		if isFinished(pod) || isBootTest(pod) || (handler != ours.Handler && !strings.HasPrefix(handler, "kata")) {
			continue
		}
		kataPod := plan.KataPod{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Pending: pod.Status.Phase == corev1.PodPending}
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			kataPod.Owner = owner.Kind + " " + owner.Name
		}
		pods = append(pods, kataPod)
	}
	slices.SortFunc(pods, func(a, b plan.KataPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

func isBootTest(pod *corev1.Pod) bool {
	return operands.IsOurs(pod) && pod.Labels[operands.ComponentLabel] == operands.BootTestComponent
}

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// nodeOf is the node that one of our pods is on, or is meant for.
func nodeOf(pod *corev1.Pod) string {
	if affinity := pod.Spec.Affinity; pod.Spec.NodeName == "" && affinity != nil && affinity.NodeAffinity != nil &&
		affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
			if len(term.MatchFields) == 1 && len(term.MatchFields[0].Values) == 1 {
				return term.MatchFields[0].Values[0]
			}
		}
	}
	return pod.Spec.NodeName
}

func addOwnPod(node *plan.Node, pod *corev1.Pod) {
	switch pod.Labels[operands.ComponentLabel] {
	case operands.ProbeComponent:
		probe := &plan.ProbePod{Name: pod.Name, Ready: podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue, Problem: whyNotStarted(pod)}
		if isUnschedulable(pod) {
			probe.Problem = "the scheduler cannot place its pod"
		}
		// Of two pods, always take the same one, or the status would flap.
		if other := node.ProbePod; other == nil || (probe.Ready && !other.Ready) || (probe.Ready == other.Ready && probe.Name < other.Name) {
			node.ProbePod = probe
		}
	case operands.BootTestComponent:
		if pod.Annotations[operands.BootTestBootAnnotation] == node.BootID {
			node.BootTest = readBootTest(pod)
		}
	}
}

func readBootTest(pod *corev1.Pod) *plan.BootTest {
	test := &plan.BootTest{
		Created:  pod.CreationTimestamp.Time,
		NoRoom:   isUnschedulable(pod),
		Finished: isFinished(pod),
		Detail:   cmp.Or(whyNotStarted(pod), pod.Status.Message),
	}
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil && pod.Status.Phase == corev1.PodSucceeded {
			test.GuestBootID, test.Detail = strings.TrimSpace(ended.Message), "it reported no boot ID"
		} else if ended != nil {
			test.Detail = fmt.Sprintf("exit code %d %s", ended.ExitCode, ended.Message)
		} else if waiting := container.State.Waiting; waiting != nil && test.Detail == "" {
			test.Detail = waiting.Message
		}
	}
	return test
}

func podCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func isUnschedulable(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

// whyNotStarted leaves out the kubelet's own message, which changes with each retry.
func whyNotStarted(pod *corev1.Pod) string {
	for _, container := range pod.Status.ContainerStatuses {
		if container.State.Waiting == nil {
			continue
		}
		switch reason := container.State.Waiting.Reason; reason {
		case "", "ContainerCreating", "PodInitializing":
		case "ErrImagePull", "ImagePullBackOff":
			return "the image " + container.Image + " cannot be pulled"
		default:
			return "its container is in " + reason
		}
	}
	return ""
}

// generatedName matches the random name of a pod that was refused.
var generatedName = regexp.MustCompile(operands.ProbeName + `-[a-z0-9]{5}\b`)

// probeProblem says why a node may have no probe pod at all.
func (o *Objects) probeProblem() string {
	namespace := o.Namespace
	for _, own := range o.Namespaces {
		if selector := own.Annotations["openshift.io/node-selector"]; own.Name == namespace && selector != "" {
			return fmt.Sprintf("the project's node selector %q may keep it off. To lift that: oc annotate --overwrite namespace %s openshift.io/node-selector=", selector, namespace)
		}
	}
	var latest *corev1.Event
	for _, workload := range o.Workloads {
		if _, ok := workload.(*appsv1.DaemonSet); !ok || workload.GetName() != operands.ProbeName {
			continue
		}
		for _, event := range o.Events {
			if event.InvolvedObject.UID == workload.GetUID() && event.Reason == "FailedCreate" &&
				(latest == nil || cmp.Or(event.LastTimestamp.Compare(latest.LastTimestamp.Time), byName(event, latest)) > 0) {
				latest = event
			}
		}
	}
	if latest != nil {
		message := generatedName.ReplaceAllString(strings.TrimPrefix(latest.Message, "(combined from similar events): "), operands.ProbeName)
		if strings.Contains(message, "PodSecurity") {
			return "Pod Security refuses it. To allow it: oc label --overwrite namespace " + namespace + " pod-security.kubernetes.io/enforce=privileged"
		}
		return message
	}
	for _, own := range o.Namespaces {
		if own.Name == namespace && !metav1.HasAnnotation(own.ObjectMeta, "openshift.io/node-selector") {
			return "the cluster's default node selector may keep it off. To lift that: oc annotate namespace " + namespace + " openshift.io/node-selector="
		}
	}
	return ""
}
