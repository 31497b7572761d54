package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/katagate/katagate/internal/cli"
	"github.com/katagate/katagate/internal/cli/report"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/test/model"
)

// with adds objects to the saved cluster.
func (s saved) with(objects ...string) saved {
	data, err := os.ReadFile(s.file)
	require.NoError(s.t, err)
	s.file = filepath.Join(s.t.TempDir(), "cluster.yaml")
	require.NoError(s.t, os.WriteFile(s.file, []byte(strings.Join(append([]string{string(data)}, objects...), "\n---\n")), 0o600))
	return s
}

func (s saved) plan(file, flags string) *report.Plan {
	out, _ := s.run(file, "plan -f - -o json "+flags)
	var plan report.Plan
	require.NoError(s.t, json.Unmarshal([]byte(out), &plan), out)
	return &plan
}

// pod has an owner such as "Job nightly", or none.
func pod(name, node, owner string) string {
	owners := ""
	if kind, ownerName, isOwned := strings.Cut(owner, " "); isOwned {
		owners = fmt.Sprintf("{kind: %s, name: %q, controller: true}", kind, ownerName)
	}
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {namespace: shop, name: %s, labels: {pod-template-hash: 5d9c}, ownerReferences: [%s]},
  spec: {nodeName: %s}, status: {phase: Running}}`, name, owners, node)
}

func machineConfig(role, spec string) string {
	return `apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {name: 70-site, labels: {machineconfiguration.openshift.io/role: ` + role + "}}\nspec: {" + spec + "}\n"
}

func withFile(path, content string) string {
	return `config: {ignition: {version: 3.2.0}, storage: {files: [{path: ` + path + `, contents: {source: "data:,` + content + `"}}]}}`
}

func TestChangeBoard(t *testing.T) {
	const controls = "rollout: {maxUnavailable: 2, windows: [{days: [Sat], start: '01:00', end: '03:00', timeZone: Europe/Berlin}], " +
		"freezes: [{start: '2026-03-01T00:00:00Z', end: '2026-03-08T00:00:00Z', reason: Audit}], "
	w := model.New(t)
	hosts := w.Workers(6)
	w.Apply("")
	w.Run(aWhile)
	w.Apply(controls + "updates: {soak: 1h}}")
	hosts[5].Cordon(true)
	w.StartPod("build", "kata", hosts[2])
	w.Run(time.Minute)
	s := save(t, w).with(
		pod("web-1", "w0", "ReplicaSet web-5d9c"), pod("web-2", "w0", "ReplicaSet web-5d9c"), pod("db-0", "w1", "StatefulSet db"), pod("debug", "w1", ""),
		pod("logs-1", "w1", "DaemonSet logs"), pod("old-1", "w3", "ReplicaSet old"), pod("unharmed", "w5", ""),
	)
	golden(t, s.transcript(
		"plan -f - --reboot-time 30m < logLevel: debug, "+controls+"updates: {soak: 1h}}",
		"plan -f - -o markdown --reboot-time 30m < logLevel: debug, "+controls+"updates: {soak: 1h}}",
		"plan -f - < logLevel: debug, "+controls+"updates: {soak: 1h, approval: Manual}}",
	))
}

func TestAKataPodDoesNotComeBackOnceKataIsGone(t *testing.T) {
	w := installedWith(t, "rollout: {kataPods: Drain}")
	w.StartPod("build", "kata", w.Hosts()[0])
	out, _ := save(t, w).run("", "plan --delete")
	assert.Contains(t, oneLine(out), "1 pod will not come back wave 1 Job apps/batch is lost, as no node will have its class")
}

func TestAllowWaitsExcusesOnlyTheAdminsOwnHolds(t *testing.T) {
	const controls = "rollout: {paused: true, windows: [{start: '22:00', end: '23:00'}], updates: {soak: 1h, approval: Manual}, " +
		"freezes: [{start: '2026-03-01T00:00:00Z', end: '2026-03-08T00:00:00Z'}]}"
	for name, test := range map[string]struct {
		prepare       func(*model.World)
		spec          string
		usual, waited int
	}{
		"every control":   {func(*model.World) {}, "logLevel: debug, " + controls, cli.ExitUnfinished, cli.ExitDone},
		"a manual stage":  {func(w *model.World) { w.Join("new", "worker") }, "rollout: {stages: [{name: all, approval: Manual}]}", cli.ExitUnfinished, cli.ExitDone},
		"a paused pool":   {func(w *model.World) { w.PausePool("kata-oc", true) }, "logLevel: debug", cli.ExitUnfinished, cli.ExitUnfinished},
		"a cordoned node": {func(w *model.World) { w.Hosts()[0].Cordon(true) }, "logLevel: debug, rollout: {maxUnavailable: 2}", cli.ExitUnfinished, cli.ExitUnfinished},
		"a mass removal":  {func(*model.World) {}, "kataConfigPoolSelector: {matchLabels: {rack: typo}}, " + controls, cli.ExitNeedsAttention, cli.ExitNeedsAttention},
	} {
		w := installedWith(t, "")
		test.prepare(w)
		s, file := save(t, w), config(model.ConfigName, test.spec)
		out, code := s.run(file, "plan -f -")
		assert.Equal(t, test.usual, code, "%s: %s", name, out)
		out, code = s.run(file, "plan -f - --allow-waits")
		assert.Equal(t, test.waited, code, "%s: %s", name, out)
	}
}

func TestAMachineConfigIsPreviewed(t *testing.T) {
	w := installedWith(t, "kataConfigPoolSelector: {matchExpressions: [{key: plain, operator: DoesNotExist}]}, rollout: {updates: {soak: 1h}}")
	w.Join("x0", "worker", "plain=yes")
	w.Run(aWhile)
	s := save(t, w)
	golden(t, func() (out string) {
		for _, role := range []string{"worker", "wroker"} {
			output, code := s.run(machineConfig(role, "kernelArguments: [nosmt]"), "plan -f - --allow-waits")
			out += fmt.Sprintf("%s[exit %d]\n\n", output, code)
		}
		return out
	}())

	const policy = `{apiVersion: operator.openshift.io/v1, kind: MachineConfiguration, metadata: {name: cluster},
  status: {nodeDisruptionPolicyStatus: {clusterPolicies: {files: [{path: /etc/site, actions: [{type: None}]}]}}}}`
	stored := machineConfig("kata-oc", withFile("/etc/site/a", "1"))
	s = s.with(policy, stored)
	for name, test := range map[string]struct {
		file            string
		reboots, spared int
	}{
		"the same again":        {stored, 0, 0},
		"a covered file":        {machineConfig("kata-oc", withFile("/etc/site/a", "2")), 0, 2},
		"another file":          {machineConfig("kata-oc", withFile("/etc/other", "1")), 2, 0},
		"a kernel argument too": {machineConfig("kata-oc", "kernelArguments: [nosmt], "+withFile("/etc/site/a", "1")), 2, 0},
		"a further pool":        {machineConfig("worker", withFile("/etc/site/a", "1")), 0, 1},
	} {
		plan := s.plan(test.file, "")
		assert.Len(t, plan.Waves, test.reboots, name)
		assert.Len(t, plan.WithoutReboot, test.spared, name)
	}

	together := s.plan(machineConfig("kata-oc", "kernelArguments: [nosmt]")+"---\n"+config(model.ConfigName, "rollout: {paused: true}"), "")
	assert.Equal(t, forecast.Update, together.Waves[0][0].Purpose)
	assert.EqualValues(t, "Paused", together.Holds[0].Reason)
}

func TestABadMachineConfigIsRefused(t *testing.T) {
	s, good := save(t, installedWith(t, "")), machineConfig("worker", "kernelArguments: [nosmt]")
	for want, file := range map[string]string{
		`unknown field "spec.kernelArgs"`: machineConfig("worker", "kernelArgs: [nosmt]"),
		"70-site is invalid":              machineConfig("worker", "kernelArguments: nosmt"),
		"needs ignition.version":          machineConfig("worker", "config: {storage: {}}"),
		"70-site twice":                   good + "---\n" + good,
		"must be machineconfiguration":    strings.Replace(good, "/v1", "/v2", 1),
		"must be lower-case":              strings.Replace(good, "70-site", "''", 1),
		"no MachineConfig of your own":    strings.Replace(good, "70-site", "60-katagate-settings", 1),
	} {
		out, code := s.run(file, "plan -f -")
		assert.Equal(t, cli.ExitError, code, want)
		assert.Contains(t, out, want)
	}
	out, _ := oneWorker(t).run(good, "plan -f -")
	assert.Contains(t, out, "the cluster has no active one")

	plain := model.NewKubernetes(t)
	plain.Join("a")
	out, _ = save(t, plain).run(good+"---\n"+config(model.ConfigName, ""), "plan -f -")
	assert.Contains(t, out, "no Machine Config Operator")
}

func TestAFileNeverStartsALineOfAPlan(t *testing.T) {
	hostile := strings.TrimSpace(strings.Repeat("rm -rf x ", 25))
	freeze := "freezes: [{start: '2026-03-01T00:00:00Z', end: '2026-03-08T00:00:00Z', reason: " + hostile + "}]"
	s := save(t, installedWith(t, ""))
	for name, file := range map[string]string{
		"another's name": config(model.ConfigName, "") + "---\n{apiVersion: v1, kind: Pod, metadata: {name: " + hostile + "}}",
		"a repeated key": config(model.ConfigName, "") + "---\n{apiVersion: v1, kind: Pod, " + hostile + ": 1, " + hostile + ": 2}",
		"a freeze":       config(model.ConfigName, "logLevel: debug, rollout: {"+freeze+"}"),
	} {
		out, _ := s.run(file, "plan -f -")
		assert.Contains(t, out, "rm -rf x rm", name)
		assert.NotRegexp(t, `(?m)^(- )?\s*"?(rm|-rf|x)\b`, out, name)
	}
}

func TestATenantNeverStartsALineOfAPlan(t *testing.T) {
	w := installedWith(t, "rollout: {kataPods: Drain}")
	w.StartPod("build", "kata", w.Hosts()[0])
	model.Edit(w, "build", func(pod *corev1.Pod) { pod.OwnerReferences[0].Name = strings.Repeat("rm -rf x ", 25) })
	out, _ := save(t, w).run("", "plan --delete")
	assert.Contains(t, out, "rm -rf x rm")
	assert.NotRegexp(t, `(?m)^\s*(rm|-rf|x)\b`, out)
}

func TestANameStaysTextInMarkdown(t *testing.T) {
	s := save(t, installedWith(t, "")).with(pod("p", "w0", "Widget [x](http://localhost)|<b>@admins"))
	out, _ := s.run(config(model.ConfigName, "logLevel: debug"), "plan -f - -o markdown")
	assert.Contains(t, out, "| 1 | Widget `shop/[x](http://localhost)\\|<b>@admins` | 1 | is replaced |")
}

// The model's reboots all take the same time, so an estimate should be close.
func TestTheEstimateComesTrue(t *testing.T) {
	const canary = "{name: canary, selector: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [w0, w1, w2]}]}, soak: 1h}"
	for name, test := range map[string]struct {
		before, spec   string
		endsAtApproval bool
	}{
		"a stage's soak":       {"", "rollout: {stages: [" + canary + ", {name: rest}]}", false},
		"the last stage's":     {"", "rollout: {stages: [{name: all, soak: 1h}]}", false},
		"a stage's approval":   {"", "rollout: {stages: [" + canary + ", {name: rest, approval: Manual}]}", true},
		"a window":             {"", "rollout: {windows: [{start: '12:00', end: '12:30'}], stages: [" + canary + "]}", false},
		"a freeze":             {"", "rollout: {freezes: [{start: '2026-03-04T12:30:00Z', end: '2026-03-04T18:00:00Z'}], stages: [" + canary + "]}", false},
		"an update":            {"logLevel: info", "logLevel: debug", false},
		"an update's soak":     {"logLevel: info", "logLevel: debug, rollout: {updates: {soak: 2h}}", false},
		"an update's approval": {"logLevel: info", "logLevel: debug, rollout: {updates: {soak: 2h, approval: Manual}}", true},
	} {
		t.Run(name, func(t *testing.T) {
			w := model.New(t)
			w.Workers(5)
			if test.before != "" {
				w.Apply(test.before)
				w.Run(aWhile)
			}
			w.Apply(test.spec)
			isOver := func() bool { return len(w.Config().Status.Approvals) > 0 || w.Condition("InProgress") == "False/" }
			var predicted []time.Time
			for w.Run(30 * time.Second); !isOver(); w.Run(30 * time.Second) {
				if left := len(predicted); left > 12 && w.Clock.Now().Before(predicted[left-1].Add(-5*time.Minute)) {
					w.Run(predicted[left-1].Sub(w.Clock.Now()) / 2)
				}
				var status report.Status
				out, _ := save(t, w).run("", "status -o json")
				require.NoError(t, json.Unmarshal([]byte(out), &status), out)
				given, withheld := status.SecondsLeft, status.SecondsToApproval
				if test.endsAtApproval {
					given, withheld = withheld, given
				}
				require.Zero(t, withheld)
				if given > 0 {
					predicted = append(predicted, w.Clock.Now().Add(time.Duration(given)*time.Second))
				}
			}
			require.Greater(t, len(predicted), 2)
			for _, end := range predicted {
				assert.WithinDuration(t, w.Clock.Now(), end, 3*time.Minute)
			}
		})
	}
}

func TestOnlyADeletionThatHasBegunCanBeTakenBack(t *testing.T) {
	w := installedWith(t, "")
	w.StartPod("build", "kata", w.Hosts()[0])
	out, _ := save(t, w).run("", "plan --delete -o json")
	assert.NotContains(t, out, "deletionPolicy")

	w.DeleteConfig()
	w.Run(time.Minute)
	out, _ = save(t, w).run("", "plan --delete -o json")
	assert.Contains(t, out, "To take the deletion back")
}

func TestThePlanOfADeletionSaysThatKataIsKept(t *testing.T) {
	out, _ := save(t, installedWith(t, "deletionPolicy: Keep")).run("", "plan --delete")
	assert.Contains(t, oneLine(out), "spec.deletionPolicy is Keep")
}
