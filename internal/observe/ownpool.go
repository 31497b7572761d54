package observe

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
)

func (o *Objects) readOwnPool(live *mcfgv1.MachineConfigPool, config *katav1.KataConfig) facts.OwnPool {
	var pool facts.OwnPool
	pool.Memory, pool.Outdated = memory.ReadPool(live, config)
	pace := &pool.Memory.Pace
	if pace.Written == nil || !ptr.Equal(pace.Written, live.Spec.MaxUnavailable) {
		pace.Admins = live.Spec.MaxUnavailable
	}
	explainsPause := metav1.HasAnnotation(live.ObjectMeta, katav1.PausedByAnnotation) != pool.Memory.PausedSince.IsZero()
	pool.Ours = managed.IsOurs(live) || mcobjects.SelectsOurNodes(live)
	pool.Intact = mcobjects.IsPoolIntact(live) && explainsPause
	pool.HasOurPause = mcobjects.HasOurPause(live)

	pool.Image, pool.UnbuiltContainerfile = o.readImage(pool.Memory.Image)
	pool.ImageLags = o.imageLags(pool.Image.Name, live.Spec.Configuration.Name)
	pool.Versions = o.versionsIn(live.Spec.Configuration)
	if pool.Versions != nil && pool.Image.Name != "" {
		pool.Versions[mco.LayeredImage] = pool.Image.Containerfile // the image's name changes with each config
	}
	pool.Baseline = pool.Memory.Baseline
	if pool.Baseline.Config == "" {
		pool.Baseline = memory.Baseline{Config: live.Status.Configuration.Name, Versions: o.versionsIn(live.Status.Configuration)}
	}
	pool.Changes = changesOf(&pool, live.Spec.Configuration.Name)
	pool.SparesReboot = o.sparesReboot(pool.Baseline.Config, live.Spec.Configuration.Name)
	return pool
}

func changesOf(pool *facts.OwnPool, target string) []string {
	switch update := pool.Memory.Update; {
	case update.Target != "":
		return slices.Sorted(maps.Keys(update.Changed))
	case target == pool.Baseline.Config && pool.Image.Name == pool.Baseline.Image:
		return pool.Baseline.Changed
	case target == pool.Baseline.Config:
		return []string{mco.LayeredImage}
	case pool.Versions == nil || pool.Baseline.Versions == nil:
		return nil
	}
	return mco.Parts(pool.Baseline.Versions).Changed(pool.Versions)
}

// RememberedVersions has those sources of the target of kata-oc whose versions are in that pool's memory.
func (o *Objects) RememberedVersions() map[string]string {
	pool := o.Pool(katav1.PoolName)
	if pool == nil {
		return nil
	}
	remembered, _ := memory.ReadPool(pool, &katav1.KataConfig{}) // no earlier format has versions
	versions := o.versionsIn(pool.Spec.Configuration)
	maps.DeleteFunc(versions, func(name, version string) bool {
		return version != remembered.Baseline.Versions[name] && version != remembered.Update.Changed[name]
	})
	if image, unbuilt := o.readImage(remembered.Image); versions != nil && image == remembered.Image && unbuilt == "" {
		versions[mco.LayeredImage] = image.Containerfile
	}
	return versions
}

// versionsIn is nil until the watch has shown the rendered config, and so the edits that went into it.
func (o *Objects) versionsIn(configuration mcfgv1.MachineConfigPoolStatusConfiguration) map[string]string {
	rendered := o.MachineConfig(configuration.Name)
	if rendered == nil {
		return nil
	}
	versions := make(map[string]string, len(configuration.Source))
	for _, source := range configuration.Source {
		versions[source.Name] = cmp.Or(o.SavedVersions[source.Name], digest(o.contentOf(source.Name, rendered)))
	}
	return versions
}

// contentOf takes our own configs as they were rendered, since a repair writes them again
// unchanged. The files of others' configs are not kept, so their generation stands in.
func (o *Objects) contentOf(source string, rendered *mcfgv1.MachineConfig) []byte {
	config := o.MachineConfig(source)
	switch {
	case source == katav1.SettingsConfigName:
		return fmt.Append(nil, renderedSettings(rendered))
	case strings.HasPrefix(source, katav1.ExtensionConfigName):
		return fmt.Append(nil, slices.DeleteFunc(slices.Clone(rendered.Spec.Extensions), isOthersExtension))
	case strings.HasPrefix(source, mcobjects.GeneratedLogLevel(katav1.PoolName)) && (config == nil || !o.isOthersRuntimeConfig(config)):
		return []byte(renderedLogLevel(rendered))
	case config == nil:
		return nil
	}
	return fmt.Append(nil, config.UID, config.Generation, config.Spec.KernelArguments, config.Spec.Extensions)
}

func isOthersExtension(name string) bool { return !strings.HasSuffix(name, "-containers") }

// MachineConfig returns one by its name, or nil.
func (o *Objects) MachineConfig(name string) *mcfgv1.MachineConfig {
	for _, config := range o.MachineConfigs {
		if config.Name == name {
			return config
		}
	}
	return nil
}
