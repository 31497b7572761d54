package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/client-go/tools/record"

	"github.com/katagate/katagate/test/model"
)

func TestAReleaseSaysWhatBecameOfTheNode(t *testing.T) {
	for want, release := range map[string]func(*model.World, *model.Host){
		"has nothing of katagate's left": func(_ *model.World, h *model.Host) { h.Exclude(true) },
		"The Node was deleted":           func(_ *model.World, h *model.Host) { h.Leave() },
		"leaves Kata as it is":           func(w *model.World, _ *model.Host) { w.DeleteConfig() },
	} {
		t.Run(want, func(t *testing.T) {
			w, hosts := installed(t, 1, "deletionPolicy: Keep")
			recorder := record.NewFakeRecorder(100)
			w.Operator.Recorder = recorder
			release(w, hosts[0])
			w.Run(aWhile)

			var events string
			for len(recorder.Events) > 0 {
				events += <-recorder.Events + "\n"
			}
			assert.Regexp(t, "Normal Released .*"+want, events)
		})
	}
}
