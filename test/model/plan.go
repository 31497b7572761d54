package model

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/estimate"
	"github.com/katagate/katagate/internal/forecast"
	"github.com/katagate/katagate/internal/plan/facts"
)

// Plan plays "oc kata plan" for the KataConfig as it is.
func (w *World) Plan() *forecast.Forecast {
	objects := observer{w}.read(w.live)
	_ = observer{w}.Ask(context.Background(), objects, facts.PodQuery{Everywhere: true, Drains: sets.KeySet(w.hosts)}) // the model's never fails
	snapshot := objects.Snapshot(w.Config(), w.Operator.Options)
	snapshot.DisruptionPolicy = map[string]bool{"/etc/kata-containers": w.SparesSettings}
	course, err := forecast.Make(snapshot, objects.LastStatus(w.Config()), w.now(), estimate.TypicalReboot(objects.KataNodes))
	w.promise(err == nil, fmt.Sprint("P10: there is no forecast: ", err))
	return course
}

// namedInWaves is the nodes that are to reboot before anything but a soak holds them.
func namedInWaves(course *forecast.Forecast) sets.Set[string] {
	waves := course.Waves
	if i := slices.IndexFunc(course.Holds, func(hold forecast.Hold) bool { return hold.Reason != katav1.ReasonSoaking }); i >= 0 {
		waves = waves[:course.Holds[i].BeforeWave-1]
	}
	named := sets.New[string]()
	for _, reboot := range slices.Concat(waves...) {
		named.Insert(reboot.Node)
	}
	return named
}

// namedBehindUnprobed is the nodes that the plan says will reboot if the probe finds another node ineligible.
func namedBehindUnprobed(course *forecast.Forecast) sets.Set[string] {
	named := sets.New(course.MayStartEarlier...)
	for _, group := range course.LeftOut {
		if strings.HasSuffix(group.Why, "find ineligible") {
			named.Insert(group.Nodes...)
		}
	}
	return named
}
