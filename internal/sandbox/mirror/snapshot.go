package mirror

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"

	"github.com/katagate/katagate/internal/sandbox/fsutil"
)

// entry is a folder, a regular file, a link or a FIFO.
type entry struct {
	mode fs.FileMode
	// content is a file's data or a link's target.
	content string
}

// snapshot is what a container should see, by absolute path in the container.
type snapshot map[string]entry

// takeSnapshot reads the mounted parts of a host. It calls visit on each folder
// before reading it, so that a watch added there misses nothing.
func takeSnapshot(hostRoot string, mounts []Mount, visit func(dir string)) snapshot {
	s := snapshot{}
	// Outer mounts first: inner ones cover them.
	for _, mount := range slices.SortedStableFunc(slices.Values(mounts), func(a, b Mount) int {
		return cmp.Compare(len(a.Target), len(b.Target))
	}) {
		target := path.Join("/", mount.Target)
		maps.DeleteFunc(s, func(name string, _ entry) bool { return name == target || strings.HasPrefix(name, target+"/") })
		for dir := path.Dir(target); dir != "/"; dir = path.Dir(dir) {
			if !s[dir].mode.IsDir() {
				s[dir] = entry{mode: fs.ModeDir | 0o755}
			}
		}
		source, err := securejoin.SecureJoin(hostRoot, mount.Source)
		if err != nil {
			continue // a link loop leads nowhere
		}
		// The source itself can be replaced, which only the folders above it notice.
		for dir := filepath.Dir(source); len(dir) >= len(hostRoot); dir = filepath.Dir(dir) {
			visit(dir)
		}
		s.add(source, target, visit)
	}
	return s
}

// add records source as target. What cannot be read is recorded empty with its
// mode, which denies the container too. What has just vanished is left out.
func (s snapshot) add(source, target string, visit func(dir string)) {
	info, err := os.Lstat(source)
	if err != nil {
		return
	}
	e := entry{mode: info.Mode()}
	switch e.mode.Type() {
	case fs.ModeDir:
		visit(source)
		children, _ := os.ReadDir(source)
		for _, child := range children {
			s.add(filepath.Join(source, child.Name()), path.Join(target, child.Name()), visit)
		}
	case fs.ModeSymlink:
		e.content, err = os.Readlink(source)
	case 0:
		var data []byte
		data, err = fsutil.ReadRegular(source)
		e.content = string(data)
	}
	if err == nil || errors.Is(err, fs.ErrPermission) {
		s[target] = e
	}
}

// apply changes the tree at root from old to s.
func (s snapshot) apply(old snapshot, root, scratch string) error {
	if maps.Equal(s, old) {
		return nil
	}
	var errs []error
	// Parents sort before their children.
	before, after := slices.Sorted(maps.Keys(old)), slices.Sorted(maps.Keys(s))
	for _, name := range before {
		if e := old[name]; e.mode.IsDir() && e.mode&0o700 != 0o700 {
			errs = append(errs, os.Chmod(filepath.Join(root, name), e.mode|0o700))
		}
	}
	for _, name := range before {
		if e, ok := s[name]; !ok || e.mode.IsDir() != old[name].mode.IsDir() {
			errs = append(errs, fsutil.RemoveAll(filepath.Join(root, name)))
		}
	}
	for _, name := range after {
		if was, ok := old[name]; !ok || was != s[name] {
			errs = append(errs, s[name].create(filepath.Join(root, name), scratch))
		}
	}
	// Folders get their modes last, as those may forbid the writes above.
	for _, name := range slices.Backward(after) {
		if e := s[name]; e.mode.IsDir() {
			errs = append(errs, os.Chmod(filepath.Join(root, name), e.mode))
		}
	}
	return errors.Join(errs...)
}

func (e entry) create(name, scratch string) error {
	switch e.mode.Type() {
	case fs.ModeDir:
		return os.MkdirAll(name, 0o700)
	case fs.ModeSymlink:
		return fsutil.Symlink(name, scratch, e.content)
	case fs.ModeNamedPipe:
		return fsutil.Replace(name, scratch, func(temp string) error {
			if err := syscall.Mkfifo(temp, 0o600); err != nil {
				return err
			}
			return os.Chmod(temp, e.mode.Perm())
		})
	default:
		return fsutil.WriteFile(name, scratch, []byte(e.content), e.mode.Perm())
	}
}
