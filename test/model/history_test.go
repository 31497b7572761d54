package model_test

import (
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/katagate/katagate/test/model"
)

// TestMain fixes the seed, so that every run checks the same histories. "make
// soak" passes other values.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestPromisesHoldThroughRandomHistories(t *testing.T) {
	rapid.Check(t, model.RunHistory)
}
