package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
)

// In the model a class is named after its handler.
var classNames = []string{GPU, Remote, TDX}

// labelMemory is what the checks remember of one class's label on one machine.
type labelMemory struct {
	// acceptedOn and unprovenSince are as for the role. testedOn is the boot of the last boot test that passed.
	acceptedOn, testedOn string
	unprovenSince        time.Time
	// lostOn is the boot on which the label went for a failing report, until it is given again or the node's removal is over.
	lostOn string
	// dropped is set once a usable spec has not selected the node for the class.
	dropped bool
	// wasGiven is set once the node has had the label.
	wasGiven bool
}

func (h *Host) memoryOf(class string) *labelMemory {
	return &h.labels[slices.Index(classNames, class)]
}

func (h *Host) isSelectedFor(config *kataConfig, name string) bool {
	return slices.ContainsFunc(config.Spec.AdditionalClasses, func(class katav1.AdditionalClass) bool {
		return class.Name == name && cmp.Or(class.Handler, name) == name && matches(class.NodeSelector, h.Node())
	})
}

func (h *Host) podsOf(class string) int {
	return len(slices.DeleteFunc(h.kataPods(), func(pod *corev1.Pod) bool { return *pod.Spec.RuntimeClassName != class }))
}

// podsNeedLabel leaves out idle pods if the spec no longer has the class, as those hold no removal.
func (h *Host) podsNeedLabel(config *kataConfig, name string) bool {
	isListed := slices.ContainsFunc(config.Spec.AdditionalClasses, func(class katav1.AdditionalClass) bool { return class.Name == name })
	return slices.ContainsFunc(h.kataPods(), func(pod *corev1.Pod) bool {
		return *pod.Spec.RuntimeClassName == name && h.w.isKnown(pod) && (isListed || h.w.holdsRemoval(pod))
	})
}

func (h *Host) reportFailsFor(handler string) bool {
	kataNode := get[*katav1.KataNode](h.w.live, h.Name)
	return kataNode != nil && kataNode.Status.Probe != nil && slices.ContainsFunc(kataNode.Status.Probe.Handlers, func(report katav1.HandlerReport) bool {
		return report.Name == handler && report.BootID == h.bootID && len(report.Problems) > 0 && report.Problems[0].Result == katav1.CheckFail
	})
}

// checkClassRecords holds what is said of the classes to P1.
func (w *World) checkClassRecords(host *Host, boot string, classes []katav1.ClassRecord) {
	for _, class := range classes {
		if slices.Contains(classNames, class.Name) && class.Phase == katav1.PhaseReady {
			w.promise(w.passed[boot+class.Name], "P1: "+class.Name+" is called Ready on "+host.Name+" with no passing report on that boot")
		}
	}
}

// noteClassesAtRest accepts a label that was kept across a reboot, once the class is called Ready.
func (h *Host) noteClassesAtRest() {
	for i, class := range classNames {
		if h.Class(class).Phase == katav1.PhaseReady && h.w.passed[h.bootID+class] && h.Has(katav1.ClassLabel(class)) {
			h.labels[i] = labelMemory{acceptedOn: h.bootID, testedOn: h.labels[i].testedOn, wasGiven: true}
		}
	}
}

func (h *Host) noteDroppedClasses(config *kataConfig) {
	for i, class := range classNames {
		h.labels[i].dropped = h.labels[i].dropped || !h.isSelectedFor(config, class)
	}
}

// checkClassLabels holds a write to a Node to P1, P2 and P5.
func (w *World) checkClassLabels(host *Host, after *corev1.Node) {
	isLetGo := !host.deselectedAt.IsZero() && !metav1.HasLabel(after.ObjectMeta, katav1.SelectedLabel)
	for _, class := range classNames {
		has, had := metav1.HasLabel(after.ObjectMeta, katav1.ClassLabel(class)), host.Has(katav1.ClassLabel(class))
		switch {
		case has && !had:
			w.checkClassLabelGiven(host, class)
		case had && !has:
			w.checkClassLabelTaken(host, class)
		}
		if isLetGo {
			host.memoryOf(class).lostOn = ""
		}
	}
}

func (w *World) checkClassLabelGiven(host *Host, class string) {
	subject, memory := host.Name+"'s label for "+class, host.memoryOf(class)
	refuted := host.reportFailsFor(class) && !evidenceTakesTime.allows(w.raced())
	w.promise(w.passed[host.bootID+class] && !host.down, "P1: "+subject+" is given with no passing report on this boot")
	w.promise(memory.testedOn == host.bootID || !w.testsBootsOf(class), "P1: "+subject+" is given with no boot test on this boot")
	w.promise(!refuted && !host.lacksHandler(), "P1: "+subject+" is given against the evidence")
	w.promise(slices.ContainsFunc(w.configsSeen(), func(config *kataConfig) bool {
		return (host.isSelected(config) && host.isSelectedFor(config, class)) || w.keepsSelection(config)
	}), "P1: "+subject+" is given unselected")
	memory.acceptedOn, memory.unprovenSince, memory.lostOn = host.bootID, time.Time{}, ""
	memory.wasGiven = true
}

// testsBootsOf knows that the other two classes are confidential or remote.
func (w *World) testsBootsOf(name string) bool {
	return !slices.ContainsFunc(w.configsSeen(), func(config *kataConfig) bool {
		tests := bootsSandbox(config) && name == GPU
		for _, class := range config.Spec.AdditionalClasses {
			if class.Name == name {
				tests = ptr.Deref(class.BootSandbox, tests)
			}
		}
		return !tests
	})
}

func (w *World) checkClassLabelTaken(host *Host, class string) {
	memory := host.memoryOf(class)
	dropped := slices.ContainsFunc(w.configsSeen(), func(config *kataConfig) bool {
		isDropped := !host.isSelectedFor(config, class)
		if selectionStays.allows(w.isUnusable(config) || isDeleted(config)) {
			isDropped = memory.dropped || (isDropped && !w.isUnusable(config))
		}
		isFree := !host.podsNeedLabel(config, class) || config.Spec.Rollout.KataPods == katav1.KataPodsDrain
		return isDropped && isFree
	})
	if memory.acceptedOn == host.bootID && host.reportFailsFor(class) {
		memory.lostOn = host.bootID
	}
	isDrained := host.isDrained() && !slices.ContainsFunc(host.kataPods(), func(pod *corev1.Pod) bool {
		return *pod.Spec.RuntimeClassName == class && w.isKnown(pod) && isRunning(get[*corev1.Pod](w.cached, pod.Name))
	})
	w.promise(host.mayLoseLabels() || dropped || isDrained || host.hasEvidenceAgainst(class), "P2: "+host.Name+"'s label for "+class+" is taken on silence, or under its pods")
	memory.acceptedOn, memory.unprovenSince = "", time.Time{}
}

// hasLostAClass is true while a class that worked on this boot fails, and is still wanted.
func (h *Host) hasLostAClass() bool {
	return h.deselectedAt.IsZero() && !annotationsLost.allows(h.lostItsPast) && slices.ContainsFunc(classNames, func(class string) bool {
		return h.memoryOf(class).lostOn == h.bootID && !h.memoryOf(class).dropped && h.reportFailsFor(class)
	})
}

// wasLastOfClass is true for a node that has been relabelled out of a class for which no node is left.
func (h *Host) wasLastOfClass(config *kataConfig, class string) bool {
	isLeftForIt := func(other *Host) bool {
		phase := other.Class(class).Phase
		canRunIt := phase == katav1.PhaseReady || phase == katav1.PhaseVerifying || phase == katav1.PhaseBroken
		return canRunIt && other.isSelected(config) && other.isSelectedFor(config, class)
	}
	return h.memoryOf(class).wasGiven && !h.isSelectedFor(config, class) && !h.w.anyHost(isLeftForIt)
}

func (h *Host) hasEvidenceAgainst(class string) bool {
	return h.memoryOf(class).acceptedOn != h.bootID || h.w.failed[h.bootID+class] ||
		h.lostHandlerOn == h.bootID || h.guestFailedOn == h.bootID || h.hasStuckTest(class)
}

// checkClassesAtRest requires that the operator has acted on all evidence against a class.
func (w *World) checkClassesAtRest(host *Host) {
	for _, class := range host.Classes() {
		subject, memory := host.Name+" keeps the label for "+class, host.memoryOf(class)
		switch {
		case memory.acceptedOn == host.bootID:
			w.promise(!host.reportFailsFor(class) && !host.lacksHandler(), "P2: "+subject+" against the evidence")
		case w.passed[host.bootID+class] && (writesAreRefused.allows(w.hinders(host)) || host.Record().Phase.Leaving() || host.Class(class).Phase.Leaving()):
			memory.unprovenSince = time.Time{} // the phase does not show this proof
		default:
			w.promise(keptForKataPods.allows(host.podsOf(class) > 0), "P2: "+subject+" with no proof of this boot")
			memory.unprovenSince = cmp.Or(memory.unprovenSince, w.now())
			w.promise(w.now().Sub(memory.unprovenSince) <= verifyTimeout(w.Config()), "P2: "+subject+" beyond verifyTimeout")
		}
	}
}

// checkClassCounts requires that status.classes tells of the labels.
func (w *World) checkClassCounts() {
	for _, class := range w.Config().Status.Classes {
		var ready int32
		for _, host := range w.Hosts() {
			if host.Has(katav1.ClassLabel(class.Name)) && host.Class(class.Name).Phase == katav1.PhaseReady && host.takesPods() {
				ready++
			}
		}
		w.promise(class.Handler == "kata" || class.ReadyNodeCount == ready, fmt.Sprintf("P7: %s counts %d ready nodes, and has %d", class.Name, class.ReadyNodeCount, ready))
	}
}

// checkSettings judges a write of the pool's drop-ins.
func (w *World) checkSettings(after object) {
	var want map[string]string
	if after != nil {
		want = dropInsOf(after.(*mcfgv1.MachineConfig))
	}
	w.checkNewContent("settings", func(config *mcfgv1.MachineConfig) bool { return maps.Equal(dropInsOf(config), want) })
}
