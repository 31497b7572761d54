package controllers

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/observe"
)

func TestOnlyAnOutcomeHurriesTheStatusOfALargeCluster(t *testing.T) {
	node := func(label string) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{label: ""}}}
	}
	record := func(phase katav1.Phase) *katav1.KataNode {
		return &katav1.KataNode{Status: katav1.KataNodeStatus{NodeRecord: katav1.NodeRecord{Phase: phase}}}
	}
	config := func(ready int32) *katav1.KataConfig {
		return &katav1.KataConfig{Status: katav1.KataConfigStatus{KataNodes: katav1.KataNodesStatus{ReadyNodeCount: ready}}}
	}
	for name, c := range map[string]struct {
		change observe.Change
		want   time.Duration
	}{
		"a role is given":     {observe.Change{PerNode: true, Before: node(katav1.EnrolledLabel), After: node(katav1.RoleLabel)}, time.Second},
		"a role is withdrawn": {observe.Change{PerNode: true, Before: node(katav1.RoleLabel), After: node(katav1.EnrolledLabel)}, time.Second},
		"a node fails":        {observe.Change{PerNode: true, Before: record(katav1.PhaseVerifying), After: record(katav1.PhaseFailedToInstall)}, time.Second},
		"a node is enrolled":  {observe.Change{PerNode: true, Before: node(katav1.SelectedLabel), After: node(katav1.EnrolledLabel)}, 4 * time.Second},
		"a node has rebooted": {observe.Change{PerNode: true, Before: record(katav1.PhaseInstalling), After: record(katav1.PhaseVerifying)}, 4 * time.Second},
		"our status is seen":  {observe.Change{Before: config(1), After: config(2)}, 4 * time.Second},
	} {
		assert.Equal(t, c.want, WakeUpsFor(c.change, 2000).Passes[StatusPass], name)
	}
}
