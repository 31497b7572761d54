package model

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
)

// fault strikes one of the operator's coming writes.
type fault struct {
	kind faultKind
	// after is how many writes go well first.
	after   int
	crashed bool
}

func (f fault) isPending() bool { return f.kind != "" && f.after >= 0 }

func (f fault) hasStruck() bool { return f.kind != "" && f.after < 0 }

type faultKind string

const (
	writeFails   faultKind = "the write fails"
	answerIsLost faultKind = "the write succeeds and reports failure"
	crash        faultKind = "the operator is killed after the write"
)

var errInjected = errors.New("injected fault")

// apiServer takes the operator's writes.
type apiServer struct {
	client.Writer // what the operator never calls
	w             *World
	// applied holds the fields that each stored workload was made from. It stands
	// in for managed fields, which would cost a history most of its time.
	applied map[object]runtime.ApplyConfiguration
}

func (a *apiServer) isIntact(fields runtime.ApplyConfiguration, live managed.Object) bool {
	return reflect.DeepEqual(a.applied[live], fields)
}

// write lets faults strike, and has the promises checked.
func (a *apiServer) write(o object, mustExist bool, next func(stored object) object) error {
	w := a.w
	w.overtake()
	var strikes faultKind
	if w.fault.after--; w.fault.after == -1 {
		strikes = w.fault.kind
	}
	if _, isPool := o.(*mcfgv1.MachineConfigPool); isPool {
		w.poolWriteFailed = strikes == writeFails
	}
	if w.fault.crashed || strikes == writeFails {
		return errInjected
	}
	if w.Refuse != nil {
		if err := w.Refuse(o); err != nil {
			w.noteRefused(o)
			return err
		}
	}
	stored, version := w.live[reflect.TypeOf(o)][o.GetName()], o.GetResourceVersion()
	switch {
	case stored == nil && mustExist:
		return apierrors.NewNotFound(schema.GroupResource{}, o.GetName())
	case stored != nil && !mustExist:
		return apierrors.NewAlreadyExists(schema.GroupResource{}, o.GetName())
	case stored != nil && version != "" && version != stored.GetResourceVersion():
		return apierrors.NewConflict(schema.GroupResource{}, o.GetName(), errors.New("modified"))
	}

	after := next(stored)
	if after != nil && outgrowsAnnotations(stored, after) {
		tooLong := field.TooLong(field.NewPath("metadata", "annotations"), "", validation.TotalAnnotationSizeLimitB)
		return apierrors.NewInvalid(schema.GroupKind{Kind: reflect.TypeOf(o).Elem().Name()}, o.GetName(), field.ErrorList{tooLong})
	}
	w.Writes++
	w.checkWrite(stored, after)
	if after == nil {
		w.delete(stored)
	} else if after != stored { // a write that changes nothing gets no new version
		w.put(after)
		o.SetUID(after.GetUID())
		o.SetResourceVersion(after.GetResourceVersion())
	}
	if w.fault.crashed = strikes == crash; strikes != "" {
		return errInjected
	}
	return nil
}

// outgrowsAnnotations applies the API server's limit. The model's own writers are not
// held to it, so a write is let through that makes the annotations no larger.
func outgrowsAnnotations(before, after object) bool {
	size := sizeOf(after.GetAnnotations())
	return size > validation.TotalAnnotationSizeLimitB && (before == nil || size > sizeOf(before.GetAnnotations()))
}

func sizeOf(annotations map[string]string) (size int) {
	for key, value := range annotations {
		size += len(key) + len(value)
	}
	return size
}

func copyOf(o object) func(object) object {
	return func(object) object { return o.DeepCopyObject().(object) }
}

func (a *apiServer) Create(_ context.Context, o object, _ ...client.CreateOption) error {
	return a.write(o, false, copyOf(o))
}

func (a *apiServer) Update(_ context.Context, o object, _ ...client.UpdateOption) error {
	return a.write(o, true, copyOf(o))
}

func (a *apiServer) Delete(_ context.Context, o object, _ ...client.DeleteOption) error {
	o = o.DeepCopyObject().(object)
	o.SetResourceVersion("")
	return a.write(o, true, func(object) object { return nil })
}

// Patch takes the patched object for the result. Every patch is guarded by its
// version, so that comes to the same, and is far cheaper. Only a pool's patch is merged.
func (a *apiServer) Patch(_ context.Context, o object, patch client.Patch, _ ...client.PatchOption) error {
	if pool, isPool := o.(*mcfgv1.MachineConfigPool); isPool {
		return a.patchPool(pool, patch)
	}
	a.w.promise(o.GetResourceVersion() != "", "a patch of "+o.GetName()+" is not guarded by its version")
	return a.write(o, true, func(stored object) object {
		switch patched := o.(type) {
		case *corev1.Node:
			node := *stored.(*corev1.Node)
			node.Labels = maps.Clone(patched.Labels)
			if patched.Annotations != nil { // else the patch is of labels alone
				node.Annotations = maps.Clone(patched.Annotations)
				delete(node.Annotations, "") // is on both sides of the patch
			}
			return &node
		case *katav1.KataNode:
			kataNode := *stored.(*katav1.KataNode)
			if kataNode.Status.NodeRecord == patched.Status.NodeRecord && slices.Equal(kataNode.Status.Classes.All(), patched.Status.Classes.All()) {
				return stored
			}
			kataNode.Status.NodeRecord, kataNode.Status.Classes, kataNode.Status.History = patched.Status.NodeRecord, patched.Status.Classes, patched.Status.History
			return &kataNode
		}
		return o.DeepCopyObject().(object)
	})
}

func (a *apiServer) patchPool(pool *mcfgv1.MachineConfigPool, patch client.Patch) error {
	data, err := patch.Data(pool)
	var changes map[string]any
	if err = errors.Join(err, json.Unmarshal(data, &changes)); err != nil {
		return err
	}
	version, _, _ := unstructured.NestedString(changes, "metadata", "resourceVersion")
	a.w.promise(version != "", "a patch of "+pool.Name+" is not guarded by its version")
	pool.ResourceVersion = version
	return a.write(pool, true, func(stored object) object {
		fields, errFrom := runtime.DefaultUnstructuredConverter.ToUnstructured(stored)
		merged, errMerge := json.Marshal(mergePatch(fields, changes))
		patched := &mcfgv1.MachineConfigPool{}
		utilruntime.Must(errors.Join(errFrom, errMerge, json.Unmarshal(merged, patched)))
		if !patched.Spec.Paused {
			a.w.pausedByRestore = ""
		}
		return patched
	})
}

// mergePatch applies a JSON merge patch, as RFC 7386 has it.
func mergePatch(target any, changes map[string]any) map[string]any {
	merged, isObject := target.(map[string]any)
	if !isObject {
		merged = map[string]any{}
	}
	for key, value := range changes {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			merged[key] = mergePatch(merged[key], value)
		default:
			merged[key] = value
		}
	}
	return merged
}

var scheme = observe.NewScheme()

// Apply replaces an object whole, but for what others own of a pool.
func (a *apiServer) Apply(_ context.Context, fields runtime.ApplyConfiguration, _ ...client.ApplyOption) error {
	kind := fields.(interface {
		GetAPIVersion() *string
		GetKind() *string
	})
	empty, errKind := scheme.New(schema.FromAPIVersionAndKind(*kind.GetAPIVersion(), *kind.GetKind()))
	data, err := json.Marshal(fields)
	if err = errors.Join(errKind, err, json.Unmarshal(data, empty)); err != nil {
		return err
	}
	applied := empty.(object)
	if operands.IsWorkloadKind(applied) {
		reflect.ValueOf(fields).Elem().FieldByName("Annotations").SetZero() // the digest, which is added only to what is sent
		a.applied[applied] = fields
	}
	_, exists := a.w.live[reflect.TypeOf(applied)][applied.GetName()]
	return a.write(applied, exists, func(stored object) object {
		if pool, isPool := applied.(*mcfgv1.MachineConfigPool); isPool {
			a.keepOthersFields(pool, stored)
		}
		return applied
	})
}

func (a *apiServer) keepOthersFields(pool *mcfgv1.MachineConfigPool, stored object) {
	w := a.w
	appliedPace := w.appliesPace
	w.appliesPace = pool.Spec.MaxUnavailable != nil
	before, exists := stored.(*mcfgv1.MachineConfigPool)
	if !exists {
		return
	}
	pool.UID, pool.CreationTimestamp = before.UID, before.CreationTimestamp
	pool.Spec.Configuration, pool.Status = before.Spec.Configuration, before.Status
	pool.Spec.Paused = pool.Spec.Paused || w.pausedByAdmin == before.UID || w.pausedByRestore == before.UID
	if !w.appliesPace && !appliedPace {
		pool.Spec.MaxUnavailable = before.Spec.MaxUnavailable // the admin's
	}
}

type statusWriter struct {
	client.SubResourceWriter // what the operator never calls
	server                   *apiServer
}

func (a *apiServer) Status() client.SubResourceWriter { return statusWriter{server: a} }

func (s statusWriter) Update(ctx context.Context, o object, _ ...client.SubResourceUpdateOption) error {
	return s.server.Update(ctx, o)
}

func (s statusWriter) Patch(ctx context.Context, o object, patch client.Patch, _ ...client.SubResourcePatchOption) error {
	return s.server.Patch(ctx, o, patch)
}

// recorder takes the operator's Events.
type recorder struct {
	record.EventRecorder // what the operator never calls
	w                    *World
}

func (r recorder) Event(about runtime.Object, _, reason, _ string) {
	name := about.(*corev1.ObjectReference).Name
	r.w.Events[name] = append(r.w.Events[name], reason)
}
