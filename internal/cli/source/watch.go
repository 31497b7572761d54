package source

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/katagate/katagate/internal/observe"
)

// Watch keeps the KataConfigs and KataNodes up to date, and reconnects by itself.
type Watch struct {
	feeds []*feed
}

type feed struct {
	*cache.Reflector
	store cache.Store
	// failure is the outcome of the latest request.
	failure atomic.Pointer[error]
}

// Watch runs until ctx ends.
func (l *Live) Watch(ctx context.Context) *Watch {
	w := &Watch{}
	for _, empty := range statusLists() {
		f := &feed{store: cache.NewStore(cache.MetaNamespaceKeyFunc)}
		f.failure.Store(new(error))
		f.Reflector = cache.NewReflector(f.listWatch(l.client, empty), nil, f.store, 0)
		go f.RunWithContext(ctx)
		w.feeds = append(w.feeds, f)
	}
	return w
}

func (f *feed) listWatch(c client.WithWatch, empty client.ObjectList) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := empty.DeepCopyObject().(client.ObjectList)
			err := c.List(ctx, list, &client.ListOptions{Raw: &options, Limit: options.Limit, Continue: options.Continue})
			f.failure.Store(&err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			events, err := c.Watch(ctx, empty.DeepCopyObject().(client.ObjectList), &client.ListOptions{Raw: &options})
			f.failure.Store(&err)
			return events, err
		},
	}
}

// Latest returns what is known, which is nil before the first answer, and the
// reason if that is not being kept up to date.
func (w *Watch) Latest() (objects *observe.Objects, trouble error) {
	objects = &observe.Objects{}
	synced := true
	for _, f := range w.feeds {
		// The old operator has no KataNodes.
		if err := *f.failure.Load(); meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			trouble = err
		}
		synced = synced && f.LastSyncResourceVersion() != ""
		for _, object := range f.store.List() {
			objects.Add(object.(runtime.Object))
		}
	}
	if !synced {
		return nil, trouble
	}
	return objects, trouble
}
