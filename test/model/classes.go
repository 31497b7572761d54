package model

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/runtime"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/mcobjects"
	"github.com/katagate/katagate/internal/probe"
)

// The handlers that the extension ships beside kata.
const (
	TDX    = "kata-tdx"
	GPU    = "kata-gpu"
	Remote = "kata-remote"
)

// BadValue is a path that no host has. Settings that name it stop that handler's pods.
const BadValue = "/missing"

var mainSettingsFile = (&Host{}).settingsFile("kata")

func (h *Host) configFile(handler string) string {
	if h.SharesConfig && handler == GPU {
		handler = "kata"
	}
	folder := map[string]string{"kata": h.MainFolder, Remote: "/remote", TDX: "/" + TDX, GPU: "/" + GPU}[handler]
	if h.OldKata {
		return "/usr/share/kata-containers" + folder + "/configuration.toml"
	}
	return "/etc/kata-containers" + folder + "/configuration.toml"
}

// Settings is the content of a handler's drop-in on the host.
func (h *Host) Settings(handler string) string {
	return h.dropIns[h.settingsFile(handler)]
}

func (h *Host) settingsFile(handler string) string { return probe.SettingsFile(h.configFile(handler)) }

func (h *Host) hasBadSettings(handler string) bool {
	return strings.Contains(h.Settings(handler), BadValue)
}

func (h *Host) hasHandler(handler string) bool {
	return h.Installed && (handler == "kata" || slices.Contains(classNames, handler))
}

func (h *Host) kataInfo(handler string) (info katav1.KataInfo) {
	if h.hasHandler(handler) && !h.Unreadable {
		info = katav1.KataInfo{Version: "3.31.0", Hypervisor: map[bool]string{false: "qemu", true: "remote"}[handler == Remote], ConfigFile: h.configFile(handler)}
		info.Confidential = handler == TDX
		if content := h.Settings(handler); content != "" {
			info.SettingsDigest, info.SettingsOverride = probe.SettingsDigest(content), h.Override
		}
	}
	return info
}

func (h *Host) configDigest(handler string) string {
	return "digest-" + strconv.Itoa(h.ConfigEdits) + h.kataInfo(handler).SettingsDigest
}

// hasHardwareFor is the truth, which a probe can tell only once Kata is installed.
func (h *Host) hasHardwareFor(handler string) bool {
	return handler == Remote || (!h.NoKVM && (handler != TDX || h.TDX))
}

func (h *Host) problems(handler string) (found []katav1.Check) {
	fails := func(when bool, name string, stage katav1.CheckStage) {
		if when {
			found = append(found, katav1.Check{Name: name, Stage: stage, Result: katav1.CheckFail, Message: "missing"})
		}
	}
	shipped := h.hasHandler(handler)
	fails(h.NoKVM && (!shipped || handler != Remote), "kvm", katav1.StageHardware)
	if fails(!shipped, "handler", katav1.StageRuntime); shipped {
		fails(h.hasBadSettings(handler) || (handler == GPU && (h.NoInitrd || h.badConfig)), "initrd", katav1.StageRuntime)
		fails(handler == TDX && h.NoFirmware, "firmware", katav1.StageRuntime)
		fails(handler == TDX && !h.TDX, "protection", katav1.StageHardware)
		fails(handler == Remote && !h.Adaptor, "socket", katav1.StageRuntime)
	}
	return found
}

// reportHandlers follows the handlers that the probe's arguments name.
func (h *Host) reportHandlers(args []string) (reports []katav1.HandlerReport) {
	for _, arg := range args {
		names, found := strings.CutPrefix(arg, "--additional-handlers=")
		if !found {
			continue
		}
		for handler := range strings.SplitSeq(names, ",") {
			report := katav1.HandlerReport{Name: handler, BootID: h.bootID, ConfigDigest: h.configDigest(handler), Kata: h.kataInfo(handler), Problems: h.problems(handler)}
			switch {
			case h.Unreadable:
				report.Problems = []katav1.Check{{Name: "kvm", Stage: katav1.StageHardware, Result: katav1.CheckUnknown, Message: "permission denied"}}
			case len(report.Problems) == 0:
				h.w.passed[h.bootID+handler], h.w.fleet.anyPassed = true, true
			default:
				h.w.failed[h.bootID+handler] = true
			}
			reports = append(reports, report)
		}
	}
	return reports
}

// Classes names the additional classes whose label the node has.
func (h *Host) Classes() (names []string) {
	for _, key := range slices.Sorted(maps.Keys(h.Node().Labels)) {
		if name, found := strings.CutPrefix(key, katav1.ClassLabelPrefix); found {
			names = append(names, name)
		}
	}
	return names
}

// Class is the operator's record of one class on the node, empty if there is none.
func (h *Host) Class(name string) katav1.ClassRecord {
	if kataNode := get[*katav1.KataNode](h.w.live, h.Name); kataNode != nil {
		for _, class := range kataNode.Status.Classes.All() {
			if class.Name == name {
				return class
			}
		}
	}
	return katav1.ClassRecord{}
}

func filesOf(raw []byte) []mcobjects.IgnitionFile {
	return mcobjects.ReadIgnition(raw, func(string) bool { return true }).Storage.Files
}

// joinFiles makes one Ignition config of two.
func joinFiles(a, b []byte) []byte {
	if b == nil {
		return a
	}
	var joined mcobjects.Ignition
	joined.Storage.Files = append(filesOf(a), filesOf(b)...)
	raw, _ := json.Marshal(joined) // strings always marshal
	return raw
}

func dropInsOf(config *mcfgv1.MachineConfig) map[string]string {
	dropIns := map[string]string{}
	if len(config.Spec.Config.Raw) > 0 {
		for _, file := range mcobjects.ReadIgnition(config.Spec.Config.Raw, mcobjects.IsSettingsFile).Storage.Files {
			dropIns[file.Path] = file.Content()
		}
	}
	return dropIns
}

// otherFilesOf is the content of the files that are no drop-ins of Kata's.
func otherFilesOf(raw []byte) (content string) {
	for _, file := range filesOf(raw) {
		if !mcobjects.IsSettingsFile(file.Path) {
			content += file.Content()
		}
	}
	return content
}

// isSpared reports whether the node disruption policy lets a node take a config as it runs.
func (w *World) isSpared(current, desired *mcfgv1.MachineConfig) bool {
	rest := func(config *mcfgv1.MachineConfig) string {
		spec := config.Spec
		spec.Config = runtime.RawExtension{}
		raw, _ := json.Marshal(spec) // it is plain data
		return string(raw) + otherFilesOf(config.Spec.Config.Raw)
	}
	return w.SparesSettings && rest(current) == rest(desired) && !maps.Equal(dropInsOf(current), dropInsOf(desired))
}
