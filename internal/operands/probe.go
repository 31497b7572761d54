package operands

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/probe"
)

// ProbeName names the probe's DaemonSet, ServiceAccount, SCC and admission policy.
const ProbeName = "katagate-probe"

func (s Settings) probeDaemonSet(spec katav1.KataConfigSpec) *appsv1.DaemonSet {
	pod := s.podSpec(ProbeName, corev1.Container{
		Name:    "probe",
		Image:   s.Image,
		Command: []string{"/katagate"},
		Args: []string{
			"probe", "--node=$(NODE_NAME)", "--host-root=/host", "--proc=/proc",
			"--handler=" + spec.RuntimeClass.Handler, "--health-address=[$(POD_IP)]:8081",
		},
		Env: []corev1.EnvVar{
			fieldEnv("NODE_NAME", "spec.nodeName"), fieldEnv("POD_IP", "status.podIP"),
			// There is one on every node, and Go would size itself for all the node's cores.
			{Name: "GOGC", Value: "25"}, {Name: "GOMAXPROCS", Value: "1"},
		},
		Resources:      probeResources(spec.Probe.Resources),
		ReadinessProbe: httpProbe("/readyz", 5),
		LivenessProbe:  httpProbe("/healthz", 30),
	})
	for _, folder := range probe.HostFolders {
		mountHost(&pod, "host"+strings.ReplaceAll(folder, "/", "-"), folder, "/host"+folder, corev1.HostPathDirectory)
	}
	pod.NodeSelector = map[string]string{katav1.SelectedLabel: ""}
	maps.Copy(pod.NodeSelector, spec.Probe.NodeSelector)
	if len(spec.Probe.Tolerations) > 0 {
		pod.Tolerations = spec.Probe.Tolerations
	}
	labels := podLabels(ProbeComponent)
	return s.daemonSet(ProbeName, ProbeName, labels, corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod})
}

func probeResources(asked katav1.Resources) corev1.ResourceRequirements {
	if asked != (katav1.Resources{}) {
		return corev1.ResourceRequirements{Requests: asked.Requests.ResourceList(), Limits: asked.Limits.ResourceList()}
	}
	return corev1.ResourceRequirements{
		Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
		Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
	}
}

func httpProbe(path string, period int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt(8081), Scheme: corev1.URISchemeHTTP}},
		PeriodSeconds:    period,
		TimeoutSeconds:   3,
		SuccessThreshold: 1,
		FailureThreshold: 3,
	}
}
