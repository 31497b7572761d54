package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const keep = "deletionPolicy: Keep"

func TestADeletionWithKeepStartsNoChangeThatWasHeld(t *testing.T) {
	w, _ := installed(t, 3, "")
	w.Join("failing", "worker").NoInitrd = true
	w.Run(aWhile)
	w.Apply("logLevel: debug, " + keep)
	w.Run(aWhile)
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Equal(t, []int{1, 1, 1, 1}, w.Reboots())
}

func TestADeletionWithKeepWaitsForTheProofOfAnUpdatesLastNode(t *testing.T) {
	w, hosts := installed(t, 3, keep)
	w.AddConfig("worker")
	w.RunUntil(func() bool { return !hosts[2].HasRole() })
	w.DeleteConfig()
	w.Run(aWhile)
	assert.Nil(t, w.Config())
	assert.Len(t, w.WithRole(), 3)
}
