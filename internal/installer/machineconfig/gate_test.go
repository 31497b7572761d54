package machineconfig

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/installer"
	"github.com/katagate/katagate/internal/mco"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/plan/intent"
	"github.com/katagate/katagate/internal/plan/readiness"
)

const (
	before = "rendered-kata-oc-1"
	target = "rendered-kata-oc-2"
	newer  = "rendered-kata-oc-3"
)

// member is a node on which Kata was proven before the update.
func member(name, current, desired string, proof readiness.OnConfig) *installer.Member {
	m := &installer.Member{
		Node:   &facts.Node{Name: name, Machine: mco.Machine{Current: current, Desired: desired, Idle: current == desired}},
		State:  installer.State{Progress: installer.Installed, Enrolled: true},
		Wanted: true, Enrolled: true,
		Proofs: []installer.ClassProof{{Class: facts.Class{Label: katav1.RoleLabel}, Fit: true, IsJudged: true, WasProven: true, ProvenConfig: before, OnConfig: proof}},
	}
	if current == desired {
		m.State.Runtime.Config = current
	}
	if proof.Proven {
		m.Proofs[0].ProvenConfig = current
	}
	return m
}

// gateOf adds a node that the MCO has yet to start on. version is that of the MachineConfig 99-new.
func gateOf(poolTarget, version string, stored memory.Update, members ...*installer.Member) gate {
	rendered := facts.RenderedConfig{Extensions: []string{facts.DefaultExtension}}
	c := cluster{&facts.Cluster{
		Pools:      mco.Pools{{Name: katav1.PoolName, Target: poolTarget}},
		Rendered:   map[string]facts.RenderedConfig{before: rendered, target: rendered, newer: rendered},
		Extensions: []facts.ExtensionConfig{{Pool: katav1.PoolName, Role: katav1.PoolName, Extension: facts.DefaultExtension, Ours: true, Intact: true}},
		OwnPool: facts.OwnPool{
			Ours: true, Baseline: memory.Baseline{Config: before}, Versions: map[string]string{"99-new": version},
			Memory: memory.Pool{Update: stored},
		},
	}}
	spec := katav1.KataConfigSpec{}.WithDefaults()
	want := &intent.Intent{Spec: spec, Classes: []intent.Class{{Label: katav1.RoleLabel}}}
	waiting := member("waiting", before, before, readiness.OnConfig{Proven: true})
	return c.survey(installer.Fleet{Intent: want, Members: append(members, waiting), Now: time.Now()}).gate
}

func recorded(wave, failed []memory.WaveNode, proven ...string) memory.Update {
	return memory.Update{Target: target, Changed: map[string]string{"99-new": "v1"}, Wave: wave, Failed: failed, Proven: proven}
}

var (
	first        = []memory.WaveNode{{Name: "first", Classes: []string{katav1.RoleLabel}}}
	firstRefuted = []memory.WaveNode{{Name: "first", Classes: []string{katav1.RoleLabel}, Refuted: true}}
)

func TestAWaveIsRecordedAsItStarts(t *testing.T) {
	g := gateOf(target, "v1", memory.Update{}, member("first", before, target, readiness.OnConfig{}))
	assert.Equal(t, first, g.update.Wave)
	assert.Equal(t, map[string]string{"99-new": "v1"}, g.update.Changed)
	assert.NotNil(t, g.shut)
}

func TestANameLeavesTheWaveOnlyByProof(t *testing.T) {
	forgetful := member("first", target, target, readiness.OnConfig{})
	forgetful.Proofs[0].ProvenConfig = ""
	boastful := member("first", target, target, readiness.OnConfig{})
	boastful.Proofs[0].ProvenConfig = target
	for name, test := range map[string]struct {
		stored       memory.Update
		members      []*installer.Member
		shut, halted bool
	}{
		"proven":                         {recorded(first, nil), []*installer.Member{member("first", target, target, readiness.OnConfig{Proven: true})}, false, false},
		"failed":                         {recorded(first, nil), []*installer.Member{member("first", target, target, readiness.OnConfig{Failed: true})}, true, true},
		"it forgets its proof":           {recorded(first, nil), []*installer.Member{forgetful}, true, false},
		"it claims a proof":              {recorded(first, nil), []*installer.Member{boastful}, true, false},
		"it goes back by itself":         {recorded(first, nil), []*installer.Member{member("first", before, before, readiness.OnConfig{Proven: true})}, true, true},
		"deleted, as the first":          {recorded(first, nil), nil, true, true},
		"deleted, after another's proof": {recorded(first, nil, katav1.RoleLabel), nil, false, false},
		"the same, with evidence":        {recorded(firstRefuted, nil, katav1.RoleLabel), nil, true, true},
	} {
		g := gateOf(target, "v1", test.stored, test.members...)
		assert.Equal(t, test.shut, g.shut != nil, name)
		assert.Equal(t, test.halted, g.halt != nil, name)
	}
}

func TestOnlyAChangeToANamedConfigEndsAHalt(t *testing.T) {
	halted := recorded(nil, firstRefuted)
	unrelated := gateOf(newer, "v1", halted)
	assert.NotNil(t, unrelated.halt)
	assert.NotNil(t, gateOf(newer, "v2", unrelated.update).halt, "that edit is not rendered yet")
	assert.NotNil(t, gateOf(target, "v2", halted).halt, "nor is this")

	for name, version := range map[string]string{"edited": "v2", "removed": ""} {
		g := gateOf(newer, version, halted)
		assert.Nil(t, g.shut, name)
		assert.True(t, g.triesOneFirst(), name)
	}
}

func TestARevertHasNotReachedANodeThatStillRunsTheBadImage(t *testing.T) {
	m := member("first", before, before, readiness.OnConfig{Failed: true})
	layered := &facts.Cluster{OwnPool: facts.OwnPool{Baseline: memory.Baseline{Config: before}}}
	layered.APIs.Layering = true
	f := fleet{cluster: cluster{layered}, ours: &pool{members: []*installer.Member{m}}}
	revert := memory.Update{Target: before, Retried: []string{"first"}}
	assert.Empty(t, f.stillRetried(revert))

	m.Node.Machine.CurrentImage = "bad"
	assert.Equal(t, revert.Retried, f.stillRetried(revert))
}
