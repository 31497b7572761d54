package operands

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Everything that the API server would default is spelled out in this package,
// so that a live object equals ours exactly when nobody has edited it.

// nobody is the image's user.
const nobody = 65532

var tolerateEverything = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}

func (s Settings) podSpec(serviceAccount string, container corev1.Container) corev1.PodSpec {
	container.ImagePullPolicy = corev1.PullIfNotPresent
	container.TerminationMessagePath = corev1.TerminationMessagePathDefault
	container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	container.SecurityContext = &corev1.SecurityContext{
		Privileged:               new(false),
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	spec := corev1.PodSpec{
		ServiceAccountName:            serviceAccount,
		DeprecatedServiceAccount:      serviceAccount,
		Containers:                    []corev1.Container{container},
		Tolerations:                   tolerateEverything,
		RestartPolicy:                 corev1.RestartPolicyAlways,
		DNSPolicy:                     corev1.DNSClusterFirst,
		SchedulerName:                 corev1.DefaultSchedulerName,
		TerminationGracePeriodSeconds: new(int64(10)),
		EnableServiceLinks:            new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			RunAsUser:      new(int64(nobody)),
			RunAsGroup:     new(int64(nobody)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	for _, name := range s.PullSecrets {
		spec.ImagePullSecrets = append(spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	return spec
}

// mountHost gives the pod's container a folder of the host, read-only.
func mountHost(spec *corev1.PodSpec, name, folder, at string, kind corev1.HostPathType) {
	spec.Volumes = append(spec.Volumes, corev1.Volume{
		Name:         name,
		VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: folder, Type: &kind}},
	})
	container := &spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: true})
}

// daemonSet pins its pods to an SCC, and so to the SELinux type that it sets.
func (s Settings) daemonSet(name, scc string, selector map[string]string, template corev1.PodTemplateSpec) *appsv1.DaemonSet {
	if s.OpenShift {
		template.Annotations = map[string]string{requiredSCC: scc}
	}
	return &appsv1.DaemonSet{
		ObjectMeta: ourMeta(s.Namespace, name),
		Spec: appsv1.DaemonSetSpec{
			Selector:             &metav1.LabelSelector{MatchLabels: selector},
			Template:             template,
			RevisionHistoryLimit: new(int32(3)),
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type: appsv1.RollingUpdateDaemonSetStrategyType,
				// Restarting these pods harms nothing, and a few dead nodes must not hold an update.
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("33%")), MaxSurge: new(intstr.FromInt(0))},
			},
		},
	}
}

func fieldEnv(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}}}
}
