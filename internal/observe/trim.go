package observe

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/operands"
)

// Trim drops, in place, what no snapshot needs. Most of a Node is its list of
// images, and most of a rendered MachineConfig its files. Workloads keep their
// managed fields, which tell whether they are intact. Kinds that the operator
// writes back whole lose only those, which the API server then keeps.
func Trim(object runtime.Object) {
	if object, ok := object.(metav1.Object); ok && !operands.IsWorkloadKind(object) {
		object.SetManagedFields(nil)
	}
	switch object := object.(type) {
	case *corev1.Node:
		trimNode(object)
	case *corev1.Pod:
		trimPod(object)
	case *mcfgv1.MachineConfig:
		if !isKeptWhole(object) {
			trimConfig(object)
		}
	case *mcfgv1.MachineConfigPool:
		object.Status = mcfgv1.MachineConfigPoolStatus{Configuration: object.Status.Configuration, Conditions: slices.DeleteFunc(object.Status.Conditions,
			func(c mcfgv1.MachineConfigPoolCondition) bool {
				return c.Type != mcfgv1.MachineConfigPoolRenderDegraded && c.Type != mcfgv1.MachineConfigPoolNodeDegraded
			})}
	case *operatorv1.MachineConfiguration:
		*object = operatorv1.MachineConfiguration{
			TypeMeta: object.TypeMeta, ObjectMeta: object.ObjectMeta,
			Status: operatorv1.MachineConfigurationStatus{NodeDisruptionPolicyStatus: object.Status.NodeDisruptionPolicyStatus},
		}
	case *configv1.ClusterVersion:
		object.Status = configv1.ClusterVersionStatus{Conditions: object.Status.Conditions}
	}
}

func trimConfig(config *mcfgv1.MachineConfig) {
	var parts mco.Parts
	if mco.IsRenderedFor(config.Name, katav1.PoolName) {
		parts = partsOf(config)
	}
	config.Spec.Config.Raw = KeepOurFiles(config.Spec.Config.Raw, parts)
}

// isKeptWhole is true for the MachineConfigs that we write.
func isKeptWhole(config *mcfgv1.MachineConfig) bool {
	return IsExtensionConfig(config) || config.Name == katav1.SettingsConfigName
}

var nodeAnnotations = slices.Concat(mco.Annotations, []string{katav1.ExcludeAnnotation, katav1.RetryAnnotation})

func trimNode(node *corev1.Node) {
	annotations := map[string]string{}
	for _, key := range nodeAnnotations {
		if value, ok := node.Annotations[key]; ok {
			annotations[key] = value
		}
	}
	memory.TrimNode(node.Annotations, annotations)
	// Without their times, a heartbeat changes nothing and wakes nobody.
	conditions := make([]corev1.NodeCondition, 0, 3)
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady || c.Type == corev1.NodeDiskPressure || c.Type == corev1.NodeNetworkUnavailable {
			conditions = append(conditions, corev1.NodeCondition{Type: c.Type, Status: c.Status})
		}
	}
	info := node.Status.NodeInfo
	node.Annotations = annotations
	node.Spec = corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable}
	node.Status = corev1.NodeStatus{
		Conditions:      conditions,
		RuntimeHandlers: node.Status.RuntimeHandlers,
		NodeInfo: corev1.NodeSystemInfo{
			BootID: info.BootID, OSImage: info.OSImage, OperatingSystem: info.OperatingSystem,
			Architecture: info.Architecture, ContainerRuntimeVersion: info.ContainerRuntimeVersion, KubeletVersion: info.KubeletVersion,
		},
	}
}

func trimPod(pod *corev1.Pod) {
	if isOwnPod(pod) {
		trimOwnPod(pod)
	} else {
		trimUsersPod(pod)
	}
}

func trimUsersPod(pod *corev1.Pod) {
	status := corev1.PodStatus{Phase: pod.Status.Phase}
	switch {
	case !hasRun(pod):
		status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type != corev1.PodReadyToStartContainers })
	case pod.Status.Phase == corev1.PodPending:
		status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1}}
	}
	var annotations map[string]string
	if isSafeToEvict(pod) {
		annotations = map[string]string{safeToEvict: "true"}
	}
	pod.Labels, pod.Annotations, pod.Status = nil, annotations, status
	pod.Spec = corev1.PodSpec{NodeName: pod.Spec.NodeName, RuntimeClassName: pod.Spec.RuntimeClassName}
}

func trimOwnPod(pod *corev1.Pod) {
	spec := corev1.PodSpec{NodeName: pod.Spec.NodeName, RuntimeClassName: pod.Spec.RuntimeClassName}
	if spec.NodeName == "" {
		spec.Affinity = pod.Spec.Affinity
	}
	if limit := memoryLimit(pod); isBootTest(pod) && !limit.IsZero() {
		spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: limit}}}}
	}
	status := corev1.PodStatus{Phase: pod.Status.Phase, Reason: pod.Status.Reason, Message: pod.Status.Message}
	for _, c := range pod.Status.Conditions {
		switch {
		case c.Type == corev1.PodReady, c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse:
			status.Conditions = append(status.Conditions, corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason})
		case isBootTest(pod) && (c.Type == corev1.PodScheduled || c.Type == corev1.PodReadyToStartContainers):
			status.Conditions = append(status.Conditions, c)
		}
	}
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Running == nil || isBootTest(pod) {
			status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{Image: c.Image, State: c.State})
		}
	}
	pod.OwnerReferences, pod.Spec, pod.Status = nil, spec, status
}

// compact drops what the operator, unlike "oc kata explain", never shows: what a
// passing check found. That is most of a KataNode.
func compact(object runtime.Object) {
	if kataNode, ok := object.(*katav1.KataNode); ok && kataNode.Status.Probe != nil {
		for i := range kataNode.Status.Probe.Checks {
			if check := &kataNode.Status.Probe.Checks[i]; check.Result == katav1.CheckPass {
				check.Result, check.Message = katav1.CheckPass, ""
			}
		}
	}
}
