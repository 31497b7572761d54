package mco_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/katagate/katagate/internal/mco"
)

func TestSourcesAreDescribedInTheirNumber(t *testing.T) {
	for want, sources := range map[string][]string{
		"the MachineConfig a":                              {"a"},
		"the MachineConfigs a and b":                       {"a", "b"},
		"the pool's layered image and the MachineConfig a": {mco.LayeredImage, "a"},
	} {
		assert.Equal(t, want, mco.DescribeSources(sources, 3))
	}
}
