package observe

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/facts"
)

// pageSize bounds how many untrimmed objects are in memory at once.
const pageSize = 100

// Source is one kind that a snapshot is read from.
type Source struct {
	// Object and List are empty values of the kind.
	Object client.Object
	List   client.ObjectList
	// Namespace, Labels and Fields narrow what is read. Each may be unset.
	Namespace string
	Labels    labels.Selector
	Fields    fields.Selector
	// Filter narrows further, where the API server cannot.
	Filter func(runtime.Object) bool
	// PerNode is true if each object concerns one node at most.
	PerNode bool
	// CacheIsEnough is true if no harmful step can come of reading the kind late.
	CacheIsEnough bool
	// StopsReboots is true for a kind through which an admin can hold the rollout.
	StopsReboots bool
	// MayLag lets the API server answer from its cache. Untrimmed leaves the objects whole.
	MayLag, Untrimmed bool
	// PageSize stands in for the usual one, if it is set.
	PageSize int64
}

// Sources lists what there is to read, or to watch, on a cluster.
func Sources(apis facts.APIs, namespace string) []Source {
	sources := []Source{
		{Object: &corev1.Node{}, List: &corev1.NodeList{}, PerNode: true},
		{Object: &katav1.KataNode{}, List: &katav1.KataNodeList{}, PerNode: true},
		{Object: &nodev1.RuntimeClass{}, List: &nodev1.RuntimeClassList{}},
		{Object: &appsv1.DaemonSet{}, List: &appsv1.DaemonSetList{}, Namespace: namespace},
		{Object: &corev1.Service{}, List: &corev1.ServiceList{}, Namespace: namespace, Fields: named(operands.MonitorName)},
		{Object: &networkingv1.NetworkPolicy{}, List: &networkingv1.NetworkPolicyList{}, Namespace: namespace, Fields: named(operands.MonitorPolicyName)},
		{Object: &admissionv1.ValidatingAdmissionPolicy{}, List: &admissionv1.ValidatingAdmissionPolicyList{}, Fields: named(operands.ProbeName)},
		{Object: &admissionv1.ValidatingAdmissionPolicyBinding{}, List: &admissionv1.ValidatingAdmissionPolicyBindingList{}, Fields: named(operands.ProbeName)},
		{
			Object: &corev1.Pod{}, List: &corev1.PodList{}, Namespace: namespace, CacheIsEnough: true, PerNode: true,
			Labels: labels.SelectorFromSet(labels.Set{managed.ManagedByLabel: managed.Manager}),
			Filter: func(pod runtime.Object) bool { return isOwnPod(pod.(*corev1.Pod)) },
		},
		{
			Object: &corev1.Event{}, List: &corev1.EventList{}, Namespace: namespace, CacheIsEnough: true,
			Fields: fields.SelectorFromSet(fields.Set{"reason": failedCreate}),
		},
		{
			Object: &corev1.Event{}, List: &corev1.EventList{}, Namespace: namespace, CacheIsEnough: true, PerNode: true,
			Fields: fields.SelectorFromSet(fields.Set{"reason": failedSandbox}),
			Filter: func(event runtime.Object) bool {
				return strings.HasPrefix(event.(*corev1.Event).InvolvedObject.Name, operands.BootTestPrefix)
			},
		},
	}
	if apis.OpenShift {
		sources = append(sources,
			Source{Object: &securityv1.SecurityContextConstraints{}, List: &securityv1.SecurityContextConstraintsList{}},
			Source{Object: &corev1.Namespace{}, List: &corev1.NamespaceList{}, Fields: named(namespace), CacheIsEnough: true},
		)
	}
	if apis.MachineConfig {
		sources = append(sources,
			Source{
				Object: &admissionv1.ValidatingAdmissionPolicy{}, List: &admissionv1.ValidatingAdmissionPolicyList{},
				Fields: named(operands.PoolPolicyName), CacheIsEnough: true,
			},
			Source{
				Object: &admissionv1.ValidatingAdmissionPolicyBinding{}, List: &admissionv1.ValidatingAdmissionPolicyBindingList{},
				Fields: named(operands.PoolPolicyName), CacheIsEnough: true,
			},
			// Rendered configs are many, large and never change. Ours are read by name.
			Source{Object: &mcfgv1.MachineConfig{}, List: &mcfgv1.MachineConfigList{}, CacheIsEnough: true},
			Source{Object: &mcfgv1.ContainerRuntimeConfig{}, List: &mcfgv1.ContainerRuntimeConfigList{}, Fields: named(katav1.ContainerRuntimeConfigName)},
			Source{Object: &configv1.ClusterVersion{}, List: &configv1.ClusterVersionList{}, StopsReboots: true},
			Source{Object: &mcfgv1.MachineConfigPool{}, List: &mcfgv1.MachineConfigPoolList{}, StopsReboots: true},
		)
	}
	if apis.KubeletConfig {
		sources = append(sources, Source{Object: &mcfgv1.KubeletConfig{}, List: &mcfgv1.KubeletConfigList{}, StopsReboots: true})
	}
	if apis.NodeConfig {
		sources = append(sources, Source{Object: &configv1.Node{}, List: &configv1.NodeList{}, StopsReboots: true})
	}
	if apis.DisruptionPolicy {
		sources = append(sources, Source{Object: &operatorv1.MachineConfiguration{}, List: &operatorv1.MachineConfigurationList{}})
	}
	if apis.Layering {
		sources = append(sources,
			Source{Object: &mcfgv1.MachineOSConfig{}, List: &mcfgv1.MachineOSConfigList{}, StopsReboots: true},
			Source{Object: &mcfgv1.MachineOSBuild{}, List: &mcfgv1.MachineOSBuildList{}, StopsReboots: true},
		)
	}
	return append(sources, Source{Object: &katav1.KataConfig{}, List: &katav1.KataConfigList{}, StopsReboots: true})
}

func named(name string) fields.Selector {
	return fields.OneTermEqualSelector(metav1.ObjectNameField, name)
}

// eachNamed gives a source for each name, as a selector cannot list several.
func eachNamed(list client.ObjectList, names iter.Seq[string]) []Source {
	var sources []Source
	for name := range names {
		sources = append(sources, Source{List: list, Fields: named(name)})
	}
	return sources
}

func unfinished() fields.Selector {
	return fields.AndSelectors(
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)),
		fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)),
	)
}

func unfinishedOn(node string) fields.Selector {
	return fields.AndSelectors(unfinished(), fields.OneTermEqualSelector("spec.nodeName", node))
}

// fromServerCache has a list answered from the API server's cache, which has an index of
// pods by node. Without it, a server on an older etcd reads every pod to find one node's.
func fromServerCache() *client.ListOptions {
	return &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}

func (s Source) listOptions() *client.ListOptions {
	options := &client.ListOptions{Namespace: s.Namespace, LabelSelector: s.Labels, FieldSelector: s.Fields}
	if s.MayLag {
		fromServerCache().ApplyToList(options)
	}
	return options
}

// keep reports whether the object is of interest, and trims it if so.
func (s Source) keep(object runtime.Object) bool {
	if s.Filter != nil && !s.Filter(object) {
		return false
	}
	if !s.Untrimmed {
		Trim(object)
	}
	return true
}

// hasLostItsCRD lets the operator go on without KataNodes. Their CRD goes first when both
// are deleted, and the KataConfig must still be let go.
func (s Source) hasLostItsCRD(err error) bool {
	_, isKataNodes := s.List.(*katav1.KataNodeList)
	return isKataNodes && (apierrors.IsNotFound(err) || meta.IsNoMatchError(err))
}

// readPage returns one page, and the objects in it that are kept.
func (s Source) readPage(ctx context.Context, reader client.Reader, from string) (client.ObjectList, []runtime.Object, error) {
	page := s.List.DeepCopyObject().(client.ObjectList)
	err := reader.List(ctx, page, s.listOptions(), client.Limit(cmp.Or(s.PageSize, pageSize)), client.Continue(from))
	if err != nil && !s.hasLostItsCRD(err) {
		return nil, nil, fmt.Errorf("listing %T: %w", page, err)
	}
	objects, err := meta.ExtractListWithAlloc(page)
	return page, slices.DeleteFunc(objects, func(object runtime.Object) bool { return !s.keep(object) }), err
}

func (s Source) readPages(ctx context.Context, reader client.Reader, add func(runtime.Object)) error {
	for from := ""; ; {
		page, kept, err := s.readPage(ctx, reader, from)
		if err != nil {
			return err
		}
		for _, object := range kept {
			add(object)
		}
		if from = page.GetContinue(); from == "" {
			return nil
		}
	}
}
