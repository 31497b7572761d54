package main

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/machine-config-operator/pkg/apis/machineconfiguration.openshift.io/v1"
	"github.com/openshift/machine-config-operator/pkg/controller/common"
	"github.com/openshift/machine-config-operator/pkg/controller/render"
	"github.com/openshift/machine-config-operator/pkg/daemon/constants"
	mcfgclient "github.com/openshift/machine-config-operator/pkg/generated/clientset/versioned/typed/machineconfiguration.openshift.io/v1"
	"github.com/openshift/machine-config-operator/pkg/version"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// bootstrap does the installer's part: it creates the ControllerConfig and
// renders each pool's first config, which spares the sandbox the render
// controller's delay at every start.
func bootstrap(ctx context.Context, client mcfgclient.MachineconfigurationV1Interface) error {
	controllerConfig, err := client.ControllerConfigs().Create(ctx, newControllerConfig(), metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("create the ControllerConfig: %w", err)
	}
	pools, err := client.MachineConfigPools().List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("list pools: %w", err)
	}
	for i := range pools.Items {
		if err := renderPool(ctx, client, &pools.Items[i], controllerConfig); err != nil {
			return fmt.Errorf("render pool %s: %w", pools.Items[i].Name, err)
		}
	}
	return nil
}

func renderPool(ctx context.Context, client mcfgclient.MachineconfigurationV1Interface,
	pool *mcfgv1.MachineConfigPool, controllerConfig *mcfgv1.ControllerConfig,
) error {
	// RunBootstrap names every config that it is given as a source, so give it only the pool's.
	list, err := client.MachineConfigs().List(ctx, metav1.ListOptions{
		LabelSelector: metav1.FormatLabelSelector(pool.Spec.MachineConfigSelector),
	})
	if err != nil {
		return err
	}
	sources := make([]*mcfgv1.MachineConfig, len(list.Items))
	for i := range list.Items {
		sources[i] = &list.Items[i]
	}
	pools, rendered, err := render.RunBootstrap([]*mcfgv1.MachineConfigPool{pool}, sources, controllerConfig)
	if err != nil {
		return err
	}
	if _, err := client.MachineConfigs().Create(ctx, rendered[0], metav1.CreateOptions{}); err != nil {
		return err
	}
	_, err = client.MachineConfigPools().Update(ctx, pools[0], metav1.UpdateOptions{})
	return err
}

// newControllerConfig returns the least that the controllers and their
// templates accept. It is born completed, as no template controller runs.
func newControllerConfig() *mcfgv1.ControllerConfig {
	return &mcfgv1.ControllerConfig{
		ObjectMeta: metav1.ObjectMeta{
			Name:        common.ControllerConfigName,
			Annotations: map[string]string{constants.GeneratedByVersionAnnotationKey: version.Raw},
		},
		Spec: mcfgv1.ControllerConfigSpec{
			ClusterDNSIP:               "172.30.0.10",
			BaseOSContainerImage:       "registry.invalid/rhcos:sandbox",
			ReleaseImage:               "registry.invalid/release:sandbox",
			RootCAData:                 []byte("unused"),
			KubeAPIServerServingCAData: []byte("unused"),
			Infra: &configv1.Infrastructure{Status: configv1.InfrastructureStatus{
				APIServerURL:         "https://api.sandbox.invalid:6443",
				APIServerInternalURL: "https://api-int.sandbox.invalid:6443",
				ControlPlaneTopology: configv1.HighlyAvailableTopologyMode,
				PlatformStatus:       &configv1.PlatformStatus{Type: configv1.NonePlatformType},
			}},
		},
		Status: mcfgv1.ControllerConfigStatus{
			ObservedGeneration: 1,
			Conditions: []mcfgv1.ControllerConfigStatusCondition{{
				Type:               mcfgv1.TemplateControllerCompleted,
				Status:             corev1.ConditionTrue,
				LastTransitionTime: metav1.Now(),
			}},
		},
	}
}
