package machineconfig

import (
	"maps"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/probe"
)

// withLeavingClasses keeps a removed class's drop-in while its pods run, as taking it away could drain them.
// Nor does it go by itself while settings are on trial, as the gate would take that for a fix.
func (f fleet) withLeavingClasses(wanted []facts.SettingsFile) []facts.SettingsFile {
	leaving := f.filesOfRemovedClasses()
	if !f.areOnTrial(slices.Concat(wanted, leaving)) {
		leaving = slices.DeleteFunc(leaving, func(file facts.SettingsFile) bool { return !f.mayHavePodsOf(file.Handler) })
	}
	return slices.Concat(wanted, leaving)
}

// filesOfRemovedClasses leaves out a drop-in that has not reached all nodes, as it is not worth keeping.
func (f fleet) filesOfRemovedClasses() (files []facts.SettingsFile) {
	if f.Settings == nil {
		return nil
	}
	inBaseline := f.Rendered[f.OwnPool.Baseline.Config].Settings
	for _, file := range f.Settings.Files {
		if !slices.Contains(f.handlers(), file.Handler) && inBaseline[file.Path] == probe.SettingsDigest(file.Content) {
			files = append(files, file)
		}
	}
	return files
}

// areOnTrial reports whether the update in hand brings just these drop-ins.
func (f fleet) areOnTrial(files []facts.SettingsFile) bool {
	_, changesSettings := f.OwnPool.Memory.Update.Changed[katav1.SettingsConfigName]
	config := facts.SettingsConfig{Files: withOneContentEach(files)}
	return changesSettings && maps.Equal(config.Digests(), f.renderedSettings())
}

// mayHavePodsOf goes by the label too, which a node keeps until the API server has said that no such pod is left.
func (f fleet) mayHavePodsOf(handler string) bool {
	return slices.ContainsFunc(f.Intent.Additional(), func(class intent.Class) bool {
		mayRunIt := func(m *installer.Member) bool {
			return m.Node.Labels.Has(class.Label) || slices.Contains(f.Intent.ClassesInUse(m.Node.KataPods), class.Name)
		}
		return class.Handler == handler && slices.ContainsFunc(f.ours.members, mayRunIt)
	})
}
