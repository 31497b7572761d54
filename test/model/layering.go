package model

import (
	"fmt"
	"hash/fnv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// This file plays on-cluster layering for the pool kata-oc. The MCO builds an image from the
// pool's rendered config and a Containerfile, and starts no node until that image is there.

const (
	currentImageKey = mcd.CurrentImageAnnotationKey
	desiredImageKey = mcd.DesiredImageAnnotationKey
	// BadContainerfile makes an image in which no guest image is built.
	BadContainerfile = "bad"
)

// BuildImages creates the MachineOSConfig of kata-oc, or edits its Containerfile. One word stands for that file.
func (w *World) BuildImages(containerfile string) {
	spec := mcfgv1.MachineOSConfigSpec{
		MachineConfigPool: mcfgv1.MachineConfigPoolReference{Name: katav1.PoolName},
		Containerfile:     []mcfgv1.MachineOSContainerfile{{Content: containerfile}},
	}
	w.askForReboots(1)
	if w.osConfig() == nil {
		w.put(&mcfgv1.MachineOSConfig{ObjectMeta: metav1.ObjectMeta{Name: katav1.PoolName}, Spec: spec})
		return
	}
	Edit(w, katav1.PoolName, func(config *mcfgv1.MachineOSConfig) { config.Spec = spec })
}

// RebuildImage has the MCO forget its builds, so that the same inputs make another image.
func (w *World) RebuildImage() {
	w.askForReboots(1)
	w.rebuilds++
	w.build()
}

// StopBuildingImages returns kata-oc to the stock image.
func (w *World) StopBuildingImages() {
	w.askForReboots(1)
	Delete[*mcfgv1.MachineOSConfig](w, katav1.PoolName)
}

func (w *World) osConfig() *mcfgv1.MachineOSConfig {
	return get[*mcfgv1.MachineOSConfig](w.live, katav1.PoolName)
}

// imageFor is empty for a pool that runs the stock image. Equal inputs make the same image, as the MCO reuses a build.
func (w *World) imageFor(pool *mcfgv1.MachineConfigPool) (image string, isBuilt bool) {
	config := w.osConfig()
	if config == nil || pool.Name != katav1.PoolName {
		return "", true
	}
	hash := fnv.New32()
	_, _ = fmt.Fprint(hash, pool.Spec.Configuration.Name, w.rebuilds)
	image = fmt.Sprintf("example.com/%s@sha256:%x", config.Spec.Containerfile[0].Content, hash.Sum32())
	return image, string(config.Status.CurrentImagePullSpec) == image
}

// build plays the build controller.
func (w *World) build() {
	if w.BuildsHang || w.osConfig() == nil || w.ourPool() == nil {
		return
	}
	image, isBuilt := w.imageFor(w.ourPool())
	if !isBuilt {
		_, digest, _ := strings.Cut(image, "sha256:")
		w.put(&mcfgv1.MachineOSBuild{
			ObjectMeta: metav1.ObjectMeta{Name: w.osConfig().Spec.Containerfile[0].Content + "-" + digest},
			Spec:       mcfgv1.MachineOSBuildSpec{MachineConfig: mcfgv1.MachineConfigReference{Name: w.ourPool().Spec.Configuration.Name}},
			Status:     mcfgv1.MachineOSBuildStatus{DigestedImagePushSpec: mcfgv1.ImageDigestFormat(image)},
		})
		Edit(w, katav1.PoolName, func(config *mcfgv1.MachineOSConfig) {
			config.Status.CurrentImagePullSpec = mcfgv1.ImageDigestFormat(image)
		})
	}
}

// wasSentTargetOf counts the image too in kata-oc, even one that is still being built.
func (h *Host) wasSentTargetOf(pool *mcfgv1.MachineConfigPool) bool {
	annotations := h.Node().Annotations
	image, _ := h.w.imageFor(pool)
	hasImage := pool.Name != katav1.PoolName || annotations[desiredImageKey] == image
	return annotations[desiredKey] == pool.Spec.Configuration.Name && hasImage
}

func (h *Host) changesImage() bool {
	annotations := h.Node().Annotations
	return annotations[currentImageKey] != annotations[desiredImageKey]
}

func isBadImage(image string) bool { return strings.Contains(image, "/"+BadContainerfile+"@") }
