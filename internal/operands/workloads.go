package operands

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Verb is what a Change does.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	Update Verb = "update"
	Delete Verb = "delete"
)

// Change is one write.
type Change struct {
	Verb   Verb
	Object Object
}

// workload is an object that we keep if it is wanted.
type workload struct {
	Object
	wanted bool
}

// workloads are in the order of creation, and go in reverse: the probe never
// runs without its policy, and the RuntimeClass is the last to go.
func (s Settings) workloads(spec katav1.KataConfigSpec, ownClass bool) []workload {
	monitorImage := cmp.Or(s.MonitorImage, spec.KataMonitorImage)
	var all []workload
	if ownClass {
		all = append(all, workload{runtimeClass(spec.RuntimeClass.Name, katav1.RoleLabel, spec.RuntimeClass), true})
	}
	all = append(all,
		workload{runtimeClass(bootTestClassName(spec.RuntimeClass), katav1.SelectedLabel, spec.RuntimeClass), spec.Probe.BootSandbox},
		workload{s.probePolicy(), true},
		workload{probePolicyBinding(), true},
	)
	if s.OpenShift {
		all = append(all, workload{probeSCC(), true}, workload{monitorSCC(), monitorImage != ""})
	}
	return append(all,
		workload{s.probeDaemonSet(spec), true},
		workload{s.monitorDaemonSet(monitorImage), monitorImage != ""},
		workload{s.monitorService(), monitorImage != ""},
	)
}

// WorkloadChanges lists the writes that bring the live objects in line with the
// plan. ownClass is false when another tool owns the RuntimeClass.
func (s Settings) WorkloadChanges(planned plan.Workloads, ownClass bool, live []Object) []Change {
	var changes []Change
	for _, want := range s.workloads(planned.Spec, ownClass) {
		i := slices.IndexFunc(live, func(object Object) bool {
			return object.GetName() == want.GetName() && reflect.TypeOf(object) == reflect.TypeOf(want.Object)
		})
		switch {
		case i < 0:
			if want.wanted && (planned.Action == plan.KeepWorkloads || planned.Action == plan.CreateMissingWorkloads) {
				changes = append(changes, Change{Create, want.Object})
			}
		case !live[i].GetDeletionTimestamp().IsZero():
		case planned.Action == plan.RemoveWorkloads:
			changes = slices.Insert(changes, 0, Change{Delete, live[i]})
		default:
			changes = append(changes, repair(want, live[i], planned.Action == plan.KeepWorkloads)...)
		}
	}
	return changes
}

func repair(want workload, live Object, keep bool) []Change {
	repaired := live.DeepCopyObject().(Object)
	repaired.SetOwnerReferences(slices.DeleteFunc(repaired.GetOwnerReferences(), isKataConfig))
	if want.wanted {
		repaired.SetLabels(union(repaired.GetLabels(), want.GetLabels()))
	}
	switch {
	case !keep:
	case want.wanted && !overwrite(repaired, want.Object):
		return []Change{{Delete, live}, {Create, want.Object}}
	case !want.wanted && IsOurs(live): // the old operator's monitor runs on until the KataConfig goes
		return []Change{{Delete, live}}
	}
	// The exact comparison is only a shortcut: it is much the faster.
	if reflect.DeepEqual(repaired, live) || equality.Semantic.DeepEqual(repaired, live) {
		return nil
	}
	return []Change{{Update, repaired}}
}

// overwrite copies the fields that we own. It reports false if an immutable one
// differs, so that the object must be replaced.
func overwrite(live, want Object) bool {
	switch live := live.(type) {
	case *nodev1.RuntimeClass:
		want := want.(*nodev1.RuntimeClass)
		live.Overhead, live.Scheduling = want.Overhead, want.Scheduling
		return live.Handler == want.Handler
	case *appsv1.DaemonSet:
		want := want.(*appsv1.DaemonSet)
		// "oc rollout restart" works through an annotation, so others' stay.
		annotations := union(live.Spec.Template.Annotations, want.Spec.Template.Annotations)
		sameSelector := equality.Semantic.DeepEqual(live.Spec.Selector, want.Spec.Selector)
		live.Spec = want.Spec
		live.Spec.Template.Annotations = annotations
		return sameSelector
	case *corev1.Service:
		// The rest of the spec is the API server's, and differs from cluster to cluster.
		want := want.(*corev1.Service)
		live.Spec.Selector, live.Spec.Ports = want.Spec.Selector, want.Spec.Ports
		return live.Spec.ClusterIP == want.Spec.ClusterIP
	case *admissionv1.ValidatingAdmissionPolicy:
		live.Spec = want.(*admissionv1.ValidatingAdmissionPolicy).Spec
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		live.Spec = want.(*admissionv1.ValidatingAdmissionPolicyBinding).Spec
	case *securityv1.SecurityContextConstraints:
		// An SCC has no spec, and only newer clusters default userNamespaceLevel.
		scc := *want.(*securityv1.SecurityContextConstraints)
		scc.TypeMeta, scc.ObjectMeta, scc.UserNamespaceLevel = live.TypeMeta, live.ObjectMeta, live.UserNamespaceLevel
		*live = scc
	}
	return true
}

// union is a with b on top.
func union(a, b map[string]string) map[string]string {
	all := make(map[string]string, len(a)+len(b))
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}
