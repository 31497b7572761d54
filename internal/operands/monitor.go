package operands

import (
	"maps"
	"strconv"

	securityv1 "github.com/openshift/api/security/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	katav1 "github.com/katagate/katagate/api/v1"
)

// The names are the old operator's, so that a takeover adopts its monitor.
const (
	// MonitorName names the DaemonSet and the Service.
	MonitorName           = "openshift-sandboxed-containers-monitor"
	monitorSCCName        = "sandboxed-containers-operator-scc"
	monitorServiceAccount = "monitor"
)

const (
	monitorPort       = 8090
	monitorCapability = "DAC_OVERRIDE"
)

// monitorDaemonSet selects the role: its SELinux type comes with the extension.
// It knows only where CRI-O keeps its socket.
func (s Settings) monitorDaemonSet(image string) *appsv1.DaemonSet {
	pod := s.podSpec(monitorServiceAccount, corev1.Container{
		Name:    "kata-monitor",
		Image:   image,
		Command: []string{"/usr/bin/kata-monitor"},
		Args:    []string{"--listen-address=:" + strconv.Itoa(monitorPort), "--runtime-endpoint=/run/crio/crio.sock"},
		Ports:   []corev1.ContainerPort{{Name: "metrics", ContainerPort: monitorPort, Protocol: corev1.ProtocolTCP}},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("50Mi")},
		},
	})
	// CRI-O's socket is root's, and the image reaches it through a file capability.
	security := pod.Containers[0].SecurityContext
	security.AllowPrivilegeEscalation, security.Capabilities.Add = new(true), []corev1.Capability{monitorCapability}
	mountHost(&pod, "crio", "/run/crio", "/run/crio", corev1.HostPathUnset)
	mountHost(&pod, "sandboxes", "/run/vc/sbs", "/run/vc/sbs", corev1.HostPathUnset)
	pod.NodeSelector = map[string]string{katav1.RoleLabel: ""}

	selector, labels := map[string]string{"name": MonitorName}, podLabels(MonitorComponent)
	maps.Copy(labels, selector)
	return s.daemonSet(MonitorName, monitorSCCName, selector, corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: pod})
}

// monitorService is headless: it is there only for a ServiceMonitor to select.
func (s Settings) monitorService() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: MonitorName, Labels: podLabels(MonitorComponent)},
		Spec: corev1.ServiceSpec{
			Type:      corev1.ServiceTypeClusterIP,
			ClusterIP: corev1.ClusterIPNone,
			Selector:  podLabels(MonitorComponent),
			Ports:     []corev1.ServicePort{{Name: "metrics", Protocol: corev1.ProtocolTCP, Port: monitorPort, TargetPort: intstr.FromInt32(monitorPort)}},
		},
	}
}

func monitorSCC() *securityv1.SecurityContextConstraints {
	scc := hostReaderSCC(monitorSCCName, "osc_monitor.process")
	scc.AllowPrivilegeEscalation, scc.AllowedCapabilities = new(true), []corev1.Capability{monitorCapability}
	return scc
}
