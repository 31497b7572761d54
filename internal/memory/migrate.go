package memory

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
)

// This file alone knows the earlier formats. Format 1 (commit 3262b7f) kept nearly
// all in statuses. Format 2 (commit 68e143f) added the annotations below, and read
// both. The controllers store what is migrated before they do anything else.

const (
	oldPrefix = "kataconfiguration.openshift.io/"

	oldProvenBoot    = oldPrefix + "proven-boot"
	oldUnprovenSince = oldPrefix + "unproven-since"
	oldProvenConfig  = oldPrefix + "proven-config"
	oldClasses       = oldPrefix + "classes"
	oldProvenClasses = oldPrefix + "proven-classes"
	oldInstalledFor  = oldPrefix + "installed-for"
	oldDeselected    = oldPrefix + "deselected-since"
	oldRoleRemoved   = oldPrefix + "role-removed"
	oldStarted       = oldPrefix + "started"

	oldGate = oldPrefix + "gate"
	oldPace = oldPrefix + "sets-max-unavailable"
)

var (
	oldNodeKeys = []string{
		oldProvenBoot, oldUnprovenSince, oldProvenConfig, oldClasses, oldProvenClasses,
		oldInstalledFor, oldDeselected, oldRoleRemoved, oldStarted,
	}
	oldPoolKeys = []string{oldGate, oldPace}
)

func hasOldNodeKey(node *metav1.ObjectMeta) bool {
	return slices.ContainsFunc(oldNodeKeys, func(key string) bool { return metav1.HasAnnotation(*node, key) })
}

func hasOldPoolKey(pool *mcfgv1.MachineConfigPool) bool {
	return slices.ContainsFunc(oldPoolKeys, func(key string) bool { return metav1.HasAnnotation(pool.ObjectMeta, key) })
}

// oldMark is what format 2 kept on a Node for one class.
type oldMark struct {
	Handler       string    `json:"handler"`
	ProvenBoot    string    `json:"provenBoot"`
	UnprovenSince time.Time `json:"unprovenSince"`
	Removals      int       `json:"removals"`
	LastRemoval   time.Time `json:"lastRemoval"`
}

// oldNode is a Node and its KataNode's status, in either format.
type oldNode struct {
	*metav1.ObjectMeta
	status katav1.KataNodeStatus
}

func migrateNode(read OnNode, node *metav1.ObjectMeta, status *katav1.KataNodeStatus) OnNode {
	hasOldRecord := status != nil && status.Format == 0 && status.Phase != "" && status.NodeUID == node.UID
	if !hasOldRecord && !hasOldNodeKey(node) {
		return read
	}
	old := oldNode{ObjectMeta: node}
	if hasOldRecord {
		old.status = *status
	}
	return OnNode{Memory: old.memory(), Grant: cmp.Or(read.Grant, old.grant()), Outdated: true}
}

func (o oldNode) memory() Node {
	node := Node{
		DeselectedAt:     cmp.Or(parseOldTime(o.Annotations[oldDeselected]), o.status.DeselectedAt.UTC()),
		RemovalStartedAt: o.status.RemovalStartedAt.UTC(),
		HeldByPods:       o.status.Reason == katav1.ReasonKataPodsRunning,
		RolledBackFor:    o.status.RolledBackFor,
		InstalledFor:     o.Annotations[oldInstalledFor],
		Classes:          append([]Class{o.mainClass()}, o.additionalClasses()...),
	}
	switch {
	case o.status.Phase.Leaving():
		node.Selection = Leaving
	case o.status.Phase != "":
		node.Selection = Selected
	}
	return node
}

func (o oldNode) mainClass() Class {
	mark := oldMark{ProvenBoot: o.Annotations[oldProvenBoot], UnprovenSince: parseOldTime(o.Annotations[oldUnprovenSince])}
	count, last, wasRemoved := strings.Cut(o.Annotations[oldRoleRemoved], " ")
	if wasRemoved {
		mark.Removals, _ = strconv.Atoi(count)
		mark.LastRemoval = parseOldTime(last)
	}

	var record katav1.ClassRecord
	entries := o.status.Classes.All()
	if len(entries) > 0 {
		record = entries[0]
	}
	if o.status.Class == "" { // or else the node's own record is about that class
		record.Phase = o.status.Phase
		record.ProvenBootID, record.BrokenBootID = o.status.ProvenBootID, o.status.BrokenBootID
		record.VerifyingBootID, record.VerifyingSince = o.status.VerifyingBootID, o.status.VerifyingSince
		record.BootTestFor, record.BootTestFailure = o.status.BootTestFor, o.status.BootTestFailure
	}
	class := migrateClass(katav1.RoleLabel, mark, record)
	isFollowed := o.Annotations[oldInstalledFor] == ""
	if isFollowed {
		class = o.withConfig(class, true)
	}
	return class
}

func (o oldNode) additionalClasses() (classes []Class) {
	marks := map[string]oldMark{}
	if json.Unmarshal([]byte(o.Annotations[oldClasses]), &marks) != nil || marks == nil {
		marks = map[string]oldMark{}
	}
	records := map[string]katav1.ClassRecord{}
	entries := o.status.Classes.All()
	for _, record := range entries[min(1, len(entries)):] {
		records[record.Name] = record
		marks[record.Name] = cmp.Or(marks[record.Name], oldMark{Handler: record.Handler})
	}

	provenOnConfig := strings.Split(o.Annotations[oldProvenClasses], ",")
	for _, name := range slices.Sorted(maps.Keys(marks)) {
		record, isRecorded := records[name]
		isFollowed := o.Annotations[oldInstalledFor] == name
		class := migrateClass(katav1.ClassLabel(name), marks[name], record)
		class.Selected = isFollowed || class.WasProven()
		if isRecorded {
			class.Selected = record.Reason != katav1.ReasonNotSelected && !record.Phase.Leaving()
		}
		if isFollowed || slices.Contains(provenOnConfig, name) {
			class = o.withConfig(class, isFollowed)
		}
		classes = append(classes, class)
	}
	return classes
}

func migrateClass(label string, mark oldMark, record katav1.ClassRecord) Class {
	class := Class{Label: label, Handler: mark.Handler}
	class.Proven.Boot = cmp.Or(mark.ProvenBoot, record.ProvenBootID)
	class.Failed.Boot = record.BrokenBootID
	class.BootTest = BootTest{For: record.BootTestFor, Failure: record.BootTestFailure}
	class.Withdrawals = Withdrawals{Count: mark.Removals, Last: mark.LastRemoval.UTC()}
	since := cmp.Or(mark.UnprovenSince.UTC(), record.VerifyingSince.UTC())
	if !since.IsZero() {
		final := !mark.UnprovenSince.IsZero() || record.Phase.Failed()
		class.Awaited = Awaited{Boot: record.VerifyingBootID, Since: since, Final: final, RanOut: record.Phase.Failed()}
	}
	return class
}

// unknownBoot stands for the boot of a proof that only the config's annotation tells of.
const unknownBoot = "unknown"

// withConfig adds the one config that format 2 noted for all classes. A failure there
// was that of the class that the node's phase followed.
func (o oldNode) withConfig(class Class, isFollowed bool) Class {
	noted := o.Annotations[oldProvenConfig]
	config, hasFailed := strings.CutPrefix(noted, "failed-on-")
	class.Proven.Config = config
	if noted != "" {
		class.Proven.Boot = cmp.Or(class.Proven.Boot, unknownBoot)
	}
	if hasFailed && isFollowed {
		class.Failed.Config = config
	}
	return class
}

func (o oldNode) grant() Grant {
	action, rest, isNoted := strings.Cut(o.Annotations[oldStarted], " ")
	at, retry, _ := strings.Cut(rest, " ")
	switch {
	case isNoted:
		return Grant{Action: katav1.Action(action), At: parseOldTime(at), Retry: retry}
	case o.status.Phase == katav1.PhaseUninstalling:
		return Grant{Action: katav1.ActionUninstall, At: o.status.LastTransitionTime.UTC()}
	case metav1.HasLabel(*o.ObjectMeta, katav1.EnrolledLabel) && !o.status.InstallStartedAt.IsZero():
		return Grant{Action: katav1.ActionInstall, At: o.status.InstallStartedAt.UTC()}
	}
	return Grant{}
}

// parseOldTime gives zero for a time that does not parse.
func parseOldTime(value string) time.Time {
	parsed, _ := time.Parse(time.RFC3339Nano, value)
	return parsed.UTC()
}

func migratePool(pool *mcfgv1.MachineConfigPool, config *katav1.KataConfig) Pool {
	var gate struct {
		Own            bool
		PausedSince    time.Time
		Target, Failed string
	}
	_ = json.Unmarshal([]byte(pool.Annotations[oldGate]), &gate) // none means no update
	migrated := Pool{
		Update:      Update{Own: gate.Own, Target: gate.Target, Since: gate.PausedSince},
		PausedSince: gate.PausedSince,
		Stages:      migrateStages(config),
	}
	for name := range strings.FieldsFuncSeq(gate.Failed, func(r rune) bool { return r == ',' }) {
		migrated.Update.Failed = append(migrated.Update.Failed, WaveNode{Name: name, Refuted: true})
	}

	pace, isOurs := pool.Annotations[oldPace]
	if isOurs && json.Unmarshal([]byte(pace), &migrated.Pace) != nil { // format 1 wrote "true"
		migrated.Pace = Pace{Written: pool.Spec.MaxUnavailable}
	}
	return migrated
}

// migrateStages reads the progress that format 2 kept on the KataConfig.
func migrateStages(config *katav1.KataConfig) Stages {
	var old struct {
		PassedStages []string
		Soaking      CacheWait
	}
	err := json.Unmarshal([]byte(config.Annotations[katav1.MemoryAnnotation]), &old)
	if err != nil || (len(old.PassedStages) == 0 && old.Soaking.Step == "") {
		return Stages{}
	}
	return Stages{Config: config.UID, Passed: old.PassedStages, Begun: old.Soaking.Step, SoakingSince: old.Soaking.Since}
}

// migrateConfig reads format 1. Format 2 is today's, but for the stages.
func migrateConfig(config *katav1.KataConfig) Config {
	status := &config.Status
	if status.Condition(katav1.ConditionReady).Reason == katav1.ReasonDuplicate {
		return Config{Duplicate: true}
	}
	return Config{Installer: status.Installer, ImpliedPools: status.ImpliedPools, Pools: status.ExistingPools}
}
