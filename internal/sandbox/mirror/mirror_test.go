package mirror_test

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/katagate/katagate/internal/sandbox/fsutil"
	"github.com/katagate/katagate/internal/sandbox/mirror"
)

// open mirrors /etc and /lib of a small host, and returns the host's root and the mirror's /host.
func open(t *testing.T) (host, seen string) {
	host = t.TempDir()
	for _, name := range []string{"etc/crio/00-default", "usr/lib/vmlinuz", "var/secret"} {
		require.NoError(t, fsutil.WriteFile(filepath.Join(host, name), host, []byte(name), 0o750))
	}
	require.NoError(t, os.Symlink("/usr/lib", host+"/lib"))
	require.NoError(t, os.Symlink("/lib/vmlinuz", host+"/etc/kernel"))

	watcher, err := mirror.NewWatcher(slog.New(slog.NewTextHandler(t.Output(), nil)))
	require.NoError(t, err)
	t.Cleanup(watcher.Close)
	m, err := watcher.Open(host, t.TempDir(), []mirror.Mount{{Source: "/etc", Target: "/host/etc"}, {Source: "/lib", Target: "/host/lib"}})
	require.NoError(t, err)
	t.Cleanup(m.Close)
	return host, m.Root() + "/host"
}

// describe sums up what is at path: its mode, then its target or data.
func describe(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return "missing"
	}
	if info.Mode().Type() == fs.ModeSymlink {
		target, _ := os.Readlink(path)
		return "link " + target
	}
	data, _ := fsutil.ReadRegular(path)
	return info.Mode().String() + " " + string(data)
}

func TestMirrorShowsOnlyWhatIsMounted(t *testing.T) {
	_, seen := open(t)
	assert.Equal(t, "-rwxr-x--- etc/crio/00-default", describe(seen+"/etc/crio/00-default"))
	assert.Equal(t, "-rwxr-x--- usr/lib/vmlinuz", describe(seen+"/lib/vmlinuz"), "a mounted link is followed inside the host")
	assert.Equal(t, "link /lib/vmlinuz", describe(seen+"/etc/kernel"), "a link within a mount stays a link")
	assert.Equal(t, "missing", describe(seen+"/var"))
	assert.Equal(t, "missing", describe(seen+"/usr"))
}

func TestMirrorFollowsTheHost(t *testing.T) {
	const file = "/etc/crio/00-default"
	host, seen := open(t)
	for _, step := range []struct {
		name string
		edit func() error
		want string
	}{
		{"edit", func() error { return os.WriteFile(host+file, []byte("new"), 0) }, "-rwxr-x--- new"},
		{"chmod", func() error { return os.Chmod(host+file, 0o400) }, "-r-------- new"},
		{"delete", func() error { return os.Remove(host + file) }, "missing"},
		{"FIFO", func() error { return syscall.Mkfifo(host+file, 0o600) }, "prw------- "},
		{"delete the mount's source", func() error { return os.RemoveAll(host + "/etc") }, "missing"},
		{"create it again", func() error { return fsutil.WriteFile(host+file, host, []byte("back"), 0o600) }, "-rw------- back"},
		{"edit in the new folder", func() error { return os.WriteFile(host+file, []byte("last"), 0) }, "-rw------- last"},
		{"link loop", func() error { return fsutil.Symlink(host+file, host, "00-default") }, "link 00-default"},
	} {
		require.NoError(t, step.edit(), step.name)
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Equal(c, step.want, describe(seen+file))
		}, 5*time.Second, 10*time.Millisecond, step.name)
	}
}
