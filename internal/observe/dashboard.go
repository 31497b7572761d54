package observe

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/katagate/katagate/internal/operands"
)

// ServesConsole reports whether the cluster has OpenShift's console, which is optional.
func ServesConsole(mapper meta.RESTMapper) (bool, error) {
	return Serves(mapper, schema.GroupVersionKind{Group: "console.openshift.io", Version: "v1", Kind: "ConsoleYAMLSample"})
}

// DashboardInformer follows the console's dashboard. That is not among the
// Sources, as every pass waits for all of those.
func DashboardInformer(c client.WithWatch) cache.SharedIndexInformer {
	source := Source{Object: &corev1.ConfigMap{}, List: &corev1.ConfigMapList{}, Namespace: operands.DashboardNamespace, Fields: named(operands.DashboardName)}
	return cache.NewSharedIndexInformer(listWatch(c, source), source.Object, 0, nil)
}
