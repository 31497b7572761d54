package observe_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/test/apiserver"
)

func TestAFreshReadSeesPastACacheThatHasStopped(t *testing.T) {
	c := apiserver.Start(t)
	create := func(names ...string) {
		for _, name := range names {
			require.NoError(t, c.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		}
	}
	cordoned := func(read func(context.Context) (*observe.Objects, error)) map[string]bool {
		objects, err := read(t.Context())
		require.NoError(t, err)
		nodes := map[string]bool{}
		for _, node := range objects.Nodes {
			nodes[node.Name] = node.Spec.Unschedulable
		}
		require.Len(t, objects.Nodes, len(nodes))
		return nodes
	}
	create("same", "changed", "deleted")

	cluster := observe.Cluster{Namespace: "default", Live: c, Cache: observe.NewCache(c, observe.Sources(facts.APIs{}, "default"), nil)}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- cluster.Cache.Start(ctx) }()
	stale := cordoned(cluster.ReadCached)
	stop()
	require.NoError(t, <-stopped)

	create("new")
	require.NoError(t, c.Delete(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "deleted"}}))
	require.NoError(t, c.Patch(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "changed"}},
		client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"unschedulable":true}}`))))
	require.Equal(t, stale, cordoned(cluster.ReadCached))
	assert.Equal(t, map[string]bool{"same": false, "changed": true, "new": false}, cordoned(cluster.ReadFresh))

	for i := range 510 { // more than a page, of metadata too
		create(fmt.Sprint("many-", i))
	}
	assert.Len(t, cordoned(cluster.ReadFresh), 513)
}

func TestAKataNodesVersionIsThatOfItsLastWrite(t *testing.T) {
	c := apiserver.Start(t)
	version := func() string {
		version, err := observe.Cluster{Live: c}.KataNodeVersion(t.Context(), "worker")
		require.NoError(t, err)
		return version
	}
	require.NoError(t, c.Create(t.Context(), &katav1.KataNode{ObjectMeta: metav1.ObjectMeta{Name: "other"}}))
	assert.Empty(t, version())

	kataNode := &katav1.KataNode{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
	require.NoError(t, c.Create(t.Context(), kataNode))
	kataNode.Status.Message = "Changed."
	require.NoError(t, c.Status().Update(t.Context(), kataNode))
	assert.Equal(t, kataNode.ResourceVersion, version())
}

func TestAFreshReadIsWholeAndSeesAPauseMadeDuringIt(t *testing.T) {
	c := apiserver.Start(t)
	config := &katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: "kata"}}
	require.NoError(t, c.Create(t.Context(), config))
	readWith := func(afterNodes func() error) (*observe.Objects, error) {
		live := interceptor.NewClient(c, interceptor.Funcs{
			List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
				err := c.List(ctx, list, options...)
				if _, nodes := list.(*corev1.NodeList); nodes {
					return errors.Join(err, afterNodes())
				}
				return err
			},
		})
		return observe.Cluster{Namespace: "default", Live: live}.ReadFresh(t.Context())
	}

	objects, err := readWith(func() error {
		return c.Patch(t.Context(), config, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"rollout":{"paused":true}}}`)))
	})
	require.NoError(t, err)
	assert.True(t, objects.KataConfigs[0].Spec.Rollout.Paused)

	_, err = readWith(func() error { return assert.AnError })
	assert.ErrorIs(t, err, assert.AnError)
}

func TestOnlyAListOfAllPodsTimesOutForGood(t *testing.T) {
	live := interceptor.NewClient(apiserver.Start(t), interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if asked := (&client.ListOptions{}).ApplyOptions(options); asked.Raw == nil { // the server's cache is quick
				return context.DeadlineExceeded
			}
			return c.List(ctx, list, options...)
		},
	})
	ask := func(query facts.PodQuery) error {
		cluster := observe.Cluster{Live: live, Cache: observe.NewCache(live, nil, nil)}
		return cluster.Ask(t.Context(), &observe.Objects{}, query)
	}
	many := sets.New("a", "b", "c", "d")
	assert.ErrorIs(t, ask(facts.PodQuery{Everywhere: true}), observe.ErrPodsTimeOut)
	assert.ErrorIs(t, ask(facts.PodQuery{Nodes: many}), observe.ErrPodsTimeOut)
	assert.ErrorIs(t, ask(facts.PodQuery{NewNodes: many}), observe.ErrPodsTimeOut)

	err := ask(facts.PodQuery{Nodes: sets.New("a")})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.NotErrorIs(t, err, observe.ErrPodsTimeOut)
}

func TestTheCacheIsWholeAfterAListHasExpired(t *testing.T) {
	c := apiserver.Start(t)
	for i := range 5 {
		require.NoError(t, c.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i)}}))
	}
	var hasExpired atomic.Bool
	older := interceptor.NewClient(c, interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if (&client.ListOptions{}).ApplyOptions(options).Continue != "" && !hasExpired.Swap(true) {
				return apierrors.NewResourceExpired("the continue token is too old")
			}
			return c.List(ctx, list, options...)
		},
		Watch: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) (watch.Interface, error) {
			if (&client.ListOptions{}).ApplyOptions(options).Raw.SendInitialEvents != nil {
				return nil, apierrors.NewBadRequest("this release streams no lists")
			}
			return c.Watch(ctx, list, options...)
		},
	})
	cache := observe.NewCache(older, []observe.Source{{Object: &corev1.Node{}, List: &corev1.NodeList{}, PageSize: 2}}, nil)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- cache.Start(ctx) }()
	defer func() {
		stop()
		assert.NoError(t, <-stopped)
	}()

	objects, err := observe.Cluster{Cache: cache}.ReadCached(t.Context())
	require.NoError(t, err)
	assert.True(t, hasExpired.Load())
	assert.Len(t, objects.Nodes, 5)
}
