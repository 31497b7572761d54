package intent

import (
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
)

// Waivers is the proof that the admin does without.
func (i *Intent) Waivers() memory.Waivers {
	return memory.Waivers{Checks: i.Spec.Probe.IgnoreChecks, BootTest: !i.Spec.Probe.BootsSandbox()}
}

// withWaivers is for a spec in which a slip may hide them. Without them, the nodes that need one would lose the role.
func withWaivers(probe katav1.ProbeSpec, waived memory.Waivers) katav1.ProbeSpec {
	probe.IgnoreChecks = sets.List(sets.New(probe.IgnoreChecks...).Insert(waived.Checks...))
	if waived.BootTest {
		probe.BootSandbox = ptr.To(false)
	}
	return probe
}
