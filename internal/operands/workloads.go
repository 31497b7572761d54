package operands

import (
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/probe/distribution"
)

// Workloads says what to do about the probe, the RuntimeClass and kata-monitor.
type Workloads struct {
	Action WorkloadAction
	// Spec has defaults in place of any part that is invalid.
	Spec katav1.KataConfigSpec
	// OwnClass is false when another tool owns the RuntimeClass.
	OwnClass bool
	// OwnPool is true when the installer keeps the pool kata-oc.
	OwnPool bool
	// Classes are the additional ones, and those that are leaving. InUse names the
	// leaving ones that pods, or labels on nodes, still hold.
	Classes []intent.Class
	InUse   []string
	// Distributions get a probe DaemonSet each, which stays until all are removed.
	Distributions []distribution.Name
}

// WorkloadAction is how far the operator goes to keep its workloads.
type WorkloadAction int

// The actions on workloads.
const (
	LeaveWorkloads WorkloadAction = iota
	CreateMissingWorkloads
	KeepWorkloads
	RemoveWorkloads
	// RemoveAllButClass is for a deletion that leaves Kata on the nodes.
	RemoveAllButClass
)

// IsWorkloadKind reports whether WorkloadChanges keeps objects of this kind,
// and so needs their managed fields.
func IsWorkloadKind(object metav1.Object) bool {
	switch object.(type) {
	case *nodev1.RuntimeClass, *appsv1.DaemonSet, *corev1.Service, *networkingv1.NetworkPolicy,
		*admissionv1.ValidatingAdmissionPolicy, *admissionv1.ValidatingAdmissionPolicyBinding:
		return true
	}
	return false
}

// workloads are in the order of creation, and go in reverse: the probe never
// runs without its policy, and the RuntimeClass is the last to go.
func (s Options) workloads(want Workloads, live []managed.Object) []workload {
	monitorImage := s.monitorImage(want)
	all := runtimeClasses(want, live)
	// add builds what is not wanted only if there is something of that name to look after.
	add := func(name string, wanted bool, build func() workload) {
		if wanted || slices.ContainsFunc(live, func(object managed.Object) bool { return object.GetName() == name }) {
			w := build()
			w.wanted = wanted
			all = append(all, w)
		}
	}
	all = append(all, s.probePolicy(), probePolicyBinding())
	all = append(all, s.probeDaemonSet(want, distribution.Ordinary))
	for _, name := range distribution.All() {
		if slices.Contains(want.Distributions, name) || find(live, reflect.TypeFor[appsv1.DaemonSet](), ProbeDaemonSetName(name)) != nil {
			all = append(all, s.probeDaemonSet(want, name))
		}
	}
	add(MonitorName, monitorImage != "", func() workload { return s.monitorDaemonSet(monitorImage) })
	add(MonitorName, monitorImage != "", s.monitorService)
	add(MonitorPolicyName, monitorImage != "", s.monitorPolicy)
	add(PoolPolicyName, want.OwnPool, s.poolPolicy)
	add(PoolPolicyName, want.OwnPool, poolPolicyBinding)
	return all
}

// runtimeClasses has one for each class's pods, and one for its boot tests.
func runtimeClasses(want Workloads, live []managed.Object) []workload {
	all := want.runtimeClassesOf(want.mainClass(), katav1.RoleLabel)
	for _, class := range want.Classes {
		// An invalid spec brings no new class.
		if want.Action != CreateMissingWorkloads || find(live, reflect.TypeFor[nodev1.RuntimeClass](), class.Name) != nil {
			all = append(all, want.runtimeClassesOf(class, katav1.ClassLabel(class.Name))...)
		}
	}
	for _, object := range live {
		class, isClass := object.(*nodev1.RuntimeClass)
		if !isClass || slices.ContainsFunc(all, func(w workload) bool { return w.name == class.Name }) {
			continue
		}
		// A KataConfig that was deleted with Keep may have had another name for its main class.
		isPredecessors := want.Action == RemoveWorkloads && IsClassFor(class, katav1.RoleLabel)
		if isBootTestClass(class) || isPredecessors {
			w := bootTestClass(class.Name, class.Handler) // only its name counts, as it is never applied
			w.wanted = false
			all = append(all, w)
		}
	}
	return all
}

func (want Workloads) mainClass() intent.Class {
	spec := want.Spec.RuntimeClass
	main := intent.Class{AdditionalClass: katav1.AdditionalClass{
		Name: spec.Name, Handler: spec.Handler, Overhead: spec.Overhead.ResourceList(), Tolerations: spec.Tolerations,
	}}
	if !want.OwnClass {
		main.Owner = "another tool"
	}
	return main
}

func (want Workloads) runtimeClassesOf(class intent.Class, label string) (all []workload) {
	isHeld := slices.Contains(want.InUse, class.Name)
	if class.Owner == "" && !isHeld {
		w := runtimeClass(class.Name, label, class.AdditionalClass)
		w.wanted, w.outlives = !class.Leaving, true
		all = append(all, w)
	}
	if ptr.Deref(class.BootSandbox, want.Spec.Probe.BootsSandbox()) && (!class.Leaving || isHeld) {
		all = append(all, bootTestClass(BootTestClassName(class.Name), class.Handler))
	}
	return all
}

func find(objects []managed.Object, kind reflect.Type, name string) managed.Object {
	for _, object := range objects {
		if object.GetName() == name && reflect.TypeOf(object).Elem() == kind {
			return object
		}
	}
	return nil
}

// WorkloadChanges lists the applies, patches and deletions, in order, that bring
// the live objects in line.
func (s Options) WorkloadChanges(want Workloads, live []managed.Object) []managed.Change {
	if freed := freeClasses(want.Action, live); len(freed) > 0 {
		return freed // the rest follows, on their new versions
	}
	var changes []managed.Change
	for _, w := range s.workloads(want, live) {
		switch found := find(live, w.kind, w.name); {
		case found == nil:
			if w.wanted && (want.Action == KeepWorkloads || want.Action == CreateMissingWorkloads) {
				changes = append(changes, w.apply())
			}
		case !found.GetDeletionTimestamp().IsZero():
		case want.Action == RemoveWorkloads, want.Action == RemoveAllButClass && !w.outlives:
			changes = slices.Insert(changes, 0, managed.Change{Verb: managed.Delete, Object: found})
		case want.Action == KeepWorkloads && w.wanted, want.Action == CreateMissingWorkloads && w.needsNoSpec:
			changes = append(changes, s.repair(w, found)...)
		case want.Action == KeepWorkloads && managed.IsOurs(found): // the old operator's monitor runs on until the KataConfig goes
			changes = append(changes, managed.Change{Verb: managed.Delete, Object: found})
		case hasKataConfigOwner(found) || (w.wanted && !managed.IsOurs(found)):
			changes = append(changes, w.adopt(found))
		}
	}
	return append(changes, s.retireSCCs(want, live)...)
}

func (s Options) repair(w workload, live managed.Object) []managed.Change {
	entries, reclaimed := w.reclaim(live.GetManagedFields())
	needsPatch := reclaimed || hasKataConfigOwner(live)
	if !needsPatch && s.isIntact(w, live) {
		return nil
	}
	apply := w.apply()
	switch {
	case !canBecome(live, apply.Object):
		return []managed.Change{{Verb: managed.Delete, Object: live}, apply}
	case needsPatch:
		patch := w.adopt(live)
		patch.Object.SetManagedFields(entries)
		delete(patch.Object.GetAnnotations(), DigestAnnotation) // so that the apply follows, even after a crash
		return []managed.Change{patch, apply}
	}
	return []managed.Change{apply}
}

// canBecome reports whether the fields that cannot be changed are right.
func canBecome(live, want managed.Object) bool {
	switch live := live.(type) {
	case *nodev1.RuntimeClass:
		return live.Handler == want.(*nodev1.RuntimeClass).Handler
	case *appsv1.DaemonSet:
		return equality.Semantic.DeepEqual(live.Spec.Selector, want.(*appsv1.DaemonSet).Spec.Selector)
	case *corev1.Service:
		return live.Spec.ClusterIP == want.(*corev1.Service).Spec.ClusterIP
	}
	return true
}

func hasKataConfigOwner(object managed.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), managed.IsKataConfig)
}

// adopt drops the old operator's owner reference. Our mark goes on in the same
// write: with neither, a RuntimeClass would pass for another tool's.
func (w workload) adopt(live managed.Object) managed.Change {
	patched := live.DeepCopyObject().(managed.Object)
	patched.SetOwnerReferences(slices.DeleteFunc(patched.GetOwnerReferences(), managed.IsKataConfig))
	if w.wanted {
		patched.SetLabels(labels.Merge(live.GetLabels(), map[string]string{managed.ManagedByLabel: managed.Manager}))
	}
	return managed.Change{Verb: managed.Patch, Object: patched, From: live}
}
