package model

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	katav1 "github.com/katagate/katagate/api/v1"
)

// ConfigName names the KataConfig that Apply writes.
const ConfigName = "kata"

// otherConfigName names its successor in a rename.
const otherConfigName = "kata-renamed"

// Apply creates the KataConfig with a spec in YAML, or replaces its spec.
func (w *World) Apply(spec string) {
	w.t.Helper()
	config := &katav1.KataConfig{ObjectMeta: metav1.ObjectMeta{Name: ConfigName}}
	if stored := w.newestConfig(); stored != nil {
		config = stored.DeepCopy()
	}
	config.Spec = katav1.KataConfigSpec{}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &config.Spec); err != nil {
		w.t.Fatalf("the spec %s: %v", spec, err)
	}
	config.Generation++
	w.put(config)
}

// Config is the KataConfig that Apply wrote, or nil. To the checks of a pass that an edit
// has overtaken, it is the one that the pass read.
func (w *World) Config() *katav1.KataConfig {
	if decisionsRace.allows(w.race.configRead != nil) {
		return w.race.configRead
	}
	return w.storedConfig()
}

// storedConfig is the predecessor, while a rename is under way.
func (w *World) storedConfig() *kataConfig {
	first, other := get[*kataConfig](w.live, ConfigName), get[*kataConfig](w.live, otherConfigName)
	if first == nil || (other != nil && isDeleted(other)) {
		return other
	}
	return first
}

// newestConfig is the one that an admin edits: the successor, while a rename is under way.
func (w *World) newestConfig() *kataConfig {
	active := w.storedConfig()
	for _, name := range []string{ConfigName, otherConfigName} {
		if config := get[*kataConfig](w.live, name); config != nil && config != active {
			return config
		}
	}
	return active
}

// DeleteConfig asks for the KataConfig's deletion.
func (w *World) DeleteConfig() {
	if config := w.storedConfig(); config != nil {
		w.delete(config)
	}
}

// LoseStatus empties the KataConfig's status, as a restore from backup does.
func (w *World) LoseStatus() {
	if w.Config() != nil {
		Edit(w, w.Config().Name, func(config *kataConfig) { config.Status = katav1.KataConfigStatus{} })
	}
}

// LoseStatus empties the status of the node's KataNode.
func (h *Host) LoseStatus() {
	if get[*katav1.KataNode](h.w.live, h.Name) != nil {
		Edit(h.w, h.Name, func(kataNode *katav1.KataNode) { kataNode.Status = katav1.KataNodeStatus{} })
	}
}

// DeleteKataNode deletes the node's KataNode.
func (h *Host) DeleteKataNode() { Delete[*katav1.KataNode](h.w, h.Name) }

// RefuseWrites plays a webhook that denies the operator every write to one kind.
func (w *World) RefuseWrites(kind string) {
	w.Refuse = func(o object) error {
		if reflect.TypeOf(o).Elem().Name() == kind {
			return apierrors.NewBadRequest("denied by a webhook")
		}
		return nil
	}
}

func (w *World) refuses(o object) bool { return w.Refuse != nil && w.Refuse(o) != nil }

// Condition is "Status/Reason" of one of the KataConfig's conditions.
func (w *World) Condition(conditionType katav1.ConditionType) string {
	condition := w.Config().Status.Condition(conditionType)
	return string(condition.Status) + "/" + string(condition.Reason)
}

// States lists every node's State, by name.
func (w *World) States() []string {
	var states []string
	for _, host := range w.Hosts() {
		states = append(states, host.State())
	}
	return states
}

// Reboots lists how often every node has rebooted, by name.
func (w *World) Reboots() []int {
	var counts []int
	for _, host := range w.Hosts() {
		counts = append(counts, host.Reboots)
	}
	return counts
}

// WithRole names the nodes that have the role.
func (w *World) WithRole() []string {
	var names []string
	for _, host := range w.Hosts() {
		if host.HasRole() {
			names = append(names, host.Name)
		}
	}
	return names
}

// Leftovers names all that katagate brought and is still there.
func (w *World) Leftovers() []string {
	var left []string
	for kind, objects := range w.live {
		for name, o := range objects {
			switch o := o.(type) {
			case *corev1.Node:
				for _, keys := range []map[string]string{o.Labels, o.Annotations} {
					for key, value := range keys {
						if isKatagates(key) || key == katav1.RoleLabel || strings.HasPrefix(key, katav1.ClassLabelPrefix) || ((key == currentKey || key == desiredKey) && isOurConfig(value)) {
							left = append(left, name+" has "+key)
						}
					}
				}
			case *mcfgv1.MachineConfigPool, *mcfgv1.MachineConfig:
				if name == katav1.PoolName || isOurConfig(name) || isOurSource(name) {
					left = append(left, name)
				}
			case *corev1.Event, *mcfgv1.KubeletConfig, *mcfgv1.MachineOSConfig: // one expires by itself, and the others are the admin's
			case *mcfgv1.MachineOSBuild: // goes with the MachineOSConfig
			case *configv1.Node: // the cluster's own
			default:
				if o.GetNamespace() != "apps" && kind != reflect.TypeFor[*corev1.Namespace]() {
					left = append(left, kind.Elem().Name()+" "+name)
				}
			}
		}
	}
	slices.Sort(left)
	return left
}

func isOurSource(name string) bool {
	return strings.HasPrefix(name, katav1.ExtensionConfigName) || name == katav1.SettingsConfigName
}

func isOurConfig(name string) bool { return strings.HasPrefix(name, "rendered-kata-oc-") }

// Exclude sets or removes the node's exclude annotation.
func (h *Host) Exclude(excluded bool) {
	Edit(h.w, h.Name, func(node *corev1.Node) {
		if node.Annotations[katav1.ExcludeAnnotation] = "for repairs"; !excluded {
			delete(node.Annotations, katav1.ExcludeAnnotation)
		}
	})
}

// Retry asks that the node be tried again.
func (h *Host) Retry() {
	h.rolledBack = false
	h.annotate(katav1.RetryAnnotation, strconv.Itoa(h.w.version))
}

// Approve approves all that status.approvals lists but stages, and reports whether there was any.
func (w *World) Approve() (approved bool) {
	config := w.storedConfig()
	if config == nil {
		return false
	}
	for _, approval := range config.Status.Approvals {
		switch kind, _, _ := strings.Cut(approval.Name, "-"); kind {
		case "removal":
			w.clearRemovals()
		case "stage":
			w.noteRerunApproved(approval.Stage)
		case "update":
			w.noteUpdateApproved(config.Status.Update)
		default:
			continue
		}
		approved = true
		Edit(w, config.Name, func(config *kataConfig) {
			config.Spec.Rollout.ApprovedChanges = append(config.Spec.Rollout.ApprovedChanges, approval.Name)
			config.Generation++
		})
	}
	return approved
}

// ExpectRerun tells the promises that a test has approved a stage's new run by other means than Approve.
func (w *World) ExpectRerun(stage string) { w.noteRerunApproved(stage) }

// ApproveAll is Approve, and approves the first run of each stage that waits too.
func (w *World) ApproveAll() (approved bool) {
	config := w.storedConfig()
	if config == nil {
		return false
	}
	approved = w.Approve()
	for _, approval := range config.Status.Approvals {
		isNamed := func(stage katav1.Stage) bool { return stage.Name == approval.Name }
		if slices.ContainsFunc(config.Spec.Rollout.Stages, isNamed) && !slices.Contains(config.Spec.Rollout.ApprovedStages, approval.Name) {
			approved = true
			Edit(w, config.Name, func(config *kataConfig) {
				config.Spec.Rollout.ApprovedStages = append(config.Spec.Rollout.ApprovedStages, approval.Name)
				config.Generation++
			})
		}
	}
	return approved
}
