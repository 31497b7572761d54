package report

import (
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/katagate/katagate/internal/cli/manifest"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/text"
)

func givenConfigs(applied []manifest.AppliedConfig) (given []forecast.GivenConfig, warnings []string) {
	for _, config := range applied {
		edited, isKnown := observe.ChangedParts(config.Before, config.After)
		given = append(given, forecast.GivenConfig{Name: config.After.Name, Before: versionOf(config.Before), After: versionOf(config.After), Edited: edited})
		if !isKnown {
			warnings = append(warnings, "The saved cluster lacks the content of the MachineConfig "+config.After.Name+", so the plan takes it to change, with a reboot.")
		}
	}
	return given, warnings
}

func versionOf(config *mcfgv1.MachineConfig) *forecast.ConfigVersion {
	if config == nil {
		return nil
	}
	parts, _ := observe.ChangedParts(nil, config)
	return &forecast.ConfigVersion{Labels: config.Labels, Parts: parts}
}

func (p *Plan) hasUnusedConfig() bool {
	return slices.ContainsFunc(p.MachineConfigs, func(config forecast.ConfigOutcome) bool { return config.Unused })
}

// aboutMachineConfigs has a sentence for each that was given, and one on the nodes that need no reboot.
func (p *Plan) aboutMachineConfigs() (sentences []string) {
	for _, config := range p.MachineConfigs {
		lead := "MachineConfig " + config.Name
		switch {
		case len(config.Pools) == 0:
			sentences = append(sentences, lead+" would change no pool.")
		case config.Created:
			sentences = append(sentences, lead+" would be created, which updates "+text.List(config.Pools, maxListed)+".")
		default:
			sentences = append(sentences, lead+" would be changed, which updates "+text.List(config.Pools, maxListed)+".")
		}
	}
	if len(p.WithoutReboot) > 0 {
		sentences = append(sentences, "The node disruption policy covers the update, so it reaches "+count(len(p.WithoutReboot), "node")+" with no reboot.")
	}
	return sentences
}
