package daemon

import (
	"context"
	"fmt"
	"time"

	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
)

const drainInterval = 250 * time.Millisecond

// drainRequest returns a value for the two drain annotations.
func drainRequest(verb, config string) string { return verb + "-" + config }

// drain cordons the node and evicts its pods. It waits for as long as a
// PodDisruptionBudget or a finalizer keeps one there.
func (d *daemon) drain(ctx context.Context, node *corev1.Node, config string) error {
	request := drainRequest(constants.DrainerStateDrain, config)
	if node.Annotations[appliedDrainKey] == request {
		return nil
	}
	if err := d.patch(ctx, map[string]string{desiredDrainKey: request}, new(true)); err != nil {
		return err
	}
	if err := wait.PollUntilContextCancel(ctx, drainInterval, true, func(ctx context.Context) (bool, error) {
		return d.evictPods(ctx), nil
	}); err != nil {
		return fmt.Errorf("drain: %w", err)
	}
	return d.annotate(ctx, map[string]string{appliedDrainKey: request})
}

// evictPods makes one round of evictions, and reports whether none was needed.
func (d *daemon) evictPods(ctx context.Context) (empty bool) {
	pods, err := d.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector("spec.nodeName", d.name).String(),
		ResourceVersion: "0", // from the API server's cache, which is indexed by node
	})
	if err != nil {
		return false
	}
	empty = true
	for i := range pods.Items {
		pod := &pods.Items[i]
		if owner := metav1.GetControllerOf(pod); owner != nil && owner.Kind == "DaemonSet" {
			continue
		}
		empty = false
		if pod.DeletionTimestamp == nil {
			// A refusal is normal, and the next round asks again.
			_ = d.client.CoreV1().Pods(pod.Namespace).EvictV1(ctx, &policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
				DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
			})
		}
	}
	return empty
}

// finishDrain records that no drain is wanted any more, and uncordons if asked to.
func (d *daemon) finishDrain(ctx context.Context, config string, uncordon bool) error {
	request := drainRequest(constants.DrainerStateUncordon, config)
	annotations := map[string]string{desiredDrainKey: request, appliedDrainKey: request}
	if uncordon {
		return d.patch(ctx, annotations, new(false))
	}
	return d.annotate(ctx, annotations)
}
