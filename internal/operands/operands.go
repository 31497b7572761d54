// Package operands builds the objects that the operator keeps, and works out
// which writes bring the live ones in line. It imports no client.
//
// Nothing here has an owner reference to the KataConfig: a foreground deletion
// would collect the pool at once and strand its members.
package operands

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels that mark our objects.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ComponentLabel = "app.kubernetes.io/component"
	// Manager is the value of ManagedByLabel, and our name as a field manager.
	Manager = "katagate"
)

// The values of ComponentLabel on our pods.
const (
	ProbeComponent    = "probe"
	BootTestComponent = "boot-test"
	MonitorComponent  = "monitor"
)

// requiredSCC pins a pod to one SecurityContextConstraints.
const requiredSCC = "openshift.io/required-scc"

// Settings are the operator's own, as far as they shape its operands.
type Settings struct {
	Namespace string
	// Image is katagate's image, for the probe and the boot test.
	Image       string
	PullSecrets []string
	// MonitorImage wins over the KataConfig's.
	MonitorImage string
	OpenShift    bool
}

// IsOurs reports whether the object carries our mark.
func IsOurs(object metav1.Object) bool { return object.GetLabels()[ManagedByLabel] == Manager }

func ourMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{ManagedByLabel: Manager}}
}

func podLabels(component string) map[string]string {
	return map[string]string{ManagedByLabel: Manager, ComponentLabel: component}
}
