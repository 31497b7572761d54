package operands

import (
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/plan/facts"
)

const (
	// BootTestForAnnotation holds the host's boot and configuration that a boot test is for.
	BootTestForAnnotation = "kataconfiguration.openshift.io/tests"
	// BootTestClassAnnotation names the additional class that it is for, if any.
	BootTestClassAnnotation = "kataconfiguration.openshift.io/class"
	// BootTestPrefix starts the name of each boot test's pod.
	BootTestPrefix = "katagate-boot-test-"
)

// BootTestClassName names the second RuntimeClass. The first selects the role,
// so no pod of it can run before the role is given.
func BootTestClassName(class string) string { return class + katav1.BootTestSuffix }

// BootTest is a test that a node should have. Without a Class of the right handler, it can have none.
type BootTest struct {
	Node, HostBootID, For string
	Tests                 facts.Class
	// Class is the RuntimeClass for that class's boot tests.
	Class *nodev1.RuntimeClass
}

// BootTestChanges starts tests, and deletes all others among the pods.
func (s Options) BootTestChanges(tests []BootTest, ownPods []*corev1.Pod) (changes []managed.Change) {
	var missing []*corev1.Pod
	for _, test := range tests {
		if test.Class != nil && test.Class.Handler == test.Tests.Handler {
			missing = append(missing, s.bootTestPod(test))
		}
	}
	for _, pod := range ownPods {
		if i := slices.IndexFunc(missing, func(wanted *corev1.Pod) bool { return wanted.Name == pod.Name }); i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else if pod.Labels[managed.ComponentLabel] == BootTestComponent && pod.DeletionTimestamp.IsZero() {
			changes = append(changes, managed.Change{Verb: managed.Delete, Object: pod})
		}
	}
	for _, pod := range missing {
		changes = append(changes, managed.Change{Verb: managed.Create, Object: pod})
	}
	return changes
}

// bootTestPod succeeds if it sees a boot ID other than the host's.
func (s Options) bootTestPod(test BootTest) *corev1.Pod {
	var spec corev1.PodSpec
	managed.Convert(s.podSpec(ProbeName, container("boot-test", s.Image, "5m", "32Mi").WithCommand(nodeProgram).
		WithArgs("boot-id", "--proc=/proc", "--differs-from="+test.HostBootID)), &spec)
	spec.RuntimeClassName = new(test.Class.Name)
	spec.RestartPolicy = corev1.RestartPolicyNever
	spec.AutomountServiceAccountToken = new(false)
	// Pods fill a node as soon as it is uncordoned. The test lasts seconds, so it asks for no room and preempts no pod.
	spec.Containers[0].Resources = corev1.ResourceRequirements{}
	// Not nodeName: at the node's limit of pods, the scheduler holds the pod, where the kubelet would fail it.
	spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{test.Node}}},
		}}},
	}}
	annotations := map[string]string{BootTestForAnnotation: test.For}
	if s.OpenShift {
		annotations[requiredSCC] = "restricted-v2"
		spec.SecurityContext.RunAsUser, spec.SecurityContext.RunAsGroup = nil, nil // that SCC picks them
	}
	identity := test.Node + "/" + test.For + "/" + test.Tests.Label
	if !test.Tests.IsMain() {
		annotations[BootTestClassAnnotation] = test.Tests.Name
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:   s.Namespace,
			Name:        fmt.Sprintf("%s%.6x", BootTestPrefix, sha256.Sum256([]byte(identity))),
			Labels:      podLabels(BootTestComponent),
			Annotations: annotations,
		},
		Spec: spec,
	}
}
