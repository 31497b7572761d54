package observe

import (
	"context"
	"maps"
	"slices"
	"sync"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
)

// maxReaders is how many sources of a group are read at once.
const maxReaders = 10

// Cluster reads a cluster's objects.
type Cluster struct {
	APIs plan.APIs
	// Namespace is the operator's.
	Namespace string
	// Live reads from the API server, and is called concurrently.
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
// are the exception: see Ask.
func (c Cluster) ReadFresh(ctx context.Context) (*Objects, error) {
	objects := c.noObjects()
	cached := func(source Source) bool { return source.CacheIsEnough && c.Cache != nil }
	// What can stop reboots is read after the nodes, which take longest, so that it is fresher.
	for _, last := range []bool{false, true} {
		sources := slices.DeleteFunc(Sources(c.APIs, c.Namespace), func(source Source) bool { return cached(source) || source.StopsReboots != last })
		if err := c.readAll(ctx, sources, objects.Add); err != nil {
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
	return c.readAll(ctx, eachNamed(&mcfgv1.MachineConfigList{}, maps.Keys(names)), objects.Add)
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
	sources := make([]Source, len(selectors))
	for i, selector := range selectors {
		sources[i] = classedPods(metav1.NamespaceAll)
		sources[i].Fields = selector
	}
	if err := c.readAll(ctx, sources, objects.Add); err != nil {
		return err
	}
	objects.Asked = plan.PodQuery{Everywhere: objects.Asked.Everywhere || query.Everywhere, Nodes: objects.Asked.Nodes.Union(query.Nodes)}
	return nil
}

// readAll reads sources side by side, as no evidence is acted on meanwhile.
func (c Cluster) readAll(ctx context.Context, sources []Source, add func(runtime.Object)) error {
	var adding sync.Mutex
	addInTurn := func(object runtime.Object) {
		adding.Lock()
		defer adding.Unlock()
		add(object)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxReaders)
	for _, source := range sources {
		group.Go(func() error { return c.read(ctx, source, addInTurn) })
	}
	return group.Wait()
}

func (c Cluster) read(ctx context.Context, source Source, add func(runtime.Object)) error {
	if kind, perNode := perNodeList(source); perNode && c.Cache != nil {
		return c.readConfirmed(ctx, source, kind, add)
	}
	err := source.readPages(ctx, c.Live, add)
	// The plugin reads before our CRDs are installed. Pods are always served, and "none" would permit a reboot.
	if _, pods := source.List.(*corev1.PodList); meta.IsNoMatchError(err) && !pods {
		return nil
	}
	return err
}
