// Package verb holds the plugin's only writes. Each verb decides on one merge
// patch, which an admin could as well make in a file.
package verb

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/identity"
)

// conflicts is generous, as each status that the operator writes is one too.
var conflicts = wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1}

// Verb is one request of an admin.
type Verb struct {
	// node is nil for a verb that edits the KataConfig.
	node *string
	// approves is true for the verb that needs subject.waiting.
	approves bool
	decide   func(subject) (Outcome, error)
}

// subject is what a verb goes by.
type subject struct {
	config *katav1.KataConfig
	// waiting is status.approvals, and then the new runs of stages whose turn is still to come.
	waiting []katav1.PendingApproval
	// These are set for a verb that edits a node.
	node        *facts.Node
	phase       katav1.Phase
	reason      katav1.Reason
	annotations map[string]string
}

// Do carries the verb out. In a dry run the API server checks the patch, and stores nothing.
func (v Verb) Do(ctx context.Context, c client.Client, dryRun bool) (*Outcome, error) {
	var outcome Outcome
	err := retry.RetryOnConflict(conflicts, func() error {
		s, target, err := v.read(ctx, c)
		if err != nil {
			return err
		}
		outcome, err = v.decide(s)
		if err != nil {
			return err
		}
		outcome.Kind, outcome.Name, outcome.DryRun = "KataConfig", target.GetName(), dryRun
		if v.node != nil {
			outcome.Kind = "Node"
		}
		return outcome.write(ctx, c, target)
	})
	return &outcome, err
}

func (o *Outcome) write(ctx context.Context, c client.Client, target client.Object) error {
	options := []client.PatchOption{client.FieldOwner(fieldManager)}
	if o.DryRun {
		options = append(options, client.DryRunAll)
	} else if err := adoptFormerFields(ctx, c, target); err != nil {
		return err
	}
	if !o.Changed {
		return nil
	}
	patch := o.Patch
	if o.locks {
		patch.Metadata.ResourceVersion = target.GetResourceVersion()
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return c.Patch(ctx, target, client.RawPatch(types.MergePatchType, data), options...)
}

// read also returns the object to patch.
func (v Verb) read(ctx context.Context, c client.Reader) (subject, client.Object, error) {
	config, err := ActiveConfig(ctx, c)
	if err == nil && v.approves {
		waiting, err := readWaiting(ctx, c, config)
		return subject{config: config, waiting: waiting}, config, err
	}
	if err != nil || v.node == nil {
		return subject{config: config}, config, err
	}
	node, record, key := &corev1.Node{}, &katav1.KataNode{}, client.ObjectKey{Name: *v.node}
	noSuchNode := fmt.Errorf("there is no node %q; see: oc get nodes", key.Name)
	if len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return subject{}, nil, noSuchNode
	}
	if err := c.Get(ctx, key, node); apierrors.IsNotFound(err) {
		return subject{}, nil, noSuchNode
	} else if err != nil {
		return subject{}, nil, err
	}
	objects := observe.Objects{Nodes: []*corev1.Node{node}}
	if err := c.Get(ctx, key, record); err == nil {
		objects.Add(record)
	} else if !apierrors.IsNotFound(err) {
		return subject{}, nil, err
	}
	n := &objects.Snapshot(config, facts.Options{}).Nodes[0]
	last := objects.LastStatus(config).Record(n)
	return subject{config: config, node: n, phase: last.Phase, reason: last.Reason, annotations: node.Annotations}, node, nil
}

// ActiveConfig reads the KataConfig that the operator follows.
func ActiveConfig(ctx context.Context, c client.Reader) (*katav1.KataConfig, error) {
	var list katav1.KataConfigList
	if err := c.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	configs := make([]*katav1.KataConfig, len(list.Items))
	for i := range list.Items {
		configs[i] = &list.Items[i]
	}
	if config, _ := identity.Active(configs); config != nil {
		return config, nil
	}
	return nil, errors.New("there is no active KataConfig, so nothing was changed; see: oc kata status")
}
