package openshift

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/katagate/katagate/internal/sandbox/retry"
)

// installCRDs installs OpenShift's own CRDs from dir, and stand-ins for the
// kinds that only the Machine Config Operator's controllers read. The schemas of
// those are large, and compiling them would slow every start.
func installCRDs(ctx context.Context, c client.Client, dir string) error {
	crds, err := readCRDs(dir)
	if err != nil {
		return fmt.Errorf("read OpenShift's CRDs: %w", err)
	}
	crds = append(crds,
		schemaless("machineconfiguration.openshift.io", "v1", "ControllerConfig", "controllerconfigs"),
		schemaless("machineconfiguration.openshift.io", "v1", "MachineOSConfig", "machineosconfigs"),
		schemaless("machineconfiguration.openshift.io", "v1", "MachineOSBuild", "machineosbuilds"),
		schemaless("config.openshift.io", "v1", "Scheduler", "schedulers"),
		schemaless("config.openshift.io", "v1", "FeatureGate", "featuregates"),
		schemaless("config.openshift.io", "v1", "Node", "nodes"),
		schemaless("config.openshift.io", "v1", "APIServer", "apiservers"),
		schemaless("config.openshift.io", "v1", "Image", "images"),
		schemaless("config.openshift.io", "v1", "ImageDigestMirrorSet", "imagedigestmirrorsets"),
		schemaless("config.openshift.io", "v1", "ImageTagMirrorSet", "imagetagmirrorsets"),
		schemaless("operator.openshift.io", "v1alpha1", "ImageContentSourcePolicy", "imagecontentsourcepolicies"),
	)
	if err := createAll(ctx, c, crds); err != nil {
		return err
	}
	for _, crd := range crds {
		if err := retry.Until(ctx, "wait for CRD "+crd.GetName(), func() error {
			return checkEstablished(ctx, c, crd.GetName())
		}); err != nil {
			return err
		}
	}
	return nil
}

func checkEstablished(ctx context.Context, c client.Client, name string) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &crd); err != nil {
		return err
	}
	if !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
		return errors.New("not established")
	}
	return nil
}

func readCRDs(dir string) ([]client.Object, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var crds []client.Object
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(data, crd); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func schemaless(group, version, kind, plural string) client.Object {
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: group,
			Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural, Singular: strings.ToLower(kind)},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: version, Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{
					OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
				},
			}},
		},
	}
}
