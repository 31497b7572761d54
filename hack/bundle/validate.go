package main

import (
	"errors"
	"slices"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	interfaces "github.com/operator-framework/api/pkg/validation/interfaces"
)

// validators leaves out the deprecated ones, and the one that pulls images.
var validators = interfaces.Validators{
	validation.BundleValidator,
	validation.ClusterServiceVersionValidator,
	validation.CustomResourceDefinitionValidator,
	validation.ObjectValidator,
	validation.OperatorHubV2Validator,
	validation.StandardCapabilitiesValidator,
	validation.StandardCategoriesValidator,
	validation.AlphaDeprecatedAPIsValidator,
	validation.GoodPracticesValidator,
}

// validate reads the bundle back as OLM's tools do. A warning fails it too.
func validate(folder string) error {
	written, err := manifests.GetBundleFromDir(folder)
	if err != nil {
		return err
	}
	for _, result := range validators.Validate(written.ObjectsToValidate()...) {
		for _, finding := range slices.Concat(result.Errors, result.Warnings) {
			err = errors.Join(err, finding)
		}
	}
	return err
}
