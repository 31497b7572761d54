package source

import (
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
)

// readNodeConfig does without the worker latency profile if the user may not read it.
func (c *Cluster) readNodeConfig(ctx context.Context, reader client.Reader) error {
	var list configv1.NodeList
	err := reader.List(ctx, &list)
	if apierrors.IsForbidden(err) {
		return nil
	}
	for i := range list.Items {
		c.Add(&list.Items[i])
	}
	c.APIs.NodeConfig = true
	return err
}

// readLayering does without the pools' images if the user may not read them.
func (c *Cluster) readLayering(ctx context.Context, reader client.Reader) error {
	var list mcfgv1.MachineOSConfigList
	err := reader.List(ctx, &list)
	if apierrors.IsForbidden(err) {
		return nil
	}
	for i := range list.Items {
		c.Add(&list.Items[i])
	}
	c.APIs.Layering = true
	return err
}

// ImageUnseen reports whether a node of kata-oc has a layered image, and the pool's was not read.
func (c *Cluster) ImageUnseen() bool {
	return !c.APIs.Layering && slices.ContainsFunc(c.Nodes, func(node *corev1.Node) bool {
		machine := mco.ReadMachine(node)
		return machine.Uses(katav1.PoolName) && machine.Layered()
	})
}

// LatencyProfileUnseen reports whether there may be a worker latency profile that was not read.
func (c *Cluster) LatencyProfileUnseen() bool {
	return c.APIs.MachineConfig && !c.APIs.NodeConfig && c.NodeConfig == nil
}

// UpgradeUnseen reports whether the ClusterVersion is missing, which every cluster with an MCO has.
func (c *Cluster) UpgradeUnseen() bool { return c.APIs.MachineConfig && len(c.ClusterVersions) == 0 }
