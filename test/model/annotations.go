package model

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	katav1 "github.com/katagate/katagate/api/v1"
)

// A node can write its own annotations. The model knows katagate's only by their prefix.

const fillerKey = "example.com/filler"

var filler = strings.Repeat("x", validation.TotalAnnotationSizeLimitB)

// isKatagates reports whether a label or an annotation is one that katagate writes.
func isKatagates(key string) bool {
	return strings.HasPrefix(key, katav1.GroupVersion.Group) && key != katav1.RetryAnnotation && key != katav1.ExcludeAnnotation
}

// FillAnnotations takes up all the room that the API server gives a Node's annotations, or frees it again.
func (h *Host) FillAnnotations(full bool) {
	h.wasFull = h.wasFull || full
	Edit(h.w, h.Name, func(node *corev1.Node) {
		delete(node.Annotations, fillerKey)
		if full {
			node.Annotations[fillerKey] = filler[sizeOf(node.Annotations)+len(fillerKey):]
		}
	})
}

func (h *Host) isFull() bool { return h.Node().Annotations[fillerKey] != "" }

// DropAnnotations removes all of katagate's annotations from the Node.
func (h *Host) DropAnnotations() { h.replaceAnnotations("") }

// GarbleAnnotations makes all of katagate's annotations on the Node unreadable.
func (h *Host) GarbleAnnotations() { h.replaceAnnotations(`{"`) }

func (h *Host) replaceAnnotations(with string) {
	before := h.Node()
	Edit(h.w, h.Name, func(node *corev1.Node) {
		for key := range node.Annotations {
			switch {
			case !isKatagates(key):
			case with == "":
				delete(node.Annotations, key)
			default:
				node.Annotations[key] = with
			}
		}
	})
	if annotationsLost.allows(h.Node() != before) {
		h.noteLostAnnotations()
	}
}

// noteLostAnnotations forgets what the operator can no longer know of the node.
// Its place in a wave is not forgotten: nothing on a node may open the gate.
func (h *Host) noteLostAnnotations() {
	h.acceptedOn, h.everAccepted, h.rolledBack, h.failedInstall = "", false, false, false
	h.lostItsPast = true
	if h.HasRole() {
		h.bootedWithRoleOn = h.bootID
	}
	h.unprovenSince, h.overstaysSince = time.Time{}, time.Time{}
	for i := range h.labels {
		h.labels[i].acceptedOn, h.labels[i].lostOn, h.labels[i].unprovenSince = "", "", time.Time{}
	}
}
