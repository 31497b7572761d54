package model

import (
	"fmt"
	"slices"

	nodev1 "k8s.io/api/node/v1"
)

const (
	goodSettings = `settings: "hypervisor.qemu.default_memory = 4096"`
	badSettings  = `settings: "hypervisor.qemu.initrd = '` + BadValue + `'"`

	noGPULabel = "no-gpu"
	gpuClass   = "{name: " + GPU + ", nodeSelector: {matchLabels: {rack: '0'}, matchExpressions: [{key: " + noGPULabel + ", operator: DoesNotExist}]}}"
	twoClasses = "additionalClasses: [{name: " + TDX + "}, " + gpuClass + "], "
)

// drawClasses chooses what each spec from now on says of classes and settings.
func (h *history) drawClasses() {
	h.classes = pick(h.t, "classes", "", twoClasses, twoClasses, "additionalClasses: ["+gpuClass+"], ")
	if h.external {
		return
	}
	if pick(h.t, "a class has settings", false, false, false, true) {
		h.classes = "additionalClasses: [{name: " + TDX + ", " + pick(h.t, "its settings", goodSettings, badSettings) + "}], "
	}
	if settings := pick(h.t, "settings", "", "", goodSettings, goodSettings, badSettings); settings != "" {
		h.classes += "runtimeClass: {" + settings + "}, "
	}
}

// classEvents change, use and break the classes.
func (h *history) classEvents() map[string]func() {
	return map[string]func(){
		"classes or settings are edited": func() {
			h.drawClasses()
			h.apply(pick(h.t, "rest", "", "rollout: {maxUnavailable: 2, verifyTimeout: 1m}", "rollout: {paused: true}"))
		},
		"firmware breaks or heals":          h.onHost(func(host *Host) { host.NoFirmware = !host.NoFirmware }),
		"TDX is lost or returns":            h.onHost(func(host *Host) { host.TDX, host.hadTDX = host.hadTDX, host.TDX }),
		"a node leaves a class, or returns": h.toggle(noGPULabel + "=true"),
		"a pod of a class is created": h.onHost(func(host *Host) {
			class := pick(h.t, "class", TDX, GPU)
			isAdmitted := get[*nodev1.RuntimeClass](h.live, class) != nil
			if isAdmitted && slices.Contains(host.Classes(), class) && !host.Node().Spec.Unschedulable {
				h.StartPod(h.newPodName(), class, host)
			}
		}),
	}
}

// checkClassesSettled requires exactly the labels and the drop-ins that the spec asks for.
func (h *history) checkClassesSettled(host *Host) {
	var want []string
	for _, class := range classNames {
		if host.HasRole() && host.isSelectedFor(h.Config(), class) && host.hasHardwareFor(class) {
			want = append(want, class)
		}
	}
	h.promise(slices.Equal(host.Classes(), want), fmt.Sprint("P8: ", host.Name, " ends with the classes ", host.Classes(), " and not ", want))
	h.promise(!host.namesOurConfig() || host.Settings("kata") == h.Config().Spec.RuntimeClass.Settings, "P8: "+host.Name+" ends with other settings than the spec has")
}
