package report

import (
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/cli/screen"
	"github.com/katagate/katagate/internal/cli/source"
	"github.com/katagate/katagate/internal/forecast"
)

// hiddenHazards warns when nodes would join kata-oc, and a saved cluster lacks what may hold them.
func hiddenHazards(cluster *source.Cluster, course *forecast.Forecast) []string {
	if kinds := cluster.HiddenHazards(); nodesJoin(course) && kinds != nil {
		return []string{"The pool worker has configs that may be a hazard, and the saved cluster lacks them. To add them: oc get " + strings.Join(kinds, ",") + " -o yaml"}
	}
	return nil
}

func nodesJoin(course *forecast.Forecast) bool {
	return slices.ContainsFunc(slices.Concat(course.Waves...), func(r forecast.Reboot) bool {
		return r.Purpose == forecast.Install && r.Pool == katav1.PoolName
	})
}

// unseenHolds warns of what could hold or change the plan, was not read, and leaves no sign in other objects.
func unseenHolds(cluster *source.Cluster, course *forecast.Forecast) (warnings []string) {
	if cluster.UpgradeUnseen() {
		warnings = append(warnings, "No ClusterVersion was seen, so a cluster upgrade may hold this plan. To add it: oc get clusterversions -o yaml")
	}
	if cluster.ImageUnseen() {
		warnings = append(warnings, "No MachineOSConfig was seen, so this plan may lack the reboots for a change of image. To look for one: oc get machineosconfigs -o yaml")
	}
	if cluster.LatencyProfileUnseen() && nodesJoin(course) {
		warnings = append(warnings, "The worker latency profile was not seen, and may be a hazard. It is in: oc get nodes.config.openshift.io -o yaml")
	}
	return warnings
}

const remediesHeading = "Apply this first, and plan again"

func hazardHeading(hazard forecast.Hazard) string {
	if hazard.Accepted {
		return "The hazard " + string(hazard.Name) + " is accepted"
	}
	return "A hazard holds the install"
}

func (p *Plan) drawHazards(page *screen.Page) {
	for _, hazard := range p.Hazards {
		tone := screen.Bad
		if hazard.Accepted {
			tone = screen.Busy
		}
		page.Heading("%s", hazardHeading(hazard))
		page.Say(2, tone, hazard.Message)
	}
	if len(p.Remedies) > 0 {
		page.Heading(remediesHeading)
	}
	for _, remedy := range p.Remedies {
		content, _ := yaml.Marshal(remedy) // it was decoded from JSON
		page.Verbatim("---\n" + string(content))
	}
}
