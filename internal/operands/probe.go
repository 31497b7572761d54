package operands

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	coreapply "k8s.io/client-go/applyconfigurations/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/probe"
	"github.com/katagate/katagate/internal/probe/distribution"
)

// ProbeName names the probe's DaemonSet, ServiceAccount and admission policy.
const ProbeName = "katagate-probe"

// probePriorityClass gets the probe onto a full node, which could otherwise never be proven.
const probePriorityClass = "system-node-critical"

// hostRoot is where the probe finds the host's folders.
const hostRoot = "/host"

// nodeProgram is where the image has the probe and the boot test.
const nodeProgram = "/katagate-node"

// ProbeDaemonSetName names the DaemonSet for a distribution's nodes.
func ProbeDaemonSetName(name distribution.Name) string {
	if name == distribution.Ordinary {
		return ProbeName
	}
	return ProbeName + "-" + string(name)
}

// probeDaemonSet is for one distribution: a pod does not start on a host that
// lacks one of its folders.
func (s Options) probeDaemonSet(want Workloads, name distribution.Name) workload {
	spec := want.Spec
	pod := s.podSpec(ProbeName, s.probeContainer(spec)).
		WithNodeSelector(map[string]string{katav1.SelectedLabel: ""}).WithNodeSelector(spec.Probe.NodeSelector)
	mountProbeFolders(pod, name)
	if s.OpenShift { // other platforms may keep this class for kube-system, by a quota
		pod.WithPriorityClassName(probePriorityClass)
	}
	handlers := sets.New[string]()
	for _, class := range want.Classes {
		handlers.Insert(class.Handler)
	}
	if len(handlers) > 0 {
		pod.Containers[0].WithArgs("--additional-handlers=" + strings.Join(sets.List(handlers), ","))
		// The adaptor may come after the probe. Only root can connect to its socket.
		mount(pod, hostFolder("host-run-peerpod", probe.AdaptorFolder, corev1.HostPathDirectoryOrCreate), hostRoot+probe.AdaptorFolder)
	}
	if len(spec.Probe.Tolerations) > 0 {
		pod.Tolerations = tolerations(spec.Probe.Tolerations)
	}
	if spec.Probe.ReadAsRootGroup {
		pod.SecurityContext.WithSupplementalGroups(0)
	}

	selector := podLabels(ProbeComponent)
	if name == distribution.Ordinary {
		unlabelled := coreapply.NodeSelectorRequirement().WithKey(katav1.DistributionLabel).WithOperator(corev1.NodeSelectorOpDoesNotExist)
		pod.WithAffinity(coreapply.Affinity().WithNodeAffinity(coreapply.NodeAffinity().WithRequiredDuringSchedulingIgnoredDuringExecution(
			coreapply.NodeSelector().WithNodeSelectorTerms(coreapply.NodeSelectorTerm().WithMatchExpressions(unlabelled)))))
	} else {
		selector[katav1.DistributionLabel], pod.NodeSelector[katav1.DistributionLabel] = string(name), string(name)
		pod.Containers[0].WithArgs("--distribution=" + string(name))
	}
	return s.daemonSet(ProbeDaemonSetName(name), probeSELinuxType, ProbeComponent, selector, pod)
}

func (s Options) probeContainer(spec katav1.KataConfigSpec) *coreapply.ContainerApplyConfiguration {
	probe := container("probe", s.Image, "5m", "32Mi").WithCommand(nodeProgram).
		WithArgs("probe", "--node=$(NODE_NAME)", "--host-root="+hostRoot, "--proc=/proc", "--sys=/sys",
			"--handler="+spec.RuntimeClass.Handler, "--health-address=[$(POD_IP)]:8081").
		WithEnv(fieldEnv("NODE_NAME", "spec.nodeName"), fieldEnv("POD_IP", "status.podIP"),
			// There is one on every node, and Go would size itself for all the node's cores.
			coreapply.EnvVar().WithName("GOGC").WithValue("25"), coreapply.EnvVar().WithName("GOMAXPROCS").WithValue("1")).
		WithReadinessProbe(httpProbe("/readyz", 5)).WithLivenessProbe(httpProbe("/healthz", 30))
	probe.Resources.WithLimits(corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")})
	if asked := spec.Probe.Resources; asked != (katav1.Resources{}) {
		probe.Resources = coreapply.ResourceRequirements()
		managed.Convert(corev1.ResourceRequirements{Requests: asked.Requests.ResourceList(), Limits: asked.Limits.ResourceList()}, probe.Resources)
	}
	return probe
}

// mountProbeFolders chooses for each folder, as Kubernetes lets no mount both
// follow the host's later mounts and make the mounts below it read-only.
func mountProbeFolders(pod *coreapply.PodSpecApplyConfiguration, name distribution.Name) {
	volumeName := func(folder string) string { return "host" + strings.ReplaceAll(folder, "/", "-") }
	for _, folder := range distribution.Folders(name) {
		mounted := mount(pod, hostFolder(volumeName(folder), folder, corev1.HostPathDirectory), hostRoot+folder)
		if folder == "/dev" {
			mounted.WithRecursiveReadOnly(corev1.RecursiveReadOnlyIfPossible)
		} else {
			mounted.WithMountPropagation(corev1.MountPropagationHostToContainer)
		}
	}
	// containerd 1.7 ignores recursiveReadOnly, so what anybody may write to is
	// covered up as well. A projection of nothing is empty, and nobody can write to it.
	for _, folder := range writableByAll(name) {
		mount(pod, coreapply.Volume().WithName(volumeName(folder)).WithProjected(coreapply.ProjectedVolumeSource().WithDefaultMode(0o444)), hostRoot+folder)
	}
}

// writableByAll lists the mounts of mode 1777 below /dev. Each must exist: no
// runtime can create a mount point inside a read-only mount.
func writableByAll(name distribution.Name) []string {
	if name == distribution.Talos {
		return []string{"/dev/shm"}
	}
	return probe.CoveredFolders
}

func fieldEnv(name, path string) *coreapply.EnvVarApplyConfiguration {
	return coreapply.EnvVar().WithName(name).WithValueFrom(coreapply.EnvVarSource().WithFieldRef(coreapply.ObjectFieldSelector().WithFieldPath(path)))
}

func httpProbe(path string, period int32) *coreapply.ProbeApplyConfiguration {
	return coreapply.Probe().WithHTTPGet(coreapply.HTTPGetAction().WithPath(path).WithPort(intstr.FromInt(8081))).
		WithPeriodSeconds(period).WithTimeoutSeconds(3)
}
