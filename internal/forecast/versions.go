package forecast

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
)

// The gate tells a fix from an unrelated change by the versions of the MachineConfigs in
// the target of kata-oc. So the forecast keeps those as the operator would observe them.

// nextVersions are those of kata-oc once it renders want, from its present sources in place of the earlier ones.
func (w *world) nextVersions(pool *mco.Pool, earlierSources []string, want facts.RenderedConfig) map[string]string {
	versions := map[string]string{}
	maps.Copy(versions, w.OwnPool.Versions)
	for _, source := range earlierSources {
		if !slices.Contains(pool.Sources, source) {
			delete(versions, source)
		}
	}
	baseline := w.OwnPool.Baseline
	for _, source := range pool.Sources {
		content, isOurs := w.ourContent(pool, source, want)
		inTarget, _ := w.ourContent(pool, source, w.Rendered[pool.Target])
		inBaseline, _ := w.ourContent(pool, source, w.Rendered[baseline.Config])
		switch {
		case !isOurs, content == inTarget && versions[source] != "":
		case content == inBaseline && baseline.Versions[source] != "":
			versions[source] = baseline.Versions[source]
		default:
			versions[source] = "planned " + content
		}
	}
	for _, config := range w.given {
		if len(config.partsChangedIn(pool)) > 0 {
			versions[config.Name] = "given"
		}
	}
	return versions
}

// ourContent is what one of our MachineConfigs has put into a rendered config.
func (w *world) ourContent(pool *mco.Pool, source string, rendered facts.RenderedConfig) (content string, isOurs bool) {
	switch {
	case w.isExtensionSource(pool, source):
		return fmt.Sprint(rendered.Extensions), true
	case source == katav1.SettingsConfigName:
		return fmt.Sprint(rendered.Settings), true
	case strings.HasPrefix(source, mcobjects.GeneratedLogLevel(pool.Name)):
		return rendered.LogLevel, true
	}
	return "", false
}

// rendersBaseline reports whether kata-oc is back at what all its nodes last ran. The MCO names
// a rendered config after its content, so the nodes that still run it are then up to date.
func (w *world) rendersBaseline(want facts.RenderedConfig) bool {
	baseline := w.OwnPool.Memory.Baseline
	rendered, isKnown := w.Rendered[baseline.Config]
	return isKnown && !differInOurs(rendered, want) && maps.Equal(baseline.Versions, w.OwnPool.Versions)
}

// finishImageBuild gives kata-oc the layered image that the MCO is building, and reports whether there was one.
func (w *world) finishImageBuild() bool {
	pool := &w.OwnPool
	hasNewContainerfile := pool.UnbuiltContainerfile != "" && pool.Versions != nil
	isBuilding := hasNewContainerfile || pool.ImageLags
	if hasNewContainerfile {
		pool.Image = memory.Image{Name: "planned-image", Containerfile: pool.UnbuiltContainerfile}
		pool.Versions = maps.Clone(pool.Versions)
		pool.Versions[mco.LayeredImage] = pool.Image.Containerfile
	}
	pool.UnbuiltContainerfile, pool.ImageLags = "", false
	return isBuilding
}
