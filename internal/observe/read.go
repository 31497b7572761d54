package observe

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"sync"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
)

// maxReaders is how many sources of a group are read at once.
const maxReaders = 10

// Cluster reads a cluster's objects.
type Cluster struct {
	APIs facts.APIs
	// Namespace is the operator's.
	Namespace string
	// Live reads from the API server, and is called concurrently.
	Live client.Reader
	// Cache may be nil, for a program that reads once.
	Cache *Cache
}

func (c Cluster) noObjects() *Objects { return &Objects{APIs: c.APIs, Namespace: c.Namespace} }

// ReadCached reads everything from the cache.
func (c Cluster) ReadCached(ctx context.Context) (*Objects, error) {
	return c.readCached(ctx, func(Source) bool { return true })
}

func (c Cluster) readCached(ctx context.Context, wanted func(Source) bool) (*Objects, error) {
	objects := c.noObjects()
	objects.Asked.Everywhere = !c.Cache.partial
	return objects, c.Cache.each(ctx, wanted, objects.Add)
}

// ReadNode reads one node's objects from the cache, at a cost that does not grow
// with the cluster. The options must be the same each time.
func (c Cluster) ReadNode(ctx context.Context, name string, options facts.Options) (NodeView, error) {
	shared, err := c.readShared(ctx, options)
	if err != nil {
		return NodeView{}, err
	}
	view := shared.View()
	c.Cache.eachOf(name, view.Add)
	for _, pod := range view.OwnPods {
		if isBootTest(pod) {
			c.Cache.eachOf("pod/"+pod.Name, view.Add)
		}
	}
	return view, nil
}

func (c Cluster) readShared(ctx context.Context, options facts.Options) (*Shared, error) {
	c.Cache.mu.Lock()
	defer c.Cache.mu.Unlock()
	if c.Cache.shared == nil {
		objects, err := c.readCached(ctx, func(source Source) bool { return !source.PerNode })
		if err != nil {
			return nil, err
		}
		c.Cache.shared = Share(objects, options)
	}
	return c.Cache.shared, nil
}

// Written is a Node or a KataNode as a write of ours has left it.
type Written interface{ client.Object }

// Wrote lets ReadNode show a write before the watch does. Otherwise each write
// would wake its node, only to be made again and conflict.
func (c Cluster) Wrote(object Written) { c.Cache.latest[reflect.TypeOf(object)].Mutation(object) }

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
	if err := c.readCRD(ctx, objects); err != nil {
		return nil, err
	}
	if err := c.Cache.each(ctx, cached, objects.Add); err != nil || !c.APIs.MachineConfig {
		return objects, err
	}
	return objects, c.refreshExtensionConfigs(ctx, objects)
}

// readCRD comes after the KataConfigs: the API server marks a CRD before it deletes its objects.
func (c Cluster) readCRD(ctx context.Context, objects *Objects) error {
	isNewlyDeleted := func(config *katav1.KataConfig) bool {
		return !config.DeletionTimestamp.IsZero() && memory.ReadConfig(config).DeletedBy == ""
	}
	if !slices.ContainsFunc(objects.KataConfigs, isNewlyDeleted) {
		return nil
	}
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	err := c.Live.Get(ctx, client.ObjectKey{Name: katav1.ConfigCRDName}, crd)
	objects.LosesCRD = !crd.DeletionTimestamp.IsZero()
	return err
}

func (c Cluster) refreshExtensionConfigs(ctx context.Context, objects *Objects) error {
	names := sets.New(katav1.SettingsConfigName, katav1.ExtensionConfigName, katav1.ExtensionConfigName+"-"+katav1.PoolName)
	for _, pool := range objects.Pools {
		names.Insert(katav1.ExtensionConfigName + "-" + pool.Name)
	}
	objects.MachineConfigs = slices.DeleteFunc(objects.MachineConfigs, func(config *mcfgv1.MachineConfig) bool { return names.Has(config.Name) })
	return c.readAll(ctx, eachNamed(&mcfgv1.MachineConfigList{}, maps.Keys(names)), objects.Add)
}

// maxNodeLists is for how many nodes pods are listed one node at a time. Each such
// list may cost the API server as much as one of all pods.
const maxNodeLists = 3

// Ask puts the API server's word on Kata pods, in all namespaces, in place of
// what the objects held.
func (c Cluster) Ask(ctx context.Context, objects *Objects, query facts.PodQuery) error {
	if query.Budgets {
		c.askBudgets(ctx, objects)
	}
	if err := c.askDrains(ctx, objects, query.Drains); err != nil {
		return err
	}
	if err := c.askNewNodes(ctx, objects, query.NewNodes, nil); err != nil {
		return err
	}
	query.Everywhere = ListsAllPods(query)
	objects.ClassedPods = slices.DeleteFunc(objects.ClassedPods, func(pod *corev1.Pod) bool { return query.Covers(pod.Spec.NodeName) })
	if err := c.readPods(ctx, classedPods(metav1.NamespaceAll), query, objects.Add); err != nil {
		return err
	}
	objects.Asked = objects.Asked.And(query)
	return nil
}

// ListsAllPods is also true for a question about many nodes, which one list answers more cheaply.
func ListsAllPods(query facts.PodQuery) bool {
	return query.Everywhere || (!query.MayLag && len(query.Nodes) > maxNodeLists)
}

// ErrPodsTimeOut tends to last, as it comes of the cluster's size.
var ErrPodsTimeOut = errors.New("listing the cluster's pods timed out")

// readPods makes the lists of pods that a query needs.
func (c Cluster) readPods(ctx context.Context, source Source, query facts.PodQuery, add func(runtime.Object)) error {
	if ListsAllPods(query) {
		err := c.read(ctx, source, add)
		if isTimeout(err) {
			return errors.Join(ErrPodsTimeOut, err)
		}
		return err
	}
	var sources []Source
	for node := range query.Nodes {
		source.Fields, source.MayLag = unfinishedOn(node), query.MayLag
		sources = append(sources, source)
	}
	return c.readAll(ctx, sources, add)
}

func isTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}

// readAll reads sources side by side, so that the first is still fresh at the end.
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
