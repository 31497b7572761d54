package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/test/model"
)

// Whatever is in a saved cluster, each command answers, and in plain text.
func FuzzSavedCluster(f *testing.F) {
	w := model.New(f)
	hosts := w.Workers(2)
	hosts[1].NoInitrd = true
	for _, stage := range []func(){
		func() {},
		func() { w.Apply(""); w.RunUntil(func() bool { return hosts[1].Node().Spec.Unschedulable }) },
		func() { w.Run(aWhile); w.StartPod("db", "kata", hosts[0]); w.DeleteConfig(); w.Step() },
	} {
		stage()
		seed, err := os.ReadFile(save(f, w).file)
		require.NoError(f, err)
		f.Add(seed, "logLevel: debug, rollout: {maxUnavailable: 50%, windows: [{start: '22:00', end: '04:00'}]}")
	}
	f.Fuzz(func(t *testing.T, cluster []byte, spec string) {
		s := saved{t: t, file: filepath.Join(t.TempDir(), "cluster.yaml"), now: w.Clock.Now()}
		require.NoError(t, os.WriteFile(s.file, cluster, 0o600))
		for _, command := range []string{"plan -f -", "status", "explain w1"} {
			output, _ := s.run(config(model.ConfigName, spec), command)
			assert.NotEmpty(t, output, command)
			assert.False(t, strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }), "%s: %q", command, output)
		}
	})
}
