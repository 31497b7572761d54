package observe

import (
	"maps"
	"slices"
	"strings"

	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/facts"
)

// readClass reads a RuntimeClass other than the main one.
func readClass(class *nodev1.RuntimeClass) facts.LiveClass {
	live := facts.LiveClass{
		AdditionalClass: katav1.AdditionalClass{Name: class.Name, Handler: class.Handler},
		Ours:            operands.IsClassFor(class, katav1.ClassLabel(class.Name)),
		Old:             !managed.IsOurs(class) && slices.ContainsFunc(class.OwnerReferences, managed.IsKataConfig),
		Owner:           otherOwner(class),
	}
	if !live.Old {
		return live
	}
	if class.Overhead != nil {
		live.Overhead = class.Overhead.PodFixed
	}
	if class.Scheduling != nil {
		narrowing := maps.Clone(class.Scheduling.NodeSelector)
		maps.DeleteFunc(narrowing, func(key, _ string) bool { return strings.HasPrefix(key, "node-role.kubernetes.io/") })
		live.Tolerations = class.Scheduling.Tolerations
		if len(narrowing) > 0 {
			live.NodeSelector = &metav1.LabelSelector{MatchLabels: narrowing}
		}
	}
	return live
}

const unknownOwner = "another tool"

// otherOwner names who else owns a RuntimeClass of our name. It is empty if the
// class is ours or the old operator's.
func otherOwner(class *nodev1.RuntimeClass) string {
	manager := class.Labels[managed.ManagedByLabel]
	switch {
	case manager == managed.Manager || slices.ContainsFunc(class.OwnerReferences, managed.IsKataConfig):
		return ""
	case len(class.OwnerReferences) > 0:
		return class.OwnerReferences[0].Kind + " " + class.OwnerReferences[0].Name
	case manager != "":
		return manager
	case metav1.HasAnnotation(class.ObjectMeta, operands.DigestAnnotation):
		return "" // ours, edited by hand
	}
	return unknownOwner
}
