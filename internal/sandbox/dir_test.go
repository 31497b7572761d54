package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderServesOneSandboxAtATime(t *testing.T) {
	path := t.TempDir()
	dir, unlock, err := claimDir(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(dir.join(kubeconfigFile), nil, 0o600))
	require.NoError(t, os.WriteFile(dir.join("notes"), nil, 0o600))

	_, _, err = claimDir(path)
	require.ErrorContains(t, err, "another sandbox is running")
	assert.FileExists(t, dir.join(kubeconfigFile))

	unlock()
	_, unlock, err = claimDir(path)
	require.NoError(t, err)
	defer unlock()
	assert.NoFileExists(t, dir.join(kubeconfigFile))
	assert.FileExists(t, dir.join("notes"))
}

func TestSomebodyElsesKubeconfigIsNotOverwritten(t *testing.T) {
	theirs := filepath.Join(t.TempDir(), kubeconfigFile)
	require.NoError(t, os.WriteFile(theirs, nil, 0o600))

	_, _, err := claimDir(filepath.Dir(theirs))
	require.ErrorContains(t, err, "not made by a sandbox")
	assert.FileExists(t, theirs)
}
