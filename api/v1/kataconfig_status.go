package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// MaxListedNodes bounds each list of names in the status, so that the object
// stays storable on the largest clusters. The counts are always exact.
const MaxListedNodes = 500

// KataConfigStatus sums up all nodes.
type KataConfigStatus struct {
	// observedGeneration is the generation of the spec that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready (every node that can run Kata is proven), InProgress
	// (work remains, even if it is held) and Degraded (a person must act). For GitOps
	// tools there is also Stalled while Degraded, or else Reconciling while InProgress.
	// +listType=atomic
	// +optional
	Conditions []Condition `json:"conditions,omitempty"`

	// attention is everything that needs a person, worst first, in at most 20 entries.
	// Your own pause, window, freeze, soak or pending approval is not among them.
	// +listType=atomic
	// +optional
	Attention []AttentionItem `json:"attention,omitempty"`

	// approvals is what waits for a person now. "oc kata approve" takes each name.
	// +listType=atomic
	// +optional
	Approvals []PendingApproval `json:"approvals,omitempty"`

	// runtimeClasses names the RuntimeClasses that katagate keeps.
	// +listType=atomic
	// +optional
	RuntimeClasses []string `json:"runtimeClasses,omitempty"`

	// classes says how far each runtime class is, the main one first.
	// +listType=atomic
	// +optional
	Classes []ClassStatus `json:"classes,omitempty"`

	// zones counts the nodes of each topology.kubernetes.io/zone, up to 100 zones. It is
	// empty if no node has that label.
	// +listType=atomic
	// +optional
	Zones []ZoneStatus `json:"zones,omitempty"`

	// kataVersions counts nodes by their version of Kata, the ten commonest first.
	// +listType=atomic
	// +optional
	KataVersions []VersionCount `json:"kataVersions,omitempty"`

	// kataNodes counts and lists nodes by phase. Each list holds at most 500
	// names; "oc get katanodes" shows all.
	// +optional
	KataNodes KataNodesStatus `json:"kataNodes"`

	// installer is the installer in use, settled when the KataConfig is first seen.
	// +optional
	Installer Installer `json:"installer,omitempty"`

	// impliedPools is what an unset spec.existingPools means. It is settled when
	// the KataConfig is first seen: master on a compact or single-node cluster.
	// +listType=atomic
	// +optional
	ImpliedPools []string `json:"impliedPools,omitempty"`

	// existingPools are the pools that have the extension in place, or have not
	// finished losing it. All their nodes reboot for it.
	// +listType=atomic
	// +optional
	ExistingPools []string `json:"existingPools,omitempty"`

	// inPlacePools are the pools whose nodes get Kata all together, or will: those of
	// spec.existingPools, and those that inherit their MachineConfigs from one of them.
	// +listType=atomic
	// +optional
	InPlacePools []InPlacePool `json:"inPlacePools,omitempty"`

	// onResume is the work that waits. It is set while spec.rollout.paused is true.
	// +optional
	OnResume *PendingWork `json:"onResume,omitempty"`

	// stages says how far each of spec.rollout.stages is.
	// +listType=atomic
	// +optional
	Stages []StageStatus `json:"stages,omitempty"`

	// update is set while the pool kata-oc takes its nodes to a new config.
	// +optional
	Update *UpdateStatus `json:"update,omitempty"`

	// history is the record of the whole fleet. Each KataNode has that of its node.
	// +optional
	History *FleetHistory `json:"history,omitempty"`

	// holds say why nodes that are ready for a reboot do not start. Each waiting
	// node's KataNode repeats the one that applies to it.
	// +listType=atomic
	// +optional
	Holds []Hold `json:"holds,omitempty"`

	// lastProgress is set while there is work that should move, and no other fault.
	// +optional
	LastProgress *LastProgress `json:"lastProgress,omitempty"`

	// poolProgress is set while a whole pool reboots, for new settings, a new logLevel,
	// or as one of existingPools.
	// +optional
	PoolProgress *PoolProgress `json:"poolProgress,omitempty"`

	// settlingSince is when the pool became ready to be switched or deleted. The
	// step waits from then, for the Machine Config Operator's caches to catch up.
	// +optional
	SettlingSince *metav1.MicroTime `json:"settlingSince,omitempty"`

	// settlingFor is the step that waits: PoolSwitch or PoolDeletion.
	// +optional
	SettlingFor string `json:"settlingFor,omitempty"`
}

// MaxAttention bounds status.attention, and MaxAttentionNodes the names in each entry.
const (
	MaxAttention      = 20
	MaxAttentionNodes = 5
)

// AttentionItem is one thing that needs a person.
type AttentionItem struct {
	// reason is one word for scripts.
	// +required
	Reason Reason `json:"reason"`

	// message says what is wrong, where, and what to do.
	// +required
	Message string `json:"message"`

	// nextStep is the command that the message ends in, if it gives one. It is built
	// from quoted values, so unlike the message it holds no text that a node chose.
	// +optional
	NextStep string `json:"nextStep,omitempty"`

	// nodeCount is how many nodes the message is true of, if it is about nodes.
	// +optional
	NodeCount int32 `json:"nodeCount,omitempty"`

	// nodes names the first five of them.
	// +listType=atomic
	// +optional
	Nodes []string `json:"nodes,omitempty"`

	// deadline is when something will happen unless a person acts, such as a removal.
	// +optional
	Deadline metav1.Time `json:"deadline,omitzero"`
}

// PendingApproval is one piece of work that waits for an approval.
type PendingApproval struct {
	// name goes into spec.rollout.approvedStages if it is the name of a stage, and
	// otherwise into spec.rollout.approvedChanges.
	// +required
	Name string `json:"name"`

	// stage is set if the work is a stage. It differs from name when the stage runs again.
	// +optional
	Stage string `json:"stage,omitempty"`

	// message says what an approval would let happen.
	// +required
	Message string `json:"message"`
}

// ZoneStatus counts the nodes of one zone.
type ZoneStatus struct {
	// name is empty for the nodes that have no zone.
	// +optional
	Name string `json:"name"`

	// nodeCount is its share of kataNodes.nodeCount.
	// +optional
	NodeCount int32 `json:"nodeCount"`

	// readyNodeCount is its share of kataNodes.readyNodeCount.
	// +optional
	ReadyNodeCount int32 `json:"readyNodeCount"`
}

// KataNodesStatus counts and lists nodes by phase.
type KataNodesStatus struct {
	// nodeCount is the number of selected nodes that are not ineligible. Deselected
	// nodes count too for as long as they have their label.
	// +optional
	NodeCount int32 `json:"nodeCount"`

	// readyNodeCount is how many of those are proven, have their label, are up and
	// are not cordoned. Every other count of ready nodes means the same.
	// +optional
	ReadyNodeCount int32 `json:"readyNodeCount"`

	// installed nodes are proven and have the role.
	// +listType=atomic
	// +optional
	Installed []string `json:"installed,omitempty"`

	// installing nodes are being updated, or await proof.
	// +listType=atomic
	// +optional
	Installing []string `json:"installing,omitempty"`

	// waitingToInstall nodes await the probe's verdict on their hardware, or their turn.
	// +listType=atomic
	// +optional
	WaitingToInstall []string `json:"waitingToInstall,omitempty"`

	// failedToInstall nodes were never proven, or were ready and broke.
	// +listType=atomic
	// +optional
	FailedToInstall []string `json:"failedToInstall,omitempty"`

	// uninstalling nodes are being updated to lose the runtime.
	// +listType=atomic
	// +optional
	Uninstalling []string `json:"uninstalling,omitempty"`

	// waitingToUninstall nodes are no longer selected and still have the runtime.
	// +listType=atomic
	// +optional
	WaitingToUninstall []string `json:"waitingToUninstall,omitempty"`

	// failedToUninstall nodes cannot lose the runtime until a person acts.
	// +listType=atomic
	// +optional
	FailedToUninstall []string `json:"failedToUninstall,omitempty"`

	// ineligible nodes are selected but cannot run Kata, and are left alone.
	// +listType=atomic
	// +optional
	Ineligible []string `json:"ineligible,omitempty"`
}
