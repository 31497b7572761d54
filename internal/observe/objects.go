// Package observe reads a cluster's objects, and turns them into facts for the
// deciders.
package observe

import (
	"errors"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/plan/facts"
)

// Objects are what a snapshot is made of. They may come from a cache, the API
// server or a file, and must not be modified.
type Objects struct {
	APIs facts.APIs
	// Namespace is the operator's.
	Namespace string

	KataConfigs    []*katav1.KataConfig
	KataNodes      []*katav1.KataNode
	Nodes          []*corev1.Node
	RuntimeClasses []*nodev1.RuntimeClass

	Pools           []*mcfgv1.MachineConfigPool
	MachineConfigs  []*mcfgv1.MachineConfig
	RuntimeConfigs  []*mcfgv1.ContainerRuntimeConfig
	KubeletConfigs  []*mcfgv1.KubeletConfig
	ClusterVersions []*configv1.ClusterVersion
	OSConfigs       []*mcfgv1.MachineOSConfig
	OSBuilds        []*mcfgv1.MachineOSBuild
	// DisruptionPolicy is nil if the cluster has none, or it was not read.
	DisruptionPolicy *operatorv1.MachineConfiguration
	// NodeConfig holds the worker latency profile. It is nil likewise.
	NodeConfig *configv1.Node
	// SavedVersions has the version of each MachineConfig that was saved without what goes into that.
	SavedVersions map[string]string
	// LosesCRD is set by a fresh read that finds the KataConfig's CRD being deleted.
	LosesCRD bool

	// Workloads are the objects of the kinds that package operands keeps.
	Workloads []managed.Object
	// OwnPods are the probes and the boot tests.
	OwnPods []*corev1.Pod
	// Namespaces holds the operator's own, and Events the failures to create or start pods in it.
	Namespaces []*corev1.Namespace
	Events     []*corev1.Event

	// ClassedPods are the unfinished pods that name any RuntimeClass, and Asked
	// says for what they are complete.
	ClassedPods []*corev1.Pod
	Asked       facts.PodQuery
	// Drains has an entry for each node whose pods were all asked about.
	Drains map[string]*facts.DrainImpact
	// HeldDrains has the answer on budgets. It counts only the pods that they hold, and must not be modified.
	HeldDrains map[string]*facts.DrainImpact
}

// NewScheme knows every kind that katagate reads or writes.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		katav1.AddToScheme, corev1.AddToScheme, appsv1.AddToScheme, nodev1.AddToScheme, admissionv1.AddToScheme, networkingv1.AddToScheme, policyv1.AddToScheme,
		mcfgv1.Install, configv1.Install, operatorv1.Install, securityv1.Install,
	)
	utilruntime.Must(kinds.AddToScheme(scheme))
	return scheme
}

// Discover finds out which of OpenShift's APIs the cluster serves.
func Discover(mapper meta.RESTMapper) (facts.APIs, error) {
	var errs error
	serves := func(kinds ...schema.GroupVersionKind) bool {
		return !slices.ContainsFunc(kinds, func(kind schema.GroupVersionKind) bool {
			served, err := Serves(mapper, kind)
			errs = errors.Join(errs, err)
			return !served
		})
	}
	ofMCO := mcfgv1.GroupVersion.WithKind
	apis := facts.APIs{
		MachineConfig: serves(ofMCO("MachineConfig"), ofMCO("MachineConfigPool"), ofMCO("ContainerRuntimeConfig"), configv1.GroupVersion.WithKind("ClusterVersion")),
		OpenShift:     serves(securityv1.GroupVersion.WithKind("SecurityContextConstraints")),
	}
	apis.KubeletConfig = apis.MachineConfig && serves(ofMCO("KubeletConfig"))
	apis.NodeConfig = apis.MachineConfig && serves(configv1.GroupVersion.WithKind("Node"))
	apis.Layering = apis.MachineConfig && serves(ofMCO("MachineOSConfig"), ofMCO("MachineOSBuild"))
	apis.DisruptionPolicy = apis.MachineConfig && serves(operatorv1.GroupVersion.WithKind("MachineConfiguration"))
	return apis, errs
}

// Serves reports whether the cluster serves a kind.
func Serves(mapper meta.RESTMapper, kind schema.GroupVersionKind) (bool, error) {
	_, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}

// Add files an object under its kind.
func (o *Objects) Add(object runtime.Object) {
	switch object := object.(type) {
	case *katav1.KataConfig:
		o.KataConfigs = append(o.KataConfigs, object)
	case *katav1.KataNode:
		o.KataNodes = append(o.KataNodes, object)
	case *corev1.Node:
		o.Nodes = append(o.Nodes, object)
	case *mcfgv1.MachineConfigPool:
		o.Pools = append(o.Pools, object)
	case *mcfgv1.MachineConfig:
		o.MachineConfigs = append(o.MachineConfigs, object)
	case *mcfgv1.ContainerRuntimeConfig:
		o.RuntimeConfigs = append(o.RuntimeConfigs, object)
	case *mcfgv1.KubeletConfig:
		o.KubeletConfigs = append(o.KubeletConfigs, object)
	case *mcfgv1.MachineOSConfig:
		o.OSConfigs = append(o.OSConfigs, object)
	case *mcfgv1.MachineOSBuild:
		o.OSBuilds = append(o.OSBuilds, object)
	case *operatorv1.MachineConfiguration:
		if object.Name == "cluster" { // the MCO reads no other
			o.DisruptionPolicy = object
		}
	case *configv1.Node:
		if object.Name == NodeConfigName {
			o.NodeConfig = object
		}
	case *configv1.ClusterVersion:
		o.ClusterVersions = append(o.ClusterVersions, object)
	case *corev1.Namespace:
		o.Namespaces = append(o.Namespaces, object)
	case *corev1.Event:
		o.Events = append(o.Events, object)
	case *corev1.Pod:
		if isOwnPod(object) && object.Namespace == o.Namespace {
			o.OwnPods = append(o.OwnPods, object)
		} else if object.Spec.RuntimeClassName != nil {
			o.ClassedPods = append(o.ClassedPods, object)
		}
	case *policyv1.PodDisruptionBudget: // see SetDrainImpact
	case *nodev1.RuntimeClass:
		o.RuntimeClasses = append(o.RuntimeClasses, object)
		o.Workloads = append(o.Workloads, object)
	case managed.Object:
		o.Workloads = append(o.Workloads, object)
	}
}
