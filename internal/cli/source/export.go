package source

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/observe"
)

// versionAnnotation is on a MachineConfig that was saved without its kernel arguments, and on a MachineOSConfig
// without its Containerfile. Those go into the version, so a plan would take the object for the fix of a halted update.
const versionAnnotation = "kataconfiguration.openshift.io/saved-version"

// withheld tells the reader of an archive what Export and Gather leave out.
var withheld = []string{
	"Secrets and ConfigMaps, which are never read",
	"the files, units, users and kernel arguments of MachineConfigs",
	"the Containerfiles of layered images",
	"the commands, environment, labels and annotations of others' pods",
	"environment values that are not katagate's own settings",
	"the logs of probes on nodes that are proven or wait for their turn",
}

// Export renders the objects as YAML documents, without what may be
// confidential, and counts them by kind.
func (c *Cluster) Export() ([]byte, map[string]int, error) {
	objects := slices.Concat(
		asObjects(c.KataConfigs), asObjects(c.KataNodes), asObjects(c.Nodes), asObjects(c.Pools), asObjects(c.MachineConfigs),
		asObjects(c.RuntimeConfigs), asObjects(c.KubeletConfigs), asObjects(c.ClusterVersions), asObjects(c.Workloads), asObjects(c.OwnPods),
		asObjects(c.ClassedPods), asObjects(c.Namespaces), asObjects(c.Events),
	)
	if c.Operator != nil {
		objects = append(objects, c.Operator)
	}
	if c.DisruptionPolicy != nil {
		objects = append(objects, c.DisruptionPolicy)
	}
	if c.NodeConfig != nil {
		objects = append(objects, c.NodeConfig)
	}
	if layering := c.OwnOSConfig(); layering != nil {
		objects = append(objects, layering)
	}
	var out bytes.Buffer
	// Not Kubernetes' own encoder, which fails on a control code in a node's text.
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	counts, versions := map[string]int{}, c.RememberedVersions()
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, scheme)
		if err != nil {
			return nil, nil, err
		}
		object = object.DeepCopyObject().(client.Object)
		object.GetObjectKind().SetGroupVersionKind(kind)
		redact(object, versions)
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if stored := c.Stored[object.GetName()]; stored != nil && kind == stored.GroupVersionKind() {
			fields = stored.Object
		}
		if err == nil {
			err = encoder.Encode(fields)
		}
		if err != nil {
			return nil, nil, err
		}
		counts[kindName(kind)]++
	}
	return out.Bytes(), counts, nil
}

// kindName tells OpenShift's Node, which configures all nodes, from a node.
func kindName(kind schema.GroupVersionKind) string {
	name := strings.TrimSuffix(kind.Kind, "List")
	if name == "Node" && kind.Group != "" {
		return name + "." + kind.Group
	}
	return name
}

func asObjects[T any](typed []T) []client.Object {
	objects := make([]client.Object, len(typed))
	for i, object := range typed {
		objects[i] = any(object).(client.Object)
	}
	// Reads finish in any order, and two archives should be easy to compare.
	slices.SortFunc(objects, func(a, b client.Object) int { return strings.Compare(sortKey(a), sortKey(b)) })
	return objects
}

func sortKey(object client.Object) string {
	return fmt.Sprintf("%T %s", object, client.ObjectKeyFromObject(object))
}

func redact(object client.Object, versions map[string]string) {
	observe.Trim(object)
	object.SetManagedFields(nil)
	// That annotation is a second copy of the whole object. A plan needs the KataConfig's.
	if _, isConfig := object.(*katav1.KataConfig); !isConfig {
		delete(object.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	switch object := object.(type) {
	case *mcfgv1.MachineConfig:
		dropToolsAnnotations(object)
		// Trim has emptied the others, which hold the cluster's pull secret. An adopted one is intact whatever it holds.
		if observe.IsExtensionConfig(object) && (!observe.ReadExtensionConfig(object).Intact || !mcobjects.HoldsOnlyExtension(object.Spec)) {
			object.Spec.Config.Raw = nil
		}
		if object.Name == katav1.SettingsConfigName && !observe.ReadSettingsConfig(object).Intact {
			object.Spec.Config.Raw = nil
		}
		if mco.IsRenderedFor(object.Name, katav1.PoolName) { // even a digest can give a short secret away
			object.Spec.Config.Raw = observe.KeepOurFiles(object.Spec.Config.Raw, nil)
		}
		if version := versions[object.Name]; version != "" && len(object.Spec.KernelArguments) > 0 {
			metav1.SetMetaDataAnnotation(&object.ObjectMeta, versionAnnotation, version)
		}
		object.Spec.KernelArguments = nil
	case *mcfgv1.MachineOSConfig:
		object.Annotations = map[string]string{versionAnnotation: versions[mco.LayeredImage]}
		object.Spec = mcfgv1.MachineOSConfigSpec{MachineConfigPool: object.Spec.MachineConfigPool}
		object.Status = mcfgv1.MachineOSConfigStatus{CurrentImagePullSpec: object.Status.CurrentImagePullSpec}
	case *appsv1.Deployment:
		dropToolsAnnotations(object)
		redactPod(&object.Spec.Template.Spec)
	case *appsv1.DaemonSet:
		if !managed.IsOurs(object) {
			object.Annotations, object.Spec.Template = nil, corev1.PodTemplateSpec{}
		}
	}
}

// dropToolsAnnotations is for tools such as kapp, which keep a copy of the whole object in an annotation of their own.
func dropToolsAnnotations(object metav1.Object) {
	maps.DeleteFunc(object.GetAnnotations(), func(key, _ string) bool { return !strings.Contains(key, "openshift.io/") })
}

// redactPod is for what OLM adds to the operator, such as a proxy's password.
func redactPod(spec *corev1.PodSpec) {
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for i, variable := range container.Env {
			ours := variable.Name == extensionVariable || variable.Name == "WATCH_NAMESPACE" || strings.HasPrefix(variable.Name, "RELATED_IMAGE_")
			if !ours && variable.Value != "" {
				container.Env[i].Value = "(withheld)"
			}
		}
	}
}
