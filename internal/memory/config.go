package memory

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memo"
)

// Config is what was settled when a KataConfig was first seen, and how far its
// deletion is. The rollout controller stores it before it acts on it.
type Config struct {
	// Cluster is the UID of the pool master. A KataConfig that is copied to another
	// cluster must not bring its memory along.
	Cluster types.UID `json:"cluster,omitempty"`
	// Duplicate is set for good on a KataConfig that found an older one.
	Duplicate bool `json:"duplicate,omitempty"`
	// Successor takes its place when that one goes with deletionPolicy: Keep.
	Successor bool `json:"successor,omitempty"`

	// Installer and ImpliedPools are settled at first sight: a cluster that later
	// loses its workers must not start to reboot its control plane.
	Installer    katav1.Installer `json:"installer,omitempty"`
	ImpliedPools []string         `json:"impliedPools,omitempty"`
	// Handler is that of a RuntimeClass that we adopted, if it is not the spec's default.
	Handler string `json:"handler,omitempty"`

	// Pools have the extension in place, or have not finished losing it. Of those,
	// LeavingPools are the ones whose MachineConfig we deleted.
	Pools        []string `json:"pools,omitempty"`
	LeavingPools []string `json:"leavingPools,omitempty"`

	// Stages is kept here only while there is no pool kata-oc to keep it.
	Stages Stages `json:"stages,omitzero"`

	MassRemoval MassRemoval `json:"massRemoval,omitzero"`

	// Waivers stay in force while the spec has a slip, which may hide them.
	Waivers Waivers `json:"waivers,omitzero"`

	CacheWait CacheWait `json:"settling,omitzero"`
	// DeletedBy is settled when the deletion is first seen.
	DeletedBy Deleter      `json:"deletedBy,omitempty"`
	Deletion  DeletionStep `json:"deletion,omitempty"`
}

// Waivers are spec.probe.ignoreChecks, and spec.probe.bootSandbox: false.
type Waivers struct {
	Checks   []string `json:"checks,omitempty"`
	BootTest bool     `json:"bootTest,omitempty"`
}

// IsZero is also true for an empty list.
func (w Waivers) IsZero() bool { return len(w.Checks) == 0 && !w.BootTest }

// MassRemoval is kept from when deselected nodes first wait for an approval until each has its answer.
type MassRemoval struct {
	// WithKata is how many nodes had Kata when the wait began. Later installs must not make the removal look small.
	WithKata int `json:"withKata,omitempty"`
	// ApprovedAt covers the nodes that were deselected before it, while they are told one by one.
	ApprovedAt time.Time `json:"approvedAt,omitzero"`
}

// CacheWait is a step that waits for the MCO's caches to catch up.
type CacheWait struct {
	Step  string    `json:"step"`
	Since time.Time `json:"since"`
}

// Deleter is what asked for a KataConfig's deletion.
type Deleter string

// The values of Deleter.
const (
	ByRequest Deleter = "Request"
	// ByCRD is a KataConfig that goes because its CustomResourceDefinition does.
	ByCRD Deleter = "CRD"
)

// DeletionStep is how far a deletion may go. It is empty until nothing holds the deletion.
type DeletionStep string

// The steps of a deletion.
const (
	RemovingNodes    DeletionStep = "RemovingNodes"
	RemovingOperands DeletionStep = "RemovingOperands"
	// LeavingKata is the only step with deletionPolicy: Keep.
	LeavingKata DeletionStep = "Leaving"
)

var decodeConfig = memo.Of(recentVersions, decode[Config])

// ReadConfig is empty for a KataConfig that is new to us. The result must not be modified.
func ReadConfig(config *katav1.KataConfig) Config {
	annotation, isCurrent := config.Annotations[katav1.MemoryAnnotation]
	if isCurrent {
		return decodeConfig(annotation)
	}
	return migrateConfig(config)
}

// Encode gives the annotation's value.
func (c Config) Encode() string { return encode(c) }
