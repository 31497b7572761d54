package observe

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	mcd "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan"
)

// nodeAnnotations are the ones that readNode looks at.
var nodeAnnotations = []string{
	mcd.CurrentMachineConfigAnnotationKey, mcd.DesiredMachineConfigAnnotationKey,
	mcd.MachineConfigDaemonStateAnnotationKey, mcd.MachineConfigDaemonReasonAnnotationKey,
	mcd.CurrentImageAnnotationKey, mcd.DesiredImageAnnotationKey,
	mcd.DesiredDrainerAnnotationKey, mcd.LastAppliedDrainerAnnotationKey,
	katav1.RoleRemovedAnnotation,
}

func readNode(node *corev1.Node) plan.Node {
	info := &node.Status.NodeInfo
	n := plan.Node{
		Name:         node.Name,
		UID:          node.UID,
		Labels:       node.Labels,
		BootID:       info.BootID,
		OS:           cmp.Or(node.Labels[corev1.LabelOSStable], info.OperatingSystem),
		Architecture: cmp.Or(info.Architecture, node.Labels[corev1.LabelArchStable]),
		// Not the label os_id, which newer RHCOS sets to "rhel" as well.
		PackageBased: strings.HasPrefix(info.OSImage, "Red Hat Enterprise Linux") && !strings.Contains(info.OSImage, "CoreOS"),
		Machine:      readMachine(node.Annotations),
		RoleRemovals: parseRoleRemovals(node.Annotations[katav1.RoleRemovedAnnotation]),
	}
	n.Ready, n.Unavailable = readConditions(node)
	if name, _, _ := strings.Cut(info.ContainerRuntimeVersion, ":"); name == "cri-o" || name == "containerd" {
		n.ContainerRuntime = name
	}
	for _, handler := range node.Status.RuntimeHandlers {
		n.RuntimeHandlers = append(n.RuntimeHandlers, handler.Name)
	}
	return n
}

func readConditions(node *corev1.Node) (ready bool, unavailable string) {
	for _, condition := range node.Status.Conditions {
		switch {
		case condition.Type == corev1.NodeReady:
			ready = condition.Status == corev1.ConditionTrue
		case condition.Type == corev1.NodeDiskPressure && condition.Status != corev1.ConditionFalse:
			unavailable = "short of disk space"
		case condition.Type == corev1.NodeNetworkUnavailable && condition.Status != corev1.ConditionFalse:
			unavailable = "without a network"
		}
	}
	switch {
	case !ready:
		return false, "not Ready"
	case node.Spec.Unschedulable:
		return true, plan.Cordoned
	}
	return true, unavailable
}

func readMachine(annotations map[string]string) plan.Machine {
	state, drain := annotations[mcd.MachineConfigDaemonStateAnnotationKey], annotations[mcd.DesiredDrainerAnnotationKey]
	return plan.Machine{
		Current:  annotations[mcd.CurrentMachineConfigAnnotationKey],
		Desired:  annotations[mcd.DesiredMachineConfigAnnotationKey],
		Idle:     state == mcd.MachineConfigDaemonStateDone,
		Degraded: state == mcd.MachineConfigDaemonStateDegraded || state == mcd.MachineConfigDaemonStateUnreconcilable,
		Reason:   annotations[mcd.MachineConfigDaemonReasonAnnotationKey],
		Draining: strings.HasPrefix(drain, mcd.DrainerStateDrain) && drain != annotations[mcd.LastAppliedDrainerAnnotationKey],
		Layered:  annotations[mcd.CurrentImageAnnotationKey] != "" || annotations[mcd.DesiredImageAnnotationKey] != "",
	}
}

// FormatRoleRemovals gives the value of katav1.RoleRemovedAnnotation.
func FormatRoleRemovals(removals plan.RoleRemovals) string {
	return strconv.Itoa(removals.Count) + " " + removals.Last.UTC().Format(time.RFC3339Nano)
}

// parseRoleRemovals takes a value that does not parse for one removal long ago,
// which is soon cleared.
func parseRoleRemovals(value string) plan.RoleRemovals {
	if value == "" {
		return plan.RoleRemovals{}
	}
	countText, lastText, _ := strings.Cut(value, " ")
	count, _ := strconv.Atoi(countText)
	last, _ := time.Parse(time.RFC3339Nano, lastText)
	return plan.RoleRemovals{Count: max(count, 1), Last: last}
}
