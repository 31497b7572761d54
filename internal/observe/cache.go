package observe

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cache follows the sources of a snapshot. Unlike controller-runtime's, it trims
// and drops objects page by page as they arrive, so that memory follows neither
// the size of Nodes nor the number of pods, and reading it copies nothing.
type Cache struct {
	sources   []Source
	partial   bool
	Informers []cache.SharedIndexInformer
}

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
	built := &Cache{sources: sources, partial: partial}
	for _, source := range sources {
		built.Informers = append(built.Informers, cache.NewSharedIndexInformer(listWatch(c, source), source.Object, 0, nil))
	}
	return built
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

// each passes on the objects of the wanted sources, once their watches have caught up.
func (c *Cache) each(ctx context.Context, wanted func(Source) bool, add func(runtime.Object)) error {
	for i, informer := range c.Informers {
		if !wanted(c.sources[i]) {
			continue
		}
		if !informer.HasSynced() && !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return ctx.Err()
		}
		for _, object := range informer.GetStore().List() {
			add(object.(runtime.Object))
		}
	}
	return nil
}

func listWatch(c client.WithWatch, source Source) *cache.ListWatch {
	return &cache.ListWatch{
		// The informer's resource version is left out: with one, the API server may
		// answer from a stale cache, and with everything in one page.
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			page, kept, err := source.readPage(ctx, c, options.Continue)
			if err != nil {
				return nil, err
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
				return event, event.Type == watch.Bookmark || event.Type == watch.Error || source.keep(event.Object)
			}), nil
		},
	}
}

// classedPods is the unfinished pods that name a RuntimeClass. The API server
// cannot select on that field, but it never changes, so dropping the others
// misses nothing.
func classedPods(namespace string) Source {
	return Source{
		Object: &corev1.Pod{}, List: &corev1.PodList{}, Namespace: namespace, Fields: unfinished(), CacheIsEnough: true,
		Filter: func(object runtime.Object) bool {
			pod := object.(*corev1.Pod)
			return pod.Spec.RuntimeClassName != nil && !isBootTest(pod)
		},
	}
}
