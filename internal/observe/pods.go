package observe

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/deletion"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

// safeToEvict is the cluster autoscaler's annotation. Warm pools set it on their idle pods.
const safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"

// KataPods lists the unfinished pods of every class with a Kata handler, not
// only ours: peer pods and other variants need the same runtime.
func (o *Objects) KataPods(spec katav1.KataConfigSpec) []facts.KataPod {
	handlers, ours := map[string]string{spec.RuntimeClass.Name: spec.RuntimeClass.Handler}, sets.New(spec.RuntimeClass.Name)
	for _, class := range spec.AdditionalClasses {
		ours.Insert(class.Name)
	}
	for _, class := range o.RuntimeClasses {
		if handlers[class.Name] = class.Handler; managed.IsOurs(class) {
			ours.Insert(class.Name)
		}
	}
	var pods []facts.KataPod
	for _, pod := range o.ClassedPods {
		class := *pod.Spec.RuntimeClassName
		// A pod outlives its class, and then only the name is left to go by.
		handler := cmp.Or(handlers[class], class)
		isKata := ours.Has(class) || handler == spec.RuntimeClass.Handler || isKataHandler(handler)
		if isFinished(pod) || isBootTest(pod) || !isKata {
			continue
		}
		kataPod := facts.KataPod{Namespace: pod.Namespace, Name: pod.Name, Class: class, Node: pod.Spec.NodeName, Pending: pod.Status.Phase == corev1.PodPending}
		kataPod.HasRun, kataPod.SafeToEvict = hasRun(pod), isSafeToEvict(pod)
		sandbox := podCondition(pod, corev1.PodReadyToStartContainers)
		if sandbox.Status == corev1.ConditionFalse && !kataPod.HasRun {
			kataPod.NoSandboxSince = sandbox.LastTransitionTime.Time
		}
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner != nil {
			kataPod.Owner = owner.Kind + " " + owner.Name
		}
		pods = append(pods, kataPod)
	}
	slices.SortFunc(pods, func(a, b facts.KataPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return pods
}

// isKataHandler knows the names that the extension and kata-deploy give.
func isKataHandler(handler string) bool {
	return strings.HasPrefix(strings.TrimPrefix(handler, probe.RustHandlerPrefix), "kata")
}

// isOwnPod does not go by our label alone, as a user may put that on a Kata pod, which must
// still hold its node's removal. Of our pods, only a boot test names a RuntimeClass.
func isOwnPod(pod *corev1.Pod) bool {
	return isBootTest(pod) || (managed.IsOurs(pod) && pod.Spec.RuntimeClassName == nil)
}

func isBootTest(pod *corev1.Pod) bool {
	return managed.IsOurs(pod) && pod.Labels[managed.ComponentLabel] == operands.BootTestComponent
}

func isSafeToEvict(pod *corev1.Pod) bool { return pod.Annotations[safeToEvict] == "true" }

func isFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// NodeOf is the node that one of our pods is on, or is meant for.
func NodeOf(pod *corev1.Pod) string {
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

func (o *Objects) addOwnPod(node *facts.Node, pod *corev1.Pod) {
	switch component := pod.Labels[managed.ComponentLabel]; {
	case component == operands.ProbeComponent && !pod.DeletionTimestamp.IsZero():
		node.OldProbePod = max(node.OldProbePod, pod.Name)
	case component == operands.ProbeComponent:
		found := &facts.ProbePod{Name: pod.Name, Ready: podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue, Problem: whyNotStarted(pod)}
		if isUnschedulable(pod) {
			found.Problem = "the scheduler cannot place its pod"
		}
		// Of two pods, always take the same one, or the status would flap.
		if other := node.ProbePod; other == nil || (found.Ready && !other.Ready) || (found.Ready == other.Ready && found.Name < other.Name) {
			node.ProbePod = found
		}
	case component == operands.BootTestComponent:
		node.BootTests = append(node.BootTests, *o.readBootTest(pod))
	}
}

// hasRun allows for a pod that is Pending again, as one with init containers is after a reboot.
func hasRun(pod *corev1.Pod) bool {
	hasStarted := func(c corev1.ContainerStatus) bool {
		return c.RestartCount > 0 || c.State.Waiting == nil || c.LastTerminationState.Terminated != nil
	}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	return pod.Status.Phase != corev1.PodPending || slices.ContainsFunc(statuses, hasStarted)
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

// The reasons of the Events that we read.
const (
	failedCreate  = "FailedCreate"
	failedSandbox = "FailedCreatePodSandBox"
)

// These match what differs with each attempt, and would rewrite a message each time.
var (
	generatedName = regexp.MustCompile(`(` + operands.ProbeName + `[-a-z0-9]*)-[a-z0-9]{5}\b`)
	sandboxID     = regexp.MustCompile(` ?"?\b[0-9a-f]{64}\b"?`)
)

// lastEvent is the message of an object's latest Event with a reason, or empty.
func (o *Objects) lastEvent(about metav1.Object, reason string) string {
	latest := &corev1.Event{}
	for _, event := range o.Events {
		if event.InvolvedObject.UID == about.GetUID() && event.Reason == reason &&
			cmp.Or(event.LastTimestamp.Compare(latest.LastTimestamp.Time), byName(event, latest)) > 0 {
			latest = event
		}
	}
	return strings.TrimPrefix(latest.Message, "(combined from similar events): ")
}

// probeProblem says why a node may have no probe pod at all.
func (o *Objects) probeProblem(probes []*appsv1.DaemonSet) (problem facts.ProbeProblem) {
	for _, own := range o.Namespaces {
		if selector, set := own.Annotations["openshift.io/node-selector"]; own.Name == o.Namespace {
			problem.ProjectSelector, problem.DefaultSelector = selector, !set
		}
	}
	for _, daemonSet := range probes {
		problem.Refusal = max(problem.Refusal, generatedName.ReplaceAllString(o.lastEvent(daemonSet, failedCreate), "$1"))
	}
	return problem
}

// UnwatchedPods is what to ask so that the status can name the pods that are in
// the way, where the watch does not cover them.
func (o *Objects) UnwatchedPods(config *katav1.KataConfig) facts.PodQuery {
	query := facts.PodQuery{Budgets: slices.ContainsFunc(o.KataNodes, awaitsItsTurn), MayLag: true}
	if o.Asked.Everywhere {
		return query
	}
	query.Everywhere, query.Nodes = deletion.AwaitsPods(config), sets.New[string]()
	for _, kataNode := range o.KataNodes {
		waits := func(class katav1.ClassRecord) bool { return class.Reason == katav1.ReasonKataPodsRunning }
		if kataNode.Status.Reason == katav1.ReasonKataPodsRunning || slices.ContainsFunc(kataNode.Status.Classes.All(), waits) {
			query.Nodes.Insert(kataNode.Name)
		}
	}
	return query
}

func awaitsItsTurn(kataNode *katav1.KataNode) bool {
	status := &kataNode.Status
	isWaiting := status.Phase == katav1.PhaseWaitingToInstall || status.Phase == katav1.PhaseWaitingToUninstall
	return isWaiting && (status.Reason == katav1.ReasonQueued || status.Reason == katav1.ReasonDrainWouldBlock)
}
