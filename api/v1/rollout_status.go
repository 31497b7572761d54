package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// UpdateStatus is how far an update of the pool kata-oc is.
type UpdateStatus struct {
	// target is the rendered config that the nodes are taken to.
	// +required
	Target string `json:"target"`

	// machineConfigs names up to ten MachineConfigs that the update adds, changes or removes.
	// +listType=atomic
	// +optional
	MachineConfigs []string `json:"machineConfigs,omitempty"`

	// state is InProgress, Waiting, Soaking, WaitingForApproval or Halted.
	// +required
	State UpdateState `json:"state"`

	// nodeCount is the number of nodes in the pool.
	// +optional
	NodeCount int32 `json:"nodeCount"`

	// updatedNodeCount is how many of those run the target.
	// +optional
	UpdatedNodeCount int32 `json:"updatedNodeCount"`

	// startedAt is when its first wave was let start.
	// +optional
	StartedAt metav1.Time `json:"startedAt,omitzero"`

	// stopsAfterFirstWave is true until the update has had the soak and the approval of
	// spec.rollout.updates. It is false for an update that needs neither, such as a revert.
	// +optional
	StopsAfterFirstWave bool `json:"stopsAfterFirstWave,omitempty"`

	// sparesReboot is true if the cluster's node disruption policy covers all that the update changes.
	// +optional
	SparesReboot bool `json:"sparesReboot,omitempty"`

	// soakEndsAt is set while the first wave soaks.
	// +optional
	SoakEndsAt metav1.Time `json:"soakEndsAt,omitzero"`
}

// UpdateState is how an update stands.
type UpdateState string

// The states of an update.
const (
	UpdateInProgress UpdateState = "InProgress"
	// UpdateWaiting is held by a pause, a window or a freeze.
	UpdateWaiting            UpdateState = "Waiting"
	UpdateSoaking            UpdateState = "Soaking"
	UpdateWaitingForApproval UpdateState = "WaitingForApproval"
	UpdateHalted             UpdateState = "Halted"
)

// StageStatus is how far one stage is.
type StageStatus struct {
	// name is that of the stage.
	// +required
	Name string `json:"name"`

	// state is Waiting, WaitingForApproval, InProgress, Soaking or Done.
	// +required
	State StageState `json:"state"`

	// nodeCount is the number of its nodes that are not ineligible.
	// +optional
	NodeCount int32 `json:"nodeCount"`

	// readyNodeCount is how many of those are ready.
	// +optional
	ReadyNodeCount int32 `json:"readyNodeCount"`

	// startedAt is when its latest run began.
	// +optional
	StartedAt metav1.Time `json:"startedAt,omitzero"`

	// soakEndsAt is set while it soaks.
	// +optional
	SoakEndsAt metav1.Time `json:"soakEndsAt,omitzero"`

	// finishedAt is when that run ended, soak included.
	// +optional
	FinishedAt metav1.Time `json:"finishedAt,omitzero"`
}

// StageState is how far a stage is.
type StageState string

// The states of a stage.
const (
	StageWaiting            StageState = "Waiting"
	StageWaitingForApproval StageState = "WaitingForApproval"
	StageInProgress         StageState = "InProgress"
	StageSoaking            StageState = "Soaking"
	StageDone               StageState = "Done"
)

// Hold is why some nodes wait.
type Hold struct {
	// action is what waits: Install or Uninstall for katagate to start it, or
	// Update for the Machine Config Operator to.
	// +required
	Action Action `json:"action"`

	// pool is the MachineConfigPool that would update the nodes.
	// +optional
	Pool string `json:"pool,omitempty"`

	// stage is set when only the nodes of that stage wait. "*" is those in no stage.
	// +optional
	Stage string `json:"stage,omitempty"`

	// node is set when the hold is shown only on that node, the next in line.
	// +optional
	Node string `json:"node,omitempty"`

	// reason is one word for scripts.
	// +required
	Reason Reason `json:"reason"`

	// message says the same to a person.
	// +optional
	Message string `json:"message,omitempty"`

	// nextStep is the command that the message ends in, if it gives one.
	// +optional
	NextStep string `json:"nextStep,omitempty"`

	// waitingFor is set for a hold that should end by itself. The nodes are Stalled
	// once it has stayed the same for an hour.
	// +optional
	WaitingFor string `json:"waitingFor,omitempty"`
}

// Action is what a node reboots for.
type Action string

// The actions.
const (
	ActionInstall   Action = "Install"
	ActionUninstall Action = "Uninstall"
	ActionUpdate    Action = "Update"
	// ActionRollBack is an Uninstall of a node that failed, and is still selected.
	ActionRollBack Action = "RollBack"
	// ActionUnknown is a reboot that neither katagate nor the MCO started.
	ActionUnknown Action = "Unknown"
)

// LastProgress is how a standstill of the whole rollout is noticed.
type LastProgress struct {
	// digest sums up how far all nodes are.
	// +required
	// +kubebuilder:validation:MaxLength=16
	Digest string `json:"digest"`

	// time is when that digest last changed.
	// +required
	Time metav1.Time `json:"time"`
}

// PoolProgress is how a stall of a whole pool is noticed.
type PoolProgress struct {
	// nodesLeft is how many nodes have yet to reboot.
	// +required
	NodesLeft int32 `json:"nodesLeft"`

	// since is when that number last changed.
	// +required
	Since metav1.Time `json:"since"`
}
