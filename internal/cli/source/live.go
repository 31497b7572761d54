package source

import (
	"context"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
)

// Live reads from an API server. It never writes.
type Live struct {
	config *rest.Config
	client client.WithWatch
	// namespace is the operator's, or empty to look for it.
	namespace string
}

// Connect prepares to read, and makes no request yet.
func Connect(config *rest.Config, namespace string) (*Live, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // a read bounds its own requests
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	return &Live{config: config, client: c, namespace: namespace}, err
}

// Read gets all that the planner needs.
func (l *Live) Read(ctx context.Context) (*Cluster, error) { return l.read(ctx, l.client) }

// ReadDrains adds what the nodes' drains would meet.
func (l *Live) ReadDrains(ctx context.Context, cluster *Cluster, now time.Time) error {
	err := observe.Cluster{Live: l.client}.AskAllDrains(ctx, cluster.Objects, now)
	if apierrors.IsForbidden(err) {
		cluster.Warnings, err = append(cluster.Warnings, "You may not list PodDisruptionBudgets, so those that would hold a drain go unseen."), nil
	}
	return err
}

func (l *Live) read(ctx context.Context, reader client.Reader) (*Cluster, error) {
	apis, err := observe.Discover(l.client.RESTMapper())
	if err != nil {
		return nil, err
	}
	cluster, err := l.findInstall(ctx, reader)
	if err != nil {
		return nil, err
	}
	if !cluster.Searched {
		cluster.Warnings = append(cluster.Warnings, "You may not list Deployments, so the operator is taken to be in "+cluster.Namespace+". If it is not, use -n.")
	}
	servesNodeConfig, servesLayering := apis.NodeConfig, apis.Layering
	apis.DisruptionPolicy, apis.Layering, apis.NodeConfig = false, false, false // few users may read those, and a report can do without
	observer := observe.Cluster{APIs: apis, Namespace: cluster.Namespace, Live: reader}
	if cluster.Objects, err = observer.ReadFresh(ctx); err != nil {
		return nil, err
	}
	if cluster.Stored, err = readStored(ctx, reader); err != nil {
		return nil, err
	}
	if err := cluster.readDisruptionPolicy(ctx, reader); err != nil {
		return nil, err
	}
	if servesNodeConfig {
		if err := cluster.readNodeConfig(ctx, reader); err != nil {
			return nil, err
		}
	}
	if servesLayering {
		if err := cluster.readLayering(ctx, reader); err != nil {
			return nil, err
		}
	}
	cluster.Evictable, err = observer.AskAllPods(ctx, cluster.Objects)
	return cluster, err
}

// ReadWholeConfigs puts back the content of some MachineConfigs, which Read drops.
func (l *Live) ReadWholeConfigs(ctx context.Context, cluster *Cluster, names []string) error {
	for _, name := range names {
		trimmed := cluster.MachineConfig(name)
		if trimmed == nil {
			continue
		}
		whole := &mcfgv1.MachineConfig{}
		if err := l.client.Get(ctx, client.ObjectKey{Name: name}, whole); err != nil {
			return err
		}
		*trimmed = *whole
	}
	return nil
}

func readStored(ctx context.Context, reader client.Reader) (map[string]*unstructured.Unstructured, error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(katav1.GroupVersion.WithKind("KataConfigList"))
	if err := reader.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	stored := map[string]*unstructured.Unstructured{}
	for _, config := range list.Items {
		stored[config.GetName()] = &config
	}
	return stored, nil
}

// ReadStatus gets the KataConfigs and KataNodes, and needs no other right.
func (l *Live) ReadStatus(ctx context.Context) (*Cluster, error) {
	cluster, err := l.findInstall(ctx, l.client)
	if err != nil {
		return nil, err
	}
	// The KataConfig first: the operator writes it last, so no node is behind it.
	for _, list := range statusLists() {
		if err := l.client.List(ctx, list); err != nil && !meta.IsNoMatchError(err) {
			return nil, err
		}
		items, err := meta.ExtractList(list)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			cluster.Add(item)
		}
	}
	if cluster.OperatorState().Down() || len(cluster.MissingCRDs) > 0 {
		return cluster, l.readOwnPool(ctx, cluster)
	}
	return cluster, nil
}

// readOwnPool adds the pool kata-oc, which an operator that is gone may have left paused.
func (l *Live) readOwnPool(ctx context.Context, cluster *Cluster) error {
	pool := &mcfgv1.MachineConfigPool{}
	err := l.client.Get(ctx, client.ObjectKey{Name: katav1.PoolName}, pool)
	switch {
	case err == nil:
		cluster.Add(pool)
	case apierrors.IsForbidden(err):
		cluster.Warnings = append(cluster.Warnings, "You may not read the pool kata-oc, so it is not known whether katagate left it paused.")
	case !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err):
		return err
	}
	return nil
}

func statusLists() []client.ObjectList {
	return []client.ObjectList{&katav1.KataConfigList{}, &katav1.KataNodeList{}}
}

// findInstall looks for the CRDs and the operator, and returns a cluster with
// no objects yet. It needs no right.
func (l *Live) findInstall(ctx context.Context, reader client.Reader) (*Cluster, error) {
	cluster := &Cluster{Objects: &observe.Objects{}}
	for _, kind := range []string{"KataConfig", "KataNode"} {
		served, err := observe.Serves(l.client.RESTMapper(), katav1.GroupVersion.WithKind(kind))
		if err != nil {
			return nil, err
		}
		if !served {
			cluster.MissingCRDs = append(cluster.MissingCRDs, kind)
		}
	}
	found, err := listOperators(ctx, reader, l.namespace)
	cluster.Searched = err == nil
	if apierrors.IsForbidden(err) && l.namespace == "" {
		// The admin of one namespace may look there. To find none says nothing of the others.
		found, err = listOperators(ctx, reader, katav1.DefaultNamespace)
		cluster.Searched = len(found) > 0
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	cluster.chooseOperator(found, l.namespace)
	return cluster, nil
}

func listOperators(ctx context.Context, reader client.Reader, namespace string) ([]*appsv1.Deployment, error) {
	var list appsv1.DeploymentList
	err := reader.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabels(operatorLabels))
	found := make([]*appsv1.Deployment, len(list.Items))
	for i := range list.Items {
		found[i] = &list.Items[i]
	}
	return found, err
}

// NodeNames lists the cluster's nodes.
func (l *Live) NodeNames(ctx context.Context) ([]string, error) {
	var nodes metav1.PartialObjectMetadataList
	nodes.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	err := l.client.List(ctx, &nodes)
	names := make([]string, len(nodes.Items))
	for i := range nodes.Items {
		names[i] = nodes.Items[i].Name
	}
	return names, err
}
