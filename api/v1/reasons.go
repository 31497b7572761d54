package v1

// Reason is one word for why a node is in its phase, or a condition has its
// status. The manual explains each.
type Reason string

// Why a node is Ineligible.
const (
	ReasonNotWorker               Reason = "NotWorker"
	ReasonWindows                 Reason = "Windows"
	ReasonPackageBasedOS          Reason = "PackageBasedOS"
	ReasonUnsupportedArchitecture Reason = "UnsupportedArchitecture"
	ReasonUnsupportedOS           Reason = "UnsupportedOS"
	ReasonInOtherPool             Reason = "InOtherPool"
	ReasonLayeredImage            Reason = "LayeredImage"
	ReasonMissingFeatureLabel     Reason = "MissingFeatureLabel"
	ReasonProbeExcluded           Reason = "ProbeExcluded"
	ReasonNoVirtualization        Reason = "NoVirtualization"
	ReasonNoGuestProtection       Reason = "NoGuestProtection"
	ReasonNotSelected             Reason = "NotSelected"
)

// Why a reboot is held.
const (
	ReasonHazard             Reason = "Hazard"
	ReasonPaused             Reason = "Paused"
	ReasonOutsideWindow      Reason = "OutsideWindow"
	ReasonFrozen             Reason = "Frozen"
	ReasonHalted             Reason = "Halted"
	ReasonClusterUpgrading   Reason = "ClusterUpgrading"
	ReasonTakingOver         Reason = "TakingOver"
	ReasonWaitingForRender   Reason = "WaitingForRender"
	ReasonWaitingForSettings Reason = "WaitingForSettings"
	ReasonPoolPaused         Reason = "PoolPaused"
	ReasonPoolBlocked        Reason = "PoolBlocked"
	ReasonPoolRefused        Reason = "PoolRefused"
	ReasonNodeUnavailable    Reason = "NodeUnavailable"
	ReasonAnnotationsFull    Reason = "AnnotationsFull"
	ReasonOtherUpdate        Reason = "OtherUpdate"
	ReasonWaitingForStage    Reason = "WaitingForStage"
	ReasonSoaking            Reason = "Soaking"
	ReasonWaitingForApproval Reason = "WaitingForApproval"
	ReasonUpdateHalted       Reason = "UpdateHalted"
	ReasonDrainWouldBlock    Reason = "DrainWouldBlock"
	ReasonQueued             Reason = "Queued"
	ReasonRemovalDelay       Reason = "RemovalDelay"
	ReasonSettling           Reason = "Settling"
	ReasonKataPodsRunning    Reason = "KataPodsRunning"
)

// What the Machine Config Operator is doing with a node.
const (
	ReasonUpdating       Reason = "Updating"
	ReasonDrainBlocked   Reason = "DrainBlocked"
	ReasonRolledBack     Reason = "RolledBack"
	ReasonStalled        Reason = "Stalled"
	ReasonUpdateDegraded Reason = "UpdateDegraded"
	ReasonInTwoPools     Reason = "InTwoPools"
)

// What the evidence on a node says.
const (
	ReasonProven            Reason = "Proven"
	ReasonProbeSilent       Reason = "ProbeSilent"
	ReasonNodeDown          Reason = "NodeDown"
	ReasonNodeCordoned      Reason = "NodeCordoned"
	ReasonWaitingForProbe   Reason = "WaitingForProbe"
	ReasonProbeUnavailable  Reason = "ProbeUnavailable"
	ReasonCheckFailed       Reason = "CheckFailed"
	ReasonCheckInconclusive Reason = "CheckInconclusive"
	ReasonHandlerNotLoaded  Reason = "HandlerNotLoaded"
	ReasonSettingsNotSeen   Reason = "SettingsNotSeen"
	ReasonWaitingForRuntime Reason = "WaitingForRuntime"
	ReasonBootTestRunning   Reason = "BootTestRunning"
	ReasonBootTestNoRoom    Reason = "BootTestNoRoom"
	ReasonBootTestBlocked   Reason = "BootTestBlocked"
	ReasonBootTestFailed    Reason = "BootTestFailed"
	ReasonRoleContested     Reason = "RoleContested"
)

// Reasons of the KataConfig's conditions. A condition may also carry the
// reason of the nodes that hold it up.
const (
	ReasonAllNodesReady             Reason = "AllNodesReady"
	ReasonAsExpected                Reason = "AsExpected"
	ReasonInstalling                Reason = "Installing"
	ReasonUninstalling              Reason = "Uninstalling"
	ReasonVerifyingClasses          Reason = "VerifyingClasses"
	ReasonNoMatchingNodes           Reason = "NoMatchingNodes"
	ReasonNoEligibleNodes           Reason = "NoEligibleNodes"
	ReasonBlockedByExistingKataPods Reason = "BlockedByExistingKataPods"
	ReasonDuplicate                 Reason = "Duplicate"
	ReasonInvalidSpec               Reason = "InvalidSpec"
	ReasonUnsupported               Reason = "Unsupported"
	ReasonWriteRefused              Reason = "WriteRefused"
	ReasonWaitingForUpdate          Reason = "WaitingForUpdate"
	ReasonMassRemoval               Reason = "MassRemoval"
	ReasonDeselected                Reason = "Deselected"
	ReasonUpdateFailed              Reason = "UpdateFailed"
	ReasonClassGone                 Reason = "ClassGone"
	ReasonClassFailed               Reason = "ClassFailed"
	ReasonConfigOverridden          Reason = "ConfigOverridden"
	ReasonStageEmpty                Reason = "StageEmpty"
	ReasonNodesFailed               Reason = "NodesFailed"
	ReasonRenderFailed              Reason = "RenderFailed"
	ReasonPoolStalled               Reason = "PoolStalled"
	ReasonNoProgress                Reason = "NoProgress"
	ReasonPoolDegraded              Reason = "PoolDegraded"
	ReasonRuntimeClassConflict      Reason = "RuntimeClassConflict"
)
