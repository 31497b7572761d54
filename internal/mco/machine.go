// Package mco knows the rules of OpenShift's Machine Config Operator (MCO): which
// pool a node is in, when it is done, and how many more nodes a pool will update.
// The sandbox, which runs the MCO's own controllers, checks them.
package mco

import (
	"strings"

	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
)

// Annotations are those of a Node that ReadMachine looks at.
var Annotations = []string{
	mcd.CurrentMachineConfigAnnotationKey, mcd.DesiredMachineConfigAnnotationKey,
	mcd.MachineConfigDaemonStateAnnotationKey, mcd.MachineConfigDaemonReasonAnnotationKey,
	mcd.CurrentImageAnnotationKey, mcd.DesiredImageAnnotationKey,
	mcd.DesiredDrainerAnnotationKey, mcd.LastAppliedDrainerAnnotationKey,
}

// Machine is a node as the MCO sees it. The node writes its strings itself.
type Machine struct {
	// Current and Desired name rendered configs.
	Current, Desired string
	// Idle is the state Done, and Degraded is Degraded or Unreconcilable.
	Idle, Degraded bool
	Reason         string
	// Drained is true from the end of a drain until the node is uncordoned.
	Draining, Drained bool
	// CurrentImage and DesiredImage are set with on-cluster layering.
	CurrentImage, DesiredImage string
	Unavailable                Unavailable
}

// Unavailable is why the MCO passes over a node, whatever its config. It is empty
// for a node that it would pick.
type Unavailable string

// The values of Unavailable.
const (
	NotReady     Unavailable = "not Ready"
	Cordoned     Unavailable = "cordoned"
	DiskPressure Unavailable = "short of disk space"
	NoNetwork    Unavailable = "without a network"
)

// ReadMachine reads a Node.
func ReadMachine(node *corev1.Node) Machine {
	annotations := node.Annotations
	state, drain := annotations[mcd.MachineConfigDaemonStateAnnotationKey], annotations[mcd.DesiredDrainerAnnotationKey]
	asksForDrain := strings.HasPrefix(drain, mcd.DrainerStateDrain)
	isApplied := drain == annotations[mcd.LastAppliedDrainerAnnotationKey]
	return Machine{
		Current:      annotations[mcd.CurrentMachineConfigAnnotationKey],
		Desired:      annotations[mcd.DesiredMachineConfigAnnotationKey],
		Idle:         state == mcd.MachineConfigDaemonStateDone,
		Degraded:     state == mcd.MachineConfigDaemonStateDegraded || state == mcd.MachineConfigDaemonStateUnreconcilable,
		Reason:       annotations[mcd.MachineConfigDaemonReasonAnnotationKey],
		Draining:     asksForDrain && !isApplied,
		Drained:      asksForDrain && isApplied,
		CurrentImage: annotations[mcd.CurrentImageAnnotationKey],
		DesiredImage: annotations[mcd.DesiredImageAnnotationKey],
		Unavailable:  unavailable(node),
	}
}

func unavailable(node *corev1.Node) (why Unavailable) {
	ready := false
	for _, condition := range node.Status.Conditions {
		switch {
		case condition.Type == corev1.NodeReady:
			ready = condition.Status == corev1.ConditionTrue
		case condition.Type == corev1.NodeDiskPressure && condition.Status != corev1.ConditionFalse:
			why = DiskPressure
		case condition.Type == corev1.NodeNetworkUnavailable && condition.Status != corev1.ConditionFalse:
			why = NoNetwork
		}
	}
	switch {
	case !ready:
		return NotReady
	case node.Spec.Unschedulable:
		return Cordoned
	}
	return why
}

// Managed reports whether the MCO's daemon has ever run on the node.
func (m Machine) Managed() bool { return m.Current != "" }

// Done reports whether the MCO has nothing in hand on the node.
func (m Machine) Done() bool {
	return m.Idle && m.Managed() && m.Current == m.Desired && m.CurrentImage == m.DesiredImage
}

// Layered reports whether the node runs, or is moving to, an image that was built on the cluster.
func (m Machine) Layered() bool { return m.CurrentImage != "" || m.DesiredImage != "" }

// Updating reports whether the MCO is at work on the node.
func (m Machine) Updating() bool { return m.Managed() && !m.Done() && !m.Degraded }

// Available reports whether the MCO would start an update on the node. One that
// is not takes up a place in its pool.
func (m Machine) Available() bool { return m.Done() && m.Unavailable == "" }

// Obstacle says in a few words why the MCO would start no update on the node, if it is not updating.
func (m Machine) Obstacle() string {
	switch {
	case m.Degraded:
		return "degraded"
	case !m.Managed():
		return "without the MCO's annotations"
	}
	return string(m.Unavailable)
}

// Uses reports whether the node runs, or is moving to, a config of the pool.
func (m Machine) Uses(pool string) bool {
	return IsRenderedFor(m.Current, pool) || IsRenderedFor(m.Desired, pool)
}

// IsRenderedFor reports whether a name is rendered-POOL-HASH.
func IsRenderedFor(config, pool string) bool {
	cut := strings.LastIndexByte(config, '-')
	name, rendered := strings.CutPrefix(config[:max(cut, 0)], "rendered-")
	return rendered && name == pool
}
