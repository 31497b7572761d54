package metrics

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/plan"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/identity"
	"github.com/katagate/katagate/internal/plan/intent"
)

var (
	leader        = describe("katagate_leader", "Whether this replica holds the lease. Only the leader reports the other metrics.")
	nodes         = describe("katagate_nodes", "Nodes in each phase.", "phase")
	countedNodes  = describe("katagate_counted_nodes", "Nodes that should be ready, as in status.kataNodes.nodeCount.")
	readyNodes    = describe("katagate_ready_nodes", "Nodes that are proven, up and not cordoned, as in status.kataNodes.readyNodeCount.")
	attention     = describe("katagate_attention", "Entries of status.attention, each of which needs a person.", "reason")
	unreadyNodes  = describe("katagate_unready_nodes", "Nodes that are not ready or have stalled, by phase and reason.", "phase", "reason")
	nodeFailed    = describe("katagate_node_failed", "1 for each node in a phase that needs a person.", "node", "phase", "reason")
	probeDown     = describe("katagate_probe_down", "1 for each selected node that is up while its probe is not.", "node")
	roleContested = describe("katagate_role_contested", "1 for each node on which something keeps putting the role or a class's label back.", "node")
	condition     = describe("katagate_condition", "Whether a condition of the KataConfig is true.", "condition", "reason")
	poolHeldSince = describe("katagate_pool_held_since_timestamp_seconds", "When katagate paused the pool kata-oc, while that pause lasts.")
	nextStart     = describe("katagate_next_reboot_start_timestamp_seconds", "When the windows and freezes next let a reboot start. Absent while the rollout is paused.")
	classNodes    = describe("katagate_class_nodes", "The total of nodes for each class.", "class")
	classReady    = describe("katagate_class_ready_nodes", "Nodes that are proven for each class, up and not cordoned.", "class")
	classFailed   = describe("katagate_node_class_failed", "1 for each class that has failed on a node whose own phase does not say so.", "node", "class", "reason")
	versionNodes  = describe("katagate_version_nodes", "Nodes with each of the ten commonest versions of Kata.", "version")
	// Prometheus keeps the label "namespace" for the operator's own.
	kataPods        = describe("katagate_kata_pods", "Unfinished pods with a Kata handler, Pending or Running.", "pod_namespace", "phase")
	unscheduledPods = describe("katagate_unscheduled_kata_pods", "Kata pods that have no node yet.", "pod_namespace", "class")
	// The name and the meaning are the old operator's.
	installationSuccess = describe("kata_config_installation_success", "Whether every eligible node is ready and no work remains.")

	gauges = []*prometheus.Desc{
		leader, nodes, unreadyNodes, nodeFailed, probeDown, roleContested, condition, poolHeldSince, kataPods, installationSuccess,
		nextStart, classNodes, classReady, classFailed, versionNodes, countedNodes, readyNodes, attention, unscheduledPods,
	}
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

// sink takes the samples of one scrape.
type sink chan<- prometheus.Metric

func (s sink) gauge(desc *prometheus.Desc, value int, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (s sink) cluster(objects *observe.Objects, options facts.Options, statusIsRefused bool, now time.Time) {
	config, _ := identity.Active(objects.KataConfigs)
	if config == nil {
		s.records(nil, nil)
		s.status(&katav1.KataConfigStatus{})
		return
	}
	snapshot := objects.Snapshot(config, options)
	s.records(snapshot.Nodes, objects.NodeStatuses())
	if statusIsRefused {
		s.status(withRefusal(config.Status))
	} else {
		s.status(&config.Status)
	}
	s.probes(snapshot.Nodes)
	s.pods(snapshot.KataPods)
	s.podsWithoutNode(snapshot.KataPods)
	// A pool that is paused with no update in hand keeps nothing from its nodes.
	pool := snapshot.OwnPool.Memory
	if !pool.PausedSince.IsZero() && pool.Update.Target != "" {
		since := max(pool.PausedSince.Unix(), pool.Update.Since.Unix())
		s <- prometheus.MustNewConstMetric(poolHeldSince, prometheus.GaugeValue, float64(since))
	}
	decider, begun := plan.Begin(&snapshot.Cluster, now)
	if begun {
		s.schedule(decider.Intent, now)
	}
	// No record shows a role that keeps coming back on a node that has failed or is not selected.
	for i := range snapshot.Nodes {
		n := &snapshot.Nodes[i]
		if !begun || !slices.ContainsFunc(n.Memory.Classes, func(class memory.Class) bool { return class.Withdrawals.Count > 0 }) {
			continue
		}
		decision := decider.Decide(n)
		if decision.Contest() != nil {
			s.gauge(roleContested, 1, n.Name)
		}
	}
}

// schedule says nothing while only a person can let reboots start.
func (s sink) schedule(want *intent.Intent, now time.Time) {
	if want.Problem == nil && (want.NotNow == nil || want.WaitsForSchedule()) {
		s <- prometheus.MustNewConstMetric(nextStart, prometheus.GaugeValue, float64(cmp.Or(want.NextStart, now).Unix()))
	}
}

// records goes by what is stored, and so agrees with "oc get katanodes".
func (s sink) records(all []facts.Node, statuses map[string]*katav1.KataNodeStatus) {
	type state struct {
		phase  katav1.Phase
		reason katav1.Reason
	}
	byPhase, unready := map[katav1.Phase]int{}, map[state]int{}
	for i := range all {
		record := statuses[all[i].Name]
		if record == nil || record.Phase == "" {
			continue
		}
		byPhase[record.Phase]++
		if !record.Ready || record.Reason == katav1.ReasonStalled {
			unready[state{record.Phase, record.Reason}]++
		}
		if record.Phase.Failed() {
			s.gauge(nodeFailed, 1, all[i].Name, string(record.Phase), string(record.Reason))
			continue
		}
		for _, class := range record.Classes.All() {
			if class.Phase.Failed() && !record.Phase.Leaving() {
				s.gauge(classFailed, 1, all[i].Name, class.Name, string(class.Reason))
			}
		}
	}
	for _, phase := range katav1.Phases() {
		s.gauge(nodes, byPhase[phase], string(phase))
	}
	for state, count := range unready {
		s.gauge(unreadyNodes, count, string(state.phase), string(state.reason))
	}
}

func (s sink) status(status *katav1.KataConfigStatus) {
	for _, conditionType := range []katav1.ConditionType{katav1.ConditionReady, katav1.ConditionInProgress, katav1.ConditionDegraded} {
		if found := status.Condition(conditionType); found.Type != "" {
			s.gauge(condition, oneIf(found.IsTrue()), string(found.Type), string(found.Reason))
		}
	}
	s.gauge(countedNodes, int(status.KataNodes.NodeCount))
	s.gauge(readyNodes, int(status.KataNodes.ReadyNodeCount))
	byReason := map[katav1.Reason]int{}
	for _, item := range status.Attention {
		byReason[item.Reason]++
	}
	for reason, count := range byReason {
		s.gauge(attention, count, string(reason))
	}
	for _, class := range status.Classes {
		s.gauge(classNodes, int(class.NodeCount), class.Name)
		s.gauge(classReady, int(class.ReadyNodeCount), class.Name)
	}
	for _, each := range status.KataVersions {
		s.gauge(versionNodes, int(each.NodeCount), each.Version)
	}
	s.gauge(installationSuccess, oneIf(status.Condition(katav1.ConditionReady).IsTrue() && !status.Condition(katav1.ConditionInProgress).IsTrue()))
}

// withRefusal calls a person to a status that cannot be written, as it would otherwise look healthy for good.
func withRefusal(status katav1.KataConfigStatus) *katav1.KataConfigStatus {
	degraded := katav1.Condition{Type: katav1.ConditionDegraded, Status: metav1.ConditionTrue, Reason: katav1.ReasonWriteRefused}
	status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), func(c katav1.Condition) bool { return c.Type == degraded.Type })
	status.Conditions = append(status.Conditions, degraded)
	status.Attention = append(slices.Clone(status.Attention), katav1.AttentionItem{Reason: degraded.Reason})
	return &status
}

// probes passes over a node that is down: it may be rebooting, and if it is
// not, the cluster has an alert of its own for that.
func (s sink) probes(all []facts.Node) {
	for i := range all {
		if n := &all[i]; n.HasProbeLabel() && n.Ready() && (n.ProbePod == nil || !n.ProbePod.Ready) {
			s.gauge(probeDown, 1, n.Name)
		}
	}
}

func (s sink) pods(pods []facts.KataPod) {
	total, pending := map[string]int{}, map[string]int{}
	for _, pod := range pods {
		total[pod.Namespace]++
		pending[pod.Namespace] += oneIf(pod.Pending)
	}
	for namespace, count := range total {
		s.gauge(kataPods, pending[namespace], namespace, "Pending")
		s.gauge(kataPods, count-pending[namespace], namespace, "Running")
	}
}

func (s sink) podsWithoutNode(pods []facts.KataPod) {
	type group struct{ namespace, class string }
	counts := map[group]int{}
	for _, pod := range pods {
		if pod.Node == "" {
			counts[group{pod.Namespace, pod.Class}]++
		}
	}
	for group, count := range counts {
		s.gauge(unscheduledPods, count, group.namespace, group.class)
	}
}
