package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cache follows the sources of a snapshot. controller-runtime's cannot drop an
// object, so its memory would follow the number of pods. And it transforms a list
// only once it has all of it, which for Nodes and rendered MachineConfigs is many
// times what stays. This one trims and drops page by page.
type Cache struct {
	sources   []Source
	partial   bool
	Informers []cache.SharedIndexInformer
	// latest has, for the kinds that are named after nodes, our own writes on top
	// of what the watch has shown.
	latest map[reflect.Type]cache.MutationCache

	held heldPods

	mu sync.Mutex
	// shared is nil when an object that it was made of has changed.
	shared *Shared
}

// byOwner indexes the objects of a source that has PerNode set.
const byOwner = "owner"

// NewCache watches the sources, and the Kata pods of the given namespaces, or of
// all if there are none.
func NewCache(c client.WithWatch, sources []Source, podNamespaces []string) *Cache {
	partial := len(podNamespaces) > 0
	if !partial {
		podNamespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range podNamespaces {
		sources = append(sources, classedPods(namespace))
	}
	built := &Cache{sources: sources, partial: partial, latest: map[reflect.Type]cache.MutationCache{}}
	for _, source := range sources {
		_, named := perNodeList(source)
		var indexers cache.Indexers
		if source.PerNode && !named {
			indexers = cache.Indexers{byOwner: func(object any) ([]string, error) { return []string{owner(object.(client.Object))}, nil }}
		}
		informer := cache.NewSharedIndexInformer(listWatch(c, source), source.Object, 0, indexers)
		if built.Informers = append(built.Informers, informer); named {
			built.latest[reflect.TypeOf(source.Object)] = cache.NewIntegerResourceVersionMutationCacheWithOptions(
				logr.Discard(), informer.GetStore(), cache.MutationCacheOptions{TTL: time.Minute, MaxCacheSize: 500})
		}
	}
	return built
}

// owner is the node that an object is about, or for an Event the pod.
func owner(object client.Object) string {
	switch object := object.(type) {
	case *corev1.Pod:
		return NodeOf(object)
	case *corev1.Event:
		return "pod/" + object.InvolvedObject.Name
	}
	return object.GetName()
}

// Start runs the watches until the context ends.
func (c *Cache) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, informer := range c.Informers {
		running.Go(func() { informer.RunWithContext(ctx) })
	}
	running.Wait()
	return nil
}

// NeedLeaderElection is false, so that a standby too shows whether it can read the cluster.
func (*Cache) NeedLeaderElection() bool { return false }

// Ready is a readiness check. It fails until every watch has caught up.
func (c *Cache) Ready(*http.Request) error {
	for i, informer := range c.Informers {
		if !informer.HasSynced() {
			return fmt.Errorf("cannot list %T yet", c.sources[i].Object)
		}
	}
	return nil
}

// OnChange has every change passed on, once a read would show it. Call it before Start.
func (c *Cache) OnChange(pass func(Change)) error {
	for i, informer := range c.Informers {
		changed := func(before, after any) {
			if tombstone, ok := before.(cache.DeletedFinalStateUnknown); ok {
				before = tombstone.Obj
			}
			change := Change{PerNode: c.sources[i].PerNode}
			change.Before, _ = before.(client.Object)
			change.After, _ = after.(client.Object)
			if change.PerNode {
				change.Node = c.nodeOf(cmp.Or(change.After, change.Before))
			} else if change.OutdatesShared() {
				c.mu.Lock()
				c.shared = nil
				c.mu.Unlock()
			}
			pass(change)
		}
		if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(after any) { changed(nil, after) }, UpdateFunc: changed, DeleteFunc: func(before any) { changed(before, nil) },
		}); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) nodeOf(object client.Object) string {
	event, ok := object.(*corev1.Event)
	if !ok {
		return owner(object)
	}
	for _, informer := range c.Informers {
		if found, _, _ := informer.GetStore().GetByKey(event.Namespace + "/" + event.InvolvedObject.Name); found != nil {
			return owner(found.(client.Object))
		}
	}
	return ""
}

// NodeNames lists the nodes that the watch has shown, and those of which only a KataNode is left.
func (c *Cache) NodeNames() []string {
	names := sets.New[string]()
	for i, source := range c.sources {
		_, isNamedAfterNode := perNodeList(source)
		if isNamedAfterNode {
			names.Insert(c.Informers[i].GetStore().ListKeys()...)
		}
	}
	return sets.List(names)
}

// each passes on the objects of the wanted sources, once their watches have caught up.
func (c *Cache) each(ctx context.Context, wanted func(Source) bool, add func(runtime.Object)) error {
	for i, informer := range c.Informers {
		if !informer.HasSynced() && !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return ctx.Err()
		}
		if wanted(c.sources[i]) {
			for _, object := range informer.GetStore().List() {
				add(object.(runtime.Object))
			}
		}
	}
	return nil
}

// eachOf passes on the objects of one owner.
func (c *Cache) eachOf(name string, add func(runtime.Object)) {
	for i, informer := range c.Informers {
		if latest := c.latest[reflect.TypeOf(c.sources[i].Object)]; latest != nil {
			if object, found, _ := latest.GetByKey(name); found { // stores in memory give no errors
				add(object.(runtime.Object))
			}
		} else if c.sources[i].PerNode {
			objects, _ := informer.GetIndexer().ByIndex(byOwner, name)
			for _, object := range objects {
				add(object.(runtime.Object))
			}
		}
	}
}

func listWatch(c client.WithWatch, source Source) *cache.ListWatch {
	return &cache.ListWatch{
		// The informer's resource version is left out: with one, the API server may
		// answer from a stale cache, and with everything in one page.
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page, kept, err := source.readPage(ctx, c, options.Continue)
			// Told of an expiry, the informer would ask for everything at once, and take our first page for that.
			if apierrors.IsResourceExpired(err) {
				return nil, errors.New(err.Error())
			}
			if err != nil {
				return nil, err
			}
			for _, object := range kept {
				compact(object)
			}
			return page, meta.SetList(page, kept)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			narrowed := source.listOptions()
			narrowed.Raw = &options
			all, err := c.Watch(ctx, source.List, narrowed)
			if err != nil {
				return nil, err
			}
			return watch.Filter(all, func(event watch.Event) (watch.Event, bool) {
				keep := event.Type == watch.Bookmark || event.Type == watch.Error || source.keep(event.Object)
				compact(event.Object)
				return event, keep
			}), nil
		},
	}
}

// classedPods is other people's unfinished pods that name a RuntimeClass. The API
// server cannot select on that field, but it never changes, so dropping the others
// misses nothing.
func classedPods(namespace string) Source {
	return Source{
		Object: &corev1.Pod{}, List: &corev1.PodList{}, Namespace: namespace, Fields: unfinished(), CacheIsEnough: true, PerNode: true,
		Filter: func(object runtime.Object) bool {
			pod := object.(*corev1.Pod)
			return pod.Spec.RuntimeClassName != nil && !isOwnPod(pod)
		},
	}
}
