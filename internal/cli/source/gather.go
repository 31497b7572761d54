package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/text"
	"github.com/katagate/katagate/internal/version"
)

const (
	maxProbeLogs = 20
	logLines     = 5000
	logBytes     = 2 << 20
	// logTimeout is short, as a node that is down never answers.
	logTimeout = 10 * time.Second
)

var probeLabels = map[string]string{managed.ManagedByLabel: managed.Manager, managed.ComponentLabel: operands.ProbeComponent}

// Gather collects what it may read, and notes the rest in the summary.
func (l *Live) Gather(ctx context.Context, now time.Time) (*Archive, error) {
	reader := &tolerantReader{Reader: l.client, missing: sets.New[string]()}
	cluster, err := l.read(ctx, reader)
	if err != nil {
		return nil, err
	}
	// Events about cluster-scoped objects are in the namespace default.
	var pods, probes corev1.PodList // whole, as a trimmed pod does not count its restarts
	events := make([]corev1.EventList, 3)
	if err := errors.Join(
		reader.List(ctx, &pods, client.InNamespace(cluster.Namespace), client.MatchingLabels(operatorLabels)),
		reader.List(ctx, &probes, client.InNamespace(cluster.Namespace), client.MatchingLabels(probeLabels)),
		reader.List(ctx, &events[0], client.InNamespace(cluster.Namespace)),
		reader.List(ctx, &events[1], client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"involvedObject.kind": "KataConfig"}),
		reader.List(ctx, &events[2], client.InNamespace(metav1.NamespaceDefault), client.MatchingFields{"involvedObject.kind": "KataNode"}),
	); err != nil {
		return nil, err
	}
	cluster.Events = nil
	for _, list := range events {
		for i := range list.Items {
			cluster.Add(&list.Items[i])
		}
	}

	archive := &Archive{Files: map[string][]byte{}, Summary: Summary{
		GatheredAt: now.UTC().Truncate(time.Second), PluginVersion: version.Version, Namespace: cluster.Namespace,
		MachineConfig: cluster.APIs.MachineConfig, OpenShift: cluster.APIs.OpenShift, NodeConfig: cluster.APIs.NodeConfig, Layering: cluster.APIs.Layering,
		MissingCRDs: cluster.MissingCRDs, MissingObjects: sets.List(reader.missing), Withheld: withheld,
	}}
	if archive.Files[clusterFile], archive.Summary.Objects, err = cluster.Export(); err != nil {
		return nil, err
	}
	return archive, l.gatherLogs(ctx, archive, pods.Items, troubledProbes(probes.Items, cluster))
}

func (l *Live) gatherLogs(ctx context.Context, archive *Archive, pods, probes []corev1.Pod) error {
	core, err := corev1client.NewForConfig(l.config)
	if err != nil {
		return err
	}
	summary := &archive.Summary
	if len(probes) > maxProbeLogs {
		summary.MissingLogs = append(summary.MissingLogs, fmt.Sprintf("the logs of %d more probes: the limit is %d", len(probes)-maxProbeLogs, maxProbeLogs))
	}
	var failed []string
	var firstErr error
	for _, pod := range append(pods, probes[:min(len(probes), maxProbeLogs)]...) {
		restarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.RestartCount > 0 })
		for suffix, previous := range map[string]bool{".log": false, ".previous.log": true} {
			if previous && !restarted {
				continue
			}
			// Not LimitBytes, which would drop the latest lines.
			options := &corev1.PodLogOptions{Previous: previous, TailLines: new(int64(logLines))}
			result := core.Pods(pod.Namespace).GetLogs(pod.Name, options).Timeout(logTimeout).Do(ctx)
			log, err := result.Raw()
			if err != nil {
				failed, firstErr = append(failed, pod.Name), cmp.Or(firstErr, result.Error()) // which has the server's words
				continue
			}
			archive.Files[path.Join("logs", pod.Name+suffix)] = log[max(len(log)-logBytes, 0):]
			summary.Logs++
		}
	}
	if failed != nil {
		summary.MissingLogs = append(summary.MissingLogs, fmt.Sprintf("the logs of %s: %v", text.List(slices.Compact(failed), 3), firstErr))
	}
	return ctx.Err()
}

var untroubled = []katav1.Reason{
	katav1.ReasonProven, katav1.ReasonQueued, katav1.ReasonHalted, katav1.ReasonPaused,
	katav1.ReasonWaitingForStage, katav1.ReasonSoaking, katav1.ReasonWaitingForApproval,
}

// troubledProbes lists the probes of nodes that are not simply fine, failed ones first.
func troubledProbes(probes []corev1.Pod, cluster *Cluster) []corev1.Pod {
	records := map[string]katav1.NodeRecord{}
	for _, node := range cluster.KataNodes {
		records[node.Name] = node.Status.NodeRecord
	}
	var failed, others []corev1.Pod
	for _, pod := range probes {
		switch record := records[pod.Spec.NodeName]; {
		case record.Phase.Failed():
			failed = append(failed, pod)
		case !slices.Contains(untroubled, record.Reason):
			others = append(others, pod)
		}
	}
	return append(failed, others...)
}

// tolerantReader takes a list that fails for empty, and notes why.
type tolerantReader struct {
	client.Reader
	mu      sync.Mutex
	missing sets.Set[string]
}

func (r *tolerantReader) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if err := r.Reader.List(ctx, list, options...); err != nil && !meta.IsNoMatchError(err) {
		kind, _ := apiutil.GVKForObject(list, scheme) // it has just been listed
		r.mu.Lock()
		defer r.mu.Unlock()
		r.missing.Insert(fmt.Sprintf("%s objects: %v", kindName(kind), err))
		if _, isOperators := list.(*appsv1.DeploymentList); isOperators && apierrors.IsForbidden(err) {
			return err // so that findInstall looks in the default namespace
		}
	}
	return ctx.Err()
}
