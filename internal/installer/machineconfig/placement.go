package machineconfig

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/probe"
)

// writablePath is where a MachineConfig may put a drop-in. Nodes choose these paths.
var writablePath = regexp.MustCompile(`^/(etc|opt|var/opt)(/\w[-.\w]*)+$`)

// placement is the drop-ins that kata-oc should have.
type placement struct {
	config facts.SettingsConfig
	// awaited is set while no probe has said where one goes.
	awaited  cause.Cause
	problems []cause.Cause
}

// placeSettings leaves a drop-in as it is, or absent, if it has no place.
func (f fleet) placeSettings() placement {
	p := placement{config: facts.SettingsConfig{Intact: true}}
	var kept []facts.SettingsFile
	for _, file := range f.Intent.Settings.Files {
		place := f.findPlace(file)
		if place.isAwaited {
			p.awaited = awaitSettings(file.Handler)
		}
		file.Path = place.path
		problem := place.problem
		if file.Path != "" {
			problem = f.sharing(file)
		}
		stored, isStored := f.Settings.FileFor(file.Handler)
		switch {
		case problem != nil && isStored:
			p.problems, kept = append(p.problems, problem), append(kept, stored)
		case problem != nil:
			p.problems = append(p.problems, problem)
		case file.Path != "" || place.isAwaited:
			p.config.Files = append(p.config.Files, file)
		}
	}
	p.config.Files = withOneContentEach(f.withLeavingClasses(append(p.config.Files, kept...)))
	slices.SortFunc(p.config.Files, func(a, b facts.SettingsFile) int { return cmp.Compare(a.Handler, b.Handler) })
	return p
}

// place is where one drop-in goes, or why that is not known. It is empty if the first node will tell.
type place struct {
	path      string
	isAwaited bool
	problem   cause.Cause
}

// findPlace goes by what the probes report.
func (f fleet) findPlace(file facts.SettingsFile) place {
	found := f.findConfigFiles(file.Handler)
	paths := slices.Sorted(maps.Keys(found.nodes))
	stored, _ := f.Settings.FileFor(file.Handler)
	switch {
	case len(paths) == 0:
		return f.unreportedPlace(file, found)
	case len(paths) > 1:
		return place{problem: settingsInTwoPlaces{file.Handler, found.nodes[paths[0]], found.nodes[paths[1]]}}
	case !writablePath.MatchString(paths[0]):
		return place{problem: settingsUnwritable{file.Handler, found.nodes[paths[0]]}}
	case found.silent && paths[0] != stored.Path && f.givenSettings()[paths[0]] == "":
		return place{isAwaited: true}
	}
	return place{path: paths[0]}
}

// unreportedPlace is for a handler whose configuration no probe has named.
func (f fleet) unreportedPlace(file facts.SettingsFile, found configFiles) place {
	stored, isStored := f.Settings.FileFor(file.Handler)
	if isStored {
		return place{path: stored.Path}
	}
	former := f.placeBeforeDeletion(file)
	switch {
	case former != "" && !found.lacking:
		return place{path: former}
	case !found.installed:
		usual, _ := facts.UsualSettingsFile(file.Handler)
		return place{path: usual}
	case found.reported:
		return place{problem: settingsWithoutConfig(file.Handler)}
	}
	return place{isAwaited: true}
}

// givenSettings are the drop-ins that members have been sent. They outlast our MachineConfig, which may have been deleted.
func (f fleet) givenSettings() facts.Digests {
	given := facts.Digests{}
	maps.Copy(given, f.settingsIn(f.OwnPool.Baseline.Config))
	maps.Copy(given, f.settingsIn(f.OwnPool.Memory.Update.Target)) // the node that had it may be gone
	for _, m := range f.ours.members {
		maps.Copy(given, f.settingsIn(m.Node.Machine.Desired))
	}
	return given
}

// placeBeforeDeletion is where the members have the drop-in, if our MachineConfig is gone.
func (f fleet) placeBeforeDeletion(file facts.SettingsFile) string {
	if f.Settings != nil {
		return ""
	}
	given, digest := f.givenSettings(), probe.SettingsDigest(file.Content)
	var alike []string
	for path := range given {
		if given[path] == digest {
			alike = append(alike, path)
		}
	}
	if len(alike) == 1 {
		return alike[0]
	}
	usual, _ := facts.UsualSettingsFile(file.Handler)
	if given[usual] != "" {
		return usual
	}
	return ""
}

// withOneContentEach gives handlers that share a path the content of the first.
func withOneContentEach(files []facts.SettingsFile) []facts.SettingsFile {
	for i := range files {
		first := slices.IndexFunc(files, func(file facts.SettingsFile) bool { return file.Path == files[i].Path })
		files[i].Content = files[first].Content
	}
	return files
}

// withLeavingClasses keeps a removed class's drop-in while its pods run, as taking
// it away could drain them. One that has not reached all nodes is not worth that.
func (f fleet) withLeavingClasses(files []facts.SettingsFile) []facts.SettingsFile {
	for _, class := range f.Intent.Additional() {
		stored, isStored := f.Settings.FileFor(class.Handler)
		isDropped := class.Leaving && isStored && !slices.Contains(f.handlers(), class.Handler) && !slices.Contains(files, stored)
		if isDropped && f.isInBaseline(stored) && f.mayHavePodsOf(class) {
			files = append(files, stored)
		}
	}
	return files
}

func (f fleet) isInBaseline(file facts.SettingsFile) bool {
	return f.settingsIn(f.OwnPool.Baseline.Config)[file.Path] == probe.SettingsDigest(file.Content)
}

func (f fleet) mayHavePodsOf(leaving intent.Class) bool {
	return slices.ContainsFunc(f.ours.members, func(m *installer.Member) bool { return f.mayRunPodsOf(m, leaving) })
}

// mayRunPodsOf goes by the label too, which a node keeps until the API server has said that no such pod is left.
func (f fleet) mayRunPodsOf(m *installer.Member, leaving intent.Class) bool {
	return m.Node.Labels.Has(leaving.Label) || slices.Contains(f.Intent.ClassesInUse(m.Node.KataPods), leaving.Name)
}

// handlers are those that the spec names.
func (f fleet) handlers() []string {
	handlers := []string{f.Intent.Spec.RuntimeClass.Handler}
	for _, class := range f.Intent.Spec.AdditionalClasses {
		handlers = append(handlers, class.Handler)
	}
	return handlers
}

// configFiles is what the members of kata-oc say of one handler.
type configFiles struct {
	installed, reported bool
	// lacking is true if a probe has found that the handler has no configuration, and not just been unable to tell.
	lacking bool
	// silent is true if a node that is up has said nothing or cannot tell, and so may disagree.
	silent bool
	// nodes has one example for each path that a drop-in would have.
	nodes map[string]configOnNode
}

type configOnNode struct{ node, file string }

func (f fleet) findConfigFiles(handler string) configFiles {
	found := configFiles{nodes: map[string]configOnNode{}}
	last := ""
	for _, m := range f.ours.members {
		if m.State.Progress != installer.Installed || !f.hasExtension(m.Node.Machine.Current) {
			continue
		}
		// Of whichever boot, or a reboot would make the other nodes seem to agree.
		report := m.Node.LastReportOn(handler, f.Intent.Spec.RuntimeClass.Handler)
		found.installed, found.reported = true, found.reported || (report != nil && report.BootID == m.Node.BootID)
		switch {
		case report == nil:
			found.silent = found.silent || m.Node.Ready()
		case report.Kata.ConfigFile == "" && slices.ContainsFunc(report.Checks, hasFailed):
			found.lacking = true
		case report.Kata.ConfigFile == "":
			cannotTell := slices.ContainsFunc(report.Checks, isInconclusive)
			found.silent = found.silent || (cannotTell && m.Node.Ready())
		case report.Kata.ConfigFile != last:
			last = report.Kata.ConfigFile
			found.nodes[probe.SettingsFile(last)] = cmp.Or(found.nodes[probe.SettingsFile(last)], configOnNode{m.Node.Name, last})
		}
	}
	return found
}

func isInconclusive(check katav1.Check) bool { return check.Result == katav1.CheckUnknown }

func hasFailed(check katav1.Check) bool { return check.Result == katav1.CheckFail }

// sharing objects to a drop-in that the handler of another class would read too, unless that class asks for the same.
func (f fleet) sharing(file facts.SettingsFile) cause.Cause {
	for _, other := range f.handlers() {
		if other == file.Handler || f.findConfigFiles(other).nodes[file.Path] == (configOnNode{}) {
			continue
		}
		asksTheSame := func(wanted facts.SettingsFile) bool {
			return wanted.Handler == other && probe.SameSettings(wanted.Content, file.Content)
		}
		if !slices.ContainsFunc(f.Intent.Settings.Files, asksTheSame) {
			return settingsShared{file.Handler, other}
		}
	}
	return nil
}
