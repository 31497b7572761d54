// Package plugin runs "oc kata" against the sandbox, as an admin would.
package plugin

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/internal/cli/report"
	"github.com/katagate/katagate/test/harness"
)

// command has oc find the plugin on the PATH.
func command(c *harness.Cluster, args ...string) *exec.Cmd {
	cmd := c.OC(c.T.Context(), append([]string{"kata"}, args...)...)
	cmd.Env = append(cmd.Environ(), "PATH="+filepath.Join(harness.Root(), "bin"))
	return cmd
}

func kata(c *harness.Cluster, stdin string, args ...string) (output string, code int) {
	c.T.Helper()
	cmd := command(c, args...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	require.NotNil(c.T, cmd.ProcessState, err)
	return string(out), cmd.ProcessState.ExitCode()
}

func plan(c *harness.Cluster, spec string, args ...string) *report.Plan {
	c.T.Helper()
	out, _ := kata(c, harness.ConfigYAML(spec), append([]string{"plan", "-f", "-", "-o", "json"}, args...)...)
	var plan report.Plan
	require.NoError(c.T, json.Unmarshal([]byte(out), &plan), out)
	return &plan
}

// watch is a running "status --watch".
type watch struct {
	c   *harness.Cluster
	cmd *exec.Cmd
	log string
}

func startWatch(c *harness.Cluster) *watch {
	c.T.Helper()
	w := &watch{c: c, cmd: command(c, "status", "--watch", "--timeout", "2m"), log: filepath.Join(c.T.TempDir(), "watch")}
	file, err := os.Create(w.log)
	require.NoError(c.T, err)
	defer file.Close()
	w.cmd.Stdout, w.cmd.Stderr = file, file
	require.NoError(c.T, w.cmd.Start())
	return w
}

func (w *watch) output() string {
	out, _ := os.ReadFile(w.log) // empty fails the caller's check
	return string(out)
}

func (w *watch) waitFor(text string) {
	w.c.T.Helper()
	w.c.Eventually(func(t *assert.CollectT) { assert.Contains(t, w.output(), text) })
}

func (w *watch) exitCode() int {
	_ = w.cmd.Wait() // the error is the exit code
	return w.cmd.ProcessState.ExitCode()
}

// unpack returns an archive as one text, headers and all.
func unpack(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	require.NoError(t, err)
	content, err := io.ReadAll(zipped)
	require.NoError(t, err)
	return string(content)
}
