package observe

import (
	"context"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
)

const (
	metadataPageSize = 250
	// maxSingleReads is where reading outdated objects one by one stops paying.
	maxSingleReads = 50
)

// perNodeList gives the list kind of a source that has an object for each node.
func perNodeList(source Source) (schema.GroupVersionKind, bool) {
	switch source.Object.(type) {
	case *corev1.Node:
		return corev1.SchemeGroupVersion.WithKind("NodeList"), true
	case *katav1.KataNode:
		return katav1.GroupVersion.WithKind("KataNodeList"), true
	}
	return schema.GroupVersionKind{}, false
}

// readConfirmed gives the same as readPages for a fraction of the decoding. It
// lists only metadata, and takes from the cache each object that is at least as
// new there.
func (c Cluster) readConfirmed(ctx context.Context, source Source, kind schema.GroupVersionKind, add func(runtime.Object)) error {
	versions := map[string]string{}
	for from := ""; ; {
		page := &metav1.PartialObjectMetadataList{}
		page.SetGroupVersionKind(kind)
		err := c.Live.List(ctx, page, client.Limit(metadataPageSize), client.Continue(from))
		if err != nil && !source.hasLostItsCRD(err) {
			return err
		}
		for i := range page.Items {
			versions[page.Items[i].Name] = page.Items[i].ResourceVersion
		}
		if from = page.Continue; from == "" {
			break
		}
	}

	current := make([]runtime.Object, 0, len(versions))
	sameKind := func(other Source) bool { return reflect.TypeOf(other.Object) == reflect.TypeOf(source.Object) }
	if err := c.Cache.each(ctx, sameKind, func(object runtime.Object) {
		cached := object.(metav1.Object)
		// One that is not listed has no version to compare with, and so is left out.
		if order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), versions[cached.GetName()]); err == nil && order >= 0 {
			current = append(current, object)
			delete(versions, cached.GetName())
		}
	}); err != nil {
		return err
	}
	if len(versions) > maxSingleReads {
		return source.readPages(ctx, c.Live, add)
	}
	for _, object := range current {
		add(object)
	}
	return c.readAll(ctx, eachNamed(source.List, maps.Keys(versions)), add)
}

// KataNodeVersion asks the API server for a KataNode's resource version. It is empty if there is no such KataNode.
func (c Cluster) KataNodeVersion(ctx context.Context, name string) (version string, err error) {
	source := Source{List: &katav1.KataNodeList{}, Fields: named(name)}
	err = source.readPages(ctx, c.Live, func(object runtime.Object) { version = object.(metav1.Object).GetResourceVersion() })
	return version, err
}
