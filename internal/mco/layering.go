package mco

import (
	"slices"
	"strings"

	"github.com/katagate/katagate/internal/text"
)

// LayeredImage stands for a pool's layered image among the MachineConfigs that go into its target.
const LayeredImage = "(layered image)"

// WithImage names a rendered config together with the layered image that it is run
// in. A new image under the same config is an update like any other.
func WithImage(config, image string) string {
	if image == "" {
		return config
	}
	return config + " " + image
}

// WithoutImage undoes WithImage.
func WithoutImage(name string) string {
	config, _, _ := strings.Cut(name, " ")
	return config
}

// DescribeSources names up to limit MachineConfigs, and the layered image if that is among them.
func DescribeSources(sources []string, limit int) string {
	configs := slices.DeleteFunc(slices.Clone(sources), func(name string) bool { return name == LayeredImage })
	var parts []string
	if len(configs) < len(sources) {
		parts = append(parts, "the pool's layered image")
	}
	switch {
	case len(configs) == 1:
		parts = append(parts, "the MachineConfig "+configs[0])
	case len(configs) > 1:
		parts = append(parts, "the MachineConfigs "+text.List(configs, limit))
	}
	return strings.Join(parts, " and ")
}
