package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/observe"
)

var errUpdateHeld = errors.New("the operator is removed, but the pool kata-oc stays paused, because it holds an update that katagate has not proven. " +
	"Until it is resumed, its nodes get no config and no cluster upgrade. Install katagate again, or let the update reach every node unchecked with: " +
	mcobjects.ResumeCommand)

func newResumePoolCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume-pool",
		Short: "Lift katagate's pause of the pool kata-oc, once the operator is removed",
		Long: `Lift katagate's pause of the pool kata-oc, once the operator is removed. "helm uninstall" runs this.

It fails, and changes nothing, if the MCO would then update a node: that update
may be one that broke Kata, and nothing would stop it.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			restConfig, err := config.GetConfig()
			if err != nil {
				return err
			}
			c, err := client.New(restConfig, client.Options{Scheme: observe.NewScheme()})
			if err != nil {
				return err
			}
			return retry.RetryOnConflict(retry.DefaultBackoff, func() error { return resumePool(cmd.Context(), c) })
		},
	}
	cmd.Flags().AddGoFlag(flag.Lookup(config.KubeconfigFlagName))
	return cmd
}

func resumePool(ctx context.Context, c client.Client) error {
	pool := &mcfgv1.MachineConfigPool{}
	err := c.Get(ctx, client.ObjectKey{Name: katav1.PoolName}, pool)
	if meta.IsNoMatchError(err) { // a hosted cluster may serve the MCO's group without its pools
		return nil
	}
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	if !mcobjects.HasOurPause(pool) {
		return nil
	}
	if mcobjects.AwaitsUpdate(pool) {
		return errUpdateHeld
	}
	patch := client.MergeFromWithOptions(pool, client.MergeFromWithOptimisticLock{})
	if err := c.Patch(ctx, mcobjects.ResumedPool(pool), patch, client.FieldOwner(managed.Manager)); err != nil {
		return fmt.Errorf("resuming the pool %s: %w", katav1.PoolName, err)
	}
	return nil
}
