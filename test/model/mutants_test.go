package model_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestTheHistoriesCatchDeliberateFaults builds the planner with one line wrong,
// and expects the random histories to name the promise that it breaks.
func TestTheHistoriesCatchDeliberateFaults(t *testing.T) {
	for _, fault := range []struct{ name, file, right, wrong, caught string }{
		{"an early role", "proof.go", "missing := p.missingProof(n, found); missing != nil", "missing := p.missingProof(n, found); false", "P1: "},
		{"an overspent budget", "pacing.go", "return count + len(others), others", "return 0, nil", "P4: "},
		{"an ignored boot ID", "evidence.go", " || n.Report.BootID != n.BootID", "", "P[13]: "},
		{"an early pool deletion", "deletion.go", "n.out.Tracked || n.has.Enrolled || n.onOurConfig", "n.has.Enrolled", "P9: "},
		{"an ignored Kata pod", "removal.go", "pods := p.podsOn[n.Name]; len(pods) > 0", "pods := p.podsOn[n.Name]; false", "P5: "},
	} {
		t.Run(fault.name, func(t *testing.T) {
			original, err := filepath.Abs(filepath.Join("..", "..", "internal", "plan", fault.file))
			require.NoError(t, err)
			source, err := os.ReadFile(original)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), fault.right), "the planner has changed; aim the fault anew")

			mutant, overlay := filepath.Join(t.TempDir(), fault.file), filepath.Join(t.TempDir(), "overlay.json")
			replace, err := json.Marshal(map[string]map[string]string{"Replace": {original: mutant}})
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(overlay, replace, 0o600))
			require.NoError(t, os.WriteFile(mutant, []byte(strings.Replace(string(source), fault.right, fault.wrong, 1)), 0o600))

			cmd := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay, "-vet=off", "-ldflags=-s", ".",
				"-run", "RandomHistories", "-rapid.checks=200", "-rapid.shrinktime=0")
			cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
			out, err := cmd.CombinedOutput()
			assert.Error(t, err)
			assert.Regexp(t, `failed after \d+ tests: `+fault.caught, string(out[:min(len(out), 600)]))
			t.Log(strings.SplitN(string(out), "\n", 3)[1])
		})
	}
}
