package observe

import (
	"cmp"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
)

// OwnOSConfig returns the MachineOSConfig of kata-oc, or nil.
func (o *Objects) OwnOSConfig() *mcfgv1.MachineOSConfig {
	for _, layering := range o.OSConfigs {
		if layering.Spec.MachineConfigPool.Name == katav1.PoolName {
			return layering
		}
	}
	return nil
}

// readImage returns the layered image of kata-oc, and the version of a Containerfile that has no image yet.
func (o *Objects) readImage(remembered memory.Image) (image memory.Image, unbuilt string) {
	layering := o.OwnOSConfig()
	if layering == nil {
		return memory.Image{}, ""
	}
	image = memory.Image{
		Name:          string(layering.Status.CurrentImagePullSpec),
		Containerfile: cmp.Or(o.SavedVersions[mco.LayeredImage], digest(fmt.Append(nil, layering.Spec.Containerfile))),
	}
	switch {
	case image.Name == "":
		return memory.Image{}, image.Containerfile
	case image.Name == remembered.Name && image != remembered:
		return remembered, image.Containerfile
	}
	return image, ""
}

// imageLags reports whether an image is known to have been built only for other rendered configs.
// Its name cannot tell, as the MCO reuses an image for a config that needs no new one.
func (o *Objects) imageLags(image, config string) bool {
	var builtFor []string
	for _, build := range o.OSBuilds {
		if image != "" && string(build.Status.DigestedImagePushSpec) == image {
			builtFor = append(builtFor, build.Spec.MachineConfig.Name)
		}
	}
	return len(builtFor) > 0 && !slices.Contains(builtFor, config)
}
