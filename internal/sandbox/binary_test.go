package sandbox_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// processesUsing returns the command lines of the processes that name dir in
// their arguments or environment, as everything that a sandbox starts does.
func processesUsing(dir string) []string {
	var found []string
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		args, _ := os.ReadFile(process + "/cmdline")
		environment, _ := os.ReadFile(process + "/environ")
		if bytes.Contains(args, []byte(dir)) || bytes.Contains(environment, []byte(dir)) {
			found = append(found, string(args))
		}
	}
	return found
}

// up starts the binary and waits until it is ready.
func up(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binDir+"/katagate-sandbox", "up", "--cluster", "../../examples/reported-cluster.yaml", "--dir", dir)
	cmd.Stderr = t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	require.Eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(dir, "kubeconfig"))
		return err == nil
	}, 3*patience, tick)
	require.Len(t, processesUsing(dir), 7, "the sandbox, the control plane's four, the MCO and the operator")
	return cmd
}

func TestTheBinaryLeavesNoProcess(t *testing.T) {
	dir := t.TempDir()

	cmd := up(t, dir)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.NoError(t, cmd.Wait())
	assert.Empty(t, processesUsing(dir))
	assert.NoFileExists(t, filepath.Join(dir, "kubeconfig"))

	reboots, err := exec.CommandContext(t.Context(), binDir+"/katagate-sandbox", "reboots", "--dir", dir).Output()
	require.NoError(t, err)
	assert.Contains(t, string(reboots), "worker-0 0\nworker-1 0\n")

	// The folder serves again, and even SIGKILL takes the children along.
	require.NoError(t, up(t, dir).Process.Kill())
	assert.EventuallyWithT(t, func(c *assert.CollectT) { assert.Empty(c, processesUsing(dir)) }, patience, tick)
}
