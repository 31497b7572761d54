package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/katagate/katagate/internal/cli/report"
	"github.com/katagate/katagate/internal/cli/source"
)

func (a *App) statusCommand() *cobra.Command {
	var watch bool
	var timeout time.Duration
	var selector string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the rollout, with nodes grouped by phase and reason",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case watch && len(a.saved) > 0:
				return errors.New("--watch needs a live cluster, not --cluster")
			case timeout < 0 || (timeout > 0 && !watch):
				return errors.New("--timeout goes with --watch, and must not be negative")
			case watch && (selector != "" || a.wide):
				return errors.New("--watch follows the whole rollout, and takes neither --selector nor -o wide")
			case watch:
				return a.watch(cmd.Context(), timeout)
			}
			return a.showStatus(cmd.Context(), selector)
		},
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow the rollout until it finishes or halts")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "stop watching after this long, such as 2h")
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "list only the nodes with these labels, such as rack=a")
	a.addClusterFlag(cmd)
	return cmd
}

func (a *App) showStatus(ctx context.Context, selector string) error {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	cluster, err := a.readStatus(ctx)
	if err != nil {
		return err
	}
	status := report.NewStatus(cluster, a.Now())
	if !parsed.Empty() {
		matched, err := a.matchNodes(ctx, cluster, parsed)
		if err != nil {
			return err
		}
		status.Narrow(parsed.String(), matched)
	}
	if a.wide {
		status.Widen()
	}
	a.verdict = status.Verdict
	return a.print(status)
}

func (a *App) readStatus(ctx context.Context) (*source.Cluster, error) {
	if len(a.saved) > 0 {
		return a.readSaved()
	}
	live, err := a.connect()
	if err != nil {
		return nil, err
	}
	return live.ReadStatus(ctx)
}

// matchNodes goes by the labels of the Nodes, which a KataNode does not repeat.
func (a *App) matchNodes(ctx context.Context, saved *source.Cluster, selector labels.Selector) (sets.Set[string], error) {
	matched := sets.New[string]()
	if len(a.saved) > 0 {
		if len(saved.Nodes) == 0 {
			return nil, errors.New("--selector needs the nodes, which the saved cluster lacks; add: oc get nodes -o yaml")
		}
		for _, node := range saved.Nodes {
			if selector.Matches(labels.Set(node.Labels)) {
				matched.Insert(node.Name)
			}
		}
		return matched, nil
	}
	c, err := a.apiClient()
	if err != nil {
		return nil, err
	}
	var nodes metav1.PartialObjectMetadataList
	nodes.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("NodeList"))
	err = c.List(ctx, &nodes, client.MatchingLabelsSelector{Selector: selector})
	for i := range nodes.Items {
		matched.Insert(nodes.Items[i].Name)
	}
	return matched, err
}
