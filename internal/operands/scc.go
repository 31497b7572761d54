package operands

import (
	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
)

// hostReaderSCC admits an unprivileged pod with host folders and one SELinux type.
//
// Admission picks among all SCCs that a pod's creator may use, and cluster
// operators may use any. So it has no priority, names no user, and allows no
// Secret, ConfigMap or emptyDir volume, which theirs have.
func hostReaderSCC(name, seLinuxType string) *securityv1.SecurityContextConstraints {
	return &securityv1.SecurityContextConstraints{
		ObjectMeta:               ourMeta("", name),
		AllowHostDirVolumePlugin: true,
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   true,
		RequiredDropCapabilities: []corev1.Capability{"ALL"},
		Volumes:                  []securityv1.FSType{securityv1.FSTypeHostPath, securityv1.FSProjected},
		SeccompProfiles:          []string{"runtime/default"},
		RunAsUser:                securityv1.RunAsUserStrategyOptions{Type: securityv1.RunAsUserStrategyMustRunAsNonRoot},
		SELinuxContext: securityv1.SELinuxContextStrategyOptions{
			Type:           securityv1.SELinuxStrategyMustRunAs,
			SELinuxOptions: &corev1.SELinuxOptions{Type: seLinuxType},
		},
		FSGroup:            securityv1.FSGroupStrategyOptions{Type: securityv1.FSGroupStrategyRunAsAny},
		SupplementalGroups: securityv1.SupplementalGroupsStrategyOptions{Type: securityv1.SupplementalGroupsStrategyRunAsAny},
	}
}

// probeSCC needs spc_t, as an ordinary container may not read /etc/crio.
func probeSCC() *securityv1.SecurityContextConstraints { return hostReaderSCC(ProbeName, "spc_t") }
