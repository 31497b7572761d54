package source

import (
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/manifest"
)

// Saved reads files that each hold the output of "oc get" or "oc cluster-info dump",
// or an archive of Gather's, and must-gather folders. Of two copies of an object, the later one counts.
type Saved struct {
	objects map[string]runtime.Object
	stored  map[string]*unstructured.Unstructured
	unknown []string
	summary *Summary
	budget  *manifest.Budget
	// counts has the number of objects of each kind.
	counts map[string]int
	// fromFolder is true once a must-gather has been read.
	fromFolder bool
}

// maxOfKind bounds the kinds whose number the planner's work grows with more than in proportion.
var maxOfKind = map[string]int{"Node": 10_000, "MachineConfigPool": 1000, "KubeletConfig": 1000, "KataConfig": 1000}

// NewSaved returns a Saved that has read nothing yet.
func NewSaved() *Saved {
	return &Saved{
		objects: map[string]runtime.Object{}, stored: map[string]*unstructured.Unstructured{},
		budget: manifest.NewClusterBudget(), counts: map[string]int{},
	}
}

// Add takes in one file.
func (s *Saved) Add(data []byte) (err error) {
	if isArchive(data) {
		if data, s.summary, err = openArchive(data); err != nil {
			return err
		}
	}
	objects, err := manifest.Dump(data, s.budget)
	if err != nil {
		return err
	}
	for _, object := range objects {
		typed, err := scheme.New(object.GroupVersionKind())
		if runtime.IsNotRegisteredError(err) {
			// Other APIs are of no interest. In one that is read, it may be a slip of an editor.
			if scheme.IsGroupRegistered(object.GroupVersionKind().Group) {
				s.unknown = append(s.unknown, fmt.Sprintf("%s of kind %q in %s", object.GetName(), object.GetKind(), object.GetAPIVersion()))
			}
			continue
		}
		if err := s.keep(object, typed); err != nil {
			return fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

// keep converts an object to typed, which is an empty value of its kind.
func (s *Saved) keep(object *unstructured.Unstructured, typed runtime.Object) error {
	if meta.IsListType(typed) { // an empty list, which a must-gather writes with "items: null"
		return nil
	}
	_, isConfig := typed.(*katav1.KataConfig)
	// A KataConfig leaves such a quantity out by itself, and reports it.
	if !isConfig && hasUnboundedQuantity(object.Object, reflect.TypeOf(typed)) {
		return errors.New("it has a quantity with more than 64 characters, or more than two digits of exponent")
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return err
	}
	kind := kindName(object.GroupVersionKind())
	key := kind + "/" + object.GetNamespace() + "/" + object.GetName()
	if s.objects[key] == nil {
		s.counts[kind]++
	}
	if limit, isBounded := maxOfKind[kind]; isBounded && s.counts[kind] > limit {
		return fmt.Errorf("the limit is %d objects of that kind", limit)
	}
	s.objects[key] = typed
	if isConfig {
		s.stored[object.GetName()] = object
	}
	return nil
}
