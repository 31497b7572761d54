package model

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
)

// RunAsForecast lets an edit or a deletion that was just made to a settled cluster
// run its course, and holds it to the forecast. A fault that no probe has seen yet
// may spare nodes, but never adds one that the forecast has not named.
func (w *World) RunAsForecast() {
	w.t.Helper()
	if w.Config() == nil {
		return
	}
	course := w.Plan()
	named, saysAtMost := namedInWaves(course), course.Settings != nil && len(course.Settings.NotKnown) > 0
	rebooted := sets.New[string]()

	before, foreseeable := w.Reboots(), !slices.ContainsFunc(w.Hosts(), (*Host).hidesAFault) && !strings.Contains(fmt.Sprint(w.Config().Spec), BadValue)
	w.Run(2 * time.Hour)
	for i, host := range w.Hosts() {
		if host.Reboots > before[i] {
			rebooted.Insert(host.Name)
		}
	}
	w.promise(named.Equal(rebooted) || (planNamesMore.allows(saysAtMost || !foreseeable) && named.Union(namedBehindUnprobed(course)).IsSuperset(rebooted)),
		fmt.Sprint("P10: the forecast names ", sets.List(named), ", and ", sets.List(rebooted), " reboot. Its holds: ", course.Holds))
}

func (h *Host) hidesAFault() bool {
	return (h.NoKVM && h.Record().Reason != katav1.ReasonNoVirtualization) || h.NoInitrd || h.ExtensionFails || h.failsBootTest()
}

func (w *World) accepts(hazard katav1.Hazard) bool {
	return w.Config() != nil && slices.Contains(w.Config().Spec.AcceptHazards, hazard)
}

// checkNothingIsTaken judges a write by what it takes from the nodes that somebody else gave them.
func (w *World) checkNothingIsTaken(before, after object) {
	switch after := after.(type) {
	case *mcfgv1.MachineConfigPool:
		tuned := get[*mcfgv1.MachineConfig](w.live, TuningName) != nil
		w.promise(before != nil || !tuned || w.accepts(katav1.HazardTunedWorkers), "P10: the pool is created, which costs the workers their tuning")
		w.promise(get[*mcfgv1.MachineConfig](w.live, LayeredName) == nil || w.accepts(katav1.HazardForeignInstall), "P10: the pool of a layered install is written to")
		w.pace.noteWrite(before, after)
	case *mcfgv1.MachineConfig:
		if was, ok := before.(*mcfgv1.MachineConfig); ok && bytes.Contains(was.Spec.Config.Raw, []byte(addOnPath)) {
			w.promise(bytes.Equal(was.Spec.Config.Raw, after.Spec.Config.Raw), "P10: "+after.Name+" loses a file that we did not write")
		}
	}
}

// checkKubeletSettings judges an enrolment.
func (w *World) checkKubeletSettings(host *Host) {
	had, gets := get[*mcfgv1.KubeletConfig](w.live, "worker"), get[*mcfgv1.KubeletConfig](w.live, katav1.PoolName)
	kept := had == nil || (gets != nil && bytes.Equal(had.Spec.KubeletConfig.Raw, gets.Spec.KubeletConfig.Raw))
	w.promise(kept || w.accepts(katav1.HazardWorkerKubeletConfig), "P10: "+host.Name+" is enrolled, which costs it its kubelet's settings")
}

// paceMemory tells the maxUnavailable that an admin gave kata-oc from one that the operator did.
type paceMemory struct{ written, admins *intstr.IntOrString }

func (m *paceMemory) ofAdmin(pool *mcfgv1.MachineConfigPool) *intstr.IntOrString {
	if ptr.Equal(pool.Spec.MaxUnavailable, m.written) {
		return m.admins
	}
	return pool.Spec.MaxUnavailable
}

func (m *paceMemory) noteWrite(before object, after *mcfgv1.MachineConfigPool) {
	next := paceMemory{written: after.Spec.MaxUnavailable}
	if was, ok := before.(*mcfgv1.MachineConfigPool); ok {
		next.admins = m.ofAdmin(was)
	}
	*m = next
}
