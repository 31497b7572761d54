package observe

import (
	"context"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
)

// Cluster reads a cluster's objects.
type Cluster struct {
	APIs plan.APIs
	// Namespace is the operator's.
	Namespace string
	// Live reads from the API server.
	Live client.Reader
	// Cache may be nil, for a program that reads once.
	Cache *Cache
}

func (c Cluster) noObjects() *Objects {
	return &Objects{APIs: c.APIs, Namespace: c.Namespace, PartlyWatched: c.Cache == nil || c.Cache.partial}
}

// ReadCached reads everything from the cache.
func (c Cluster) ReadCached(ctx context.Context) (*Objects, error) {
	objects := c.noObjects()
	return objects, c.Cache.each(ctx, func(Source) bool { return true }, objects.Add)
}

// ReadFresh reads from the API server wherever a cache could mislead. Kata pods
// are the exception: see Ask. A kind that is not served counts as empty.
func (c Cluster) ReadFresh(ctx context.Context) (*Objects, error) {
	objects := c.noObjects()
	cached := func(source Source) bool { return source.CacheIsEnough && c.Cache != nil }
	for _, source := range Sources(c.APIs, c.Namespace) {
		var err error
		if kind, perNode := perNodeList(source); perNode && c.Cache != nil {
			err = c.readConfirmed(ctx, source, kind, objects)
		} else if !cached(source) {
			err = c.readLive(ctx, source, objects)
		}
		if err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
	}
	if c.Cache == nil {
		return objects, nil
	}
	if err := c.Cache.each(ctx, cached, objects.Add); err != nil || !c.APIs.MachineConfig {
		return objects, err
	}
	return objects, c.refreshExtensionConfigs(ctx, objects)
}

func (c Cluster) refreshExtensionConfigs(ctx context.Context, objects *Objects) error {
	names := sets.New(katav1.ExtensionConfigName, katav1.ExtensionConfigName+"-"+katav1.PoolName)
	for _, pool := range objects.Pools {
		names.Insert(katav1.ExtensionConfigName + "-" + pool.Name)
	}
	objects.MachineConfigs = slices.DeleteFunc(objects.MachineConfigs, func(config *mcfgv1.MachineConfig) bool { return names.Has(config.Name) })
	for name := range names {
		if err := c.readLive(ctx, Source{List: &mcfgv1.MachineConfigList{}, Fields: named(name)}, objects); err != nil {
			return err
		}
	}
	return nil
}

// Ask puts the API server's word on Kata pods, in all namespaces, in place of
// what the objects held.
func (c Cluster) Ask(ctx context.Context, objects *Objects, query plan.PodQuery) error {
	selectors := []fields.Selector{unfinished()}
	if !query.Everywhere {
		selectors = nil
		for node := range query.Nodes {
			selectors = append(selectors, fields.AndSelectors(unfinished(), fields.OneTermEqualSelector("spec.nodeName", node)))
		}
	}
	objects.ClassedPods = slices.DeleteFunc(objects.ClassedPods, func(pod *corev1.Pod) bool { return query.Covers(pod.Spec.NodeName) })
	for _, selector := range selectors {
		source := classedPods(metav1.NamespaceAll)
		source.Fields = selector
		if err := c.readLive(ctx, source, objects); err != nil {
			return err
		}
	}
	objects.Asked = plan.PodQuery{Everywhere: objects.Asked.Everywhere || query.Everywhere, Nodes: objects.Asked.Nodes.Union(query.Nodes)}
	return nil
}

func (c Cluster) readLive(ctx context.Context, source Source, into *Objects) error {
	for from := ""; ; {
		page, kept, err := source.readPage(ctx, c.Live, from)
		if err != nil {
			return err
		}
		for _, object := range kept {
			into.Add(object)
		}
		if from = page.GetContinue(); from == "" {
			return nil
		}
	}
}
