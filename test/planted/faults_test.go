package planted

const (
	gate      = "internal/installer/machineconfig/gate.go"
	newTarget = "internal/installer/machineconfig/newtarget.go"
	wave      = "internal/installer/machineconfig/wave.go"
	trial     = "internal/installer/machineconfig/trial.go"
	budget    = "internal/plan/budget/budget.go"
	holds     = "internal/plan/budget/holds.go"
	stages    = "internal/plan/budget/stages.go"
	removal   = "internal/plan/lifecycle/removal.go"
	removals  = "internal/plan/removals/removals.go"
	evidence  = "internal/plan/readiness/evidence.go"
	classes   = "internal/plan/facts/classes.go"
	pause     = "internal/installer/machineconfig/pause.go"
	label     = "internal/plan/readiness/label.go"
	soak      = "internal/installer/machineconfig/soak.go"
	rerun     = "internal/plan/budget/rerun.go"
	schedule  = "internal/plan/schedule/schedule.go"
	cluster   = "internal/plan/facts/cluster.go"
)

// faults has one entry for each safety rule. In an edit's new text, $0 stands for the old.
var faults = []fault{
	{"gate off", `^P11: a change that breaks Kata reaches|^P4: the MCO starts`, edit{
		gate, "f.takingOver() || !isGated", "$0 || PLANTED",
	}},
	{"gate opens without proof", `^P11: the gate opens with no proof`, edit{
		trial, "proof.Proven && isDone", "(proof.Proven || PLANTED) && isDone",
	}},
	{"deleted node clears a bad change", `^P11: |first wave has soaked`, edit{
		wave, "t.result == withdrawn && sparesSomeNode", "$0 && !PLANTED",
	}},
	{"unrelated config ends a halt", `^P11: `, edit{
		newTarget, "case f.revises(update) ||", "$0 PLANTED ||",
	}},
	{"no first node", `before a first node is proven`, edit{
		budget, "action == katav1.ActionInstall && !c.Tried", "$0 && !PLANTED",
	}},
	{"no halt of installs", `more installs have failed than maxFailures allows`, edit{
		holds, "len(failed) <= int(s.Intent.Spec.Rollout.MaxFailures)", "$0 || PLANTED",
	}},
	{"no soak", `is proven and has soaked`, edit{
		stages, "if stage.Soak == nil", "$0 || PLANTED",
	}},
	{"no approval", `starts before its stage is approved|on an approval from before the edit`, edit{
		stages, "approval != \"\" && len(nodes.waiting)+nodes.deferred > 0", "$0 && !PLANTED",
	}},
	{"no rack order", `of another rack is under way`, edit{
		stages, `return t.topologyKey == "" ||`, "$0 PLANTED ||",
	}},
	{"no removalDelay", `before removalDelay has passed`, edit{
		removal, "&& d.Now.Before(start)", "$0 && !PLANTED",
	}},
	{"role not kept under Kata pods", `loses the role under its Kata pods`, edit{
		label, "case v.graced:", "case v.graced && !PLANTED:",
	}},
	{"role kept for a pod that never ran", `keeps the role with no proof`, edit{
		classes, "return pod.HasRun", "$0 || PLANTED",
	}},
	{"no boot test", `with no boot test on this boot`, edit{
		evidence, "mayTest && j.needsBootTest(c)", "$0 && !PLANTED",
	}},
	{"pool open at rest", `while reboots are forbidden`, edit{
		pause, "|| admitsNewNode", "$0 || PLANTED",
	}},
	{"no maxRemovals", `^P12: `, edit{
		removals, "case c.leaving == 0,", "$0 PLANTED,",
	}},
	{"contested role kept for ever", `keeps a contested role`, edit{
		label, "if now.Before(next) {", "if now.Before(next) || PLANTED {",
	}},
	{"no freeze", `^P4: .* in a freeze|while reboots are forbidden`, edit{
		schedule, "if lasts &&", "$0 !PLANTED &&",
	}},
	{"new node ignores a freeze", `^P4: .* (in a freeze|into a paused pool)`, edit{
		holds, "if s.Intent.OutsideWindow()", "$0 || PLANTED",
	}},
	{"no soak of an update", `before the update's first wave has soaked`, edit{
		soak, "case f.Now.Before(end)", "$0 && !PLANTED",
	}},
	{"no approval of an update", `before the update is approved`, edit{
		soak, "case rule.Approval == katav1.ApprovalManual", "$0 && !PLANTED",
	}},
	{"old approval lets an update go on", `before the update is approved`, edit{
		soak, "&& !f.approves(update, approval)", "$0 && !(PLANTED && len(f.Intent.Spec.Rollout.ApprovedChanges) > 0)",
	}},
	{"stages do not run again", `has run again|on an approval from before the edit`, edit{
		rerun, "case before != m.Stage", "$0 && !PLANTED",
	}},
	{"old approval covers a widened stage", `on an approval from before the edit`, edit{
		rerun, "if want.Approves(rerun.Approval)", "$0 || PLANTED",
	}},
	{"held drain goes first", `whose drain a budget would hold`, edit{
		budget, "return len(w.Node.DrainBlocks) > 0", "$0 && !PLANTED",
	}},
	{"every pod is safe to evict", `^P5: `, edit{
		cluster, "if !pod.SafeToEvict", "$0 && !PLANTED",
	}},
	{"idle pod holds a removal", `KataPodsRunning|BlockedByExistingKataPods`, edit{
		cluster, "holding = append(holding, pod)\n\t\t}", "$0 else if PLANTED { holding = append(holding, pod) }",
	}},
}
