package probe

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	securejoin "github.com/cyphar/filepath-securejoin"
)

const (
	maxFileSize = 1 << 20
	// maxEntries bounds a folder's listing, and the files of one configuration.
	maxEntries = 1024
)

// errMissing reads as the end of a sentence about a path.
var errMissing = errors.New("is missing")

// host reads a host's files by the host's own paths. Links resolve inside its
// root, and no error mentions where that root is.
type host struct {
	root    string
	mounted []string
	// allowance is the memory, in bytes, that parsing may still take in this round.
	allowance *int
	// cache is set on a host whose files are parsed.
	cache *Cache
}

func newHost(root string, mounted []string) host {
	// securejoin refuses a root with "..". Abs fails only without a working
	// directory, and then each read reports its own error.
	if abs, err := filepath.Abs(root); err == nil {
		root = abs
	}
	return host{root: root, mounted: mounted, allowance: new(parseAllowance)}
}

// file is something that exists on the host.
type file struct {
	fs.FileInfo
	// resolved is its path on the host, free of links.
	resolved string
	// local is where this process finds it.
	local string
}

// stat follows links, and opens nothing.
func (h host) stat(name string) (file, error) {
	if !path.IsAbs(name) {
		return file{}, fmt.Errorf("%q is not an absolute path", name)
	}
	local, err := securejoin.SecureJoin(h.root, name)
	if err != nil {
		return file{}, explain(name, err)
	}
	resolved := path.Join("/", strings.TrimPrefix(local, h.root))
	info, err := os.Lstat(local)
	if err == nil {
		return file{FileInfo: info, resolved: resolved, local: local}, nil
	}
	if resolved != path.Clean(name) {
		name = fmt.Sprintf("%s (a link to %s)", name, resolved)
	}
	if securejoin.IsNotExist(err) && !h.sees(resolved) {
		return file{}, unsuref("%s is outside the folders that the probe mounts", name)
	}
	return file{}, explain(name, err)
}

// CoveredFolders look empty in the probe's pod, which hides them because anybody may write there.
var CoveredFolders = []string{"/dev/shm", "/dev/mqueue"}

func (h host) sees(name string) bool {
	holdsIt := func(folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }
	isMounted := slices.ContainsFunc(h.mounted, holdsIt) && !slices.ContainsFunc(CoveredFolders, holdsIt)
	return h.mounted == nil || isMounted
}

// explain words a system error, and decides whether it is evidence.
func explain(name string, err error) error {
	var (
		errno  syscall.Errno
		failed *fs.PathError
	)
	errors.As(err, &failed)
	if errors.As(err, &errno) {
		err = errno // The wrapper names the local path.
	}
	switch {
	case errno == syscall.EACCES && failed != nil:
		return unsuref("%s: %w%s", name, err, accessAdvice(failed.Path))
	case securejoin.IsNotExist(err):
		return fmt.Errorf("%s %w", name, errMissing)
	case errno == syscall.ELOOP:
		return fmt.Errorf("%s is a loop of links", name)
	case errno == syscall.ENAMETOOLONG, errno == syscall.EINVAL:
		return fmt.Errorf("%q is not a valid path", name)
	default:
		return unsuref("%s: %w", name, err)
	}
}

// regular is stat for what must be a plain file.
func (h host) regular(name string) (file, error) {
	f, err := h.stat(name)
	switch {
	case err != nil:
		return file{}, err
	case f.IsDir():
		return file{}, fmt.Errorf("%s is a directory, not a file", name)
	case !f.Mode().IsRegular():
		return file{}, fmt.Errorf("%s is a device, pipe or socket, not a file", name)
	}
	return f, nil
}

// payload requires a plain file with something in it.
func (h host) payload(name string) (file, error) {
	f, err := h.regular(name)
	if err == nil && f.Size() == 0 {
		return file{}, fmt.Errorf("%s is empty", name)
	}
	return f, err
}

// program requires a payload that someone may execute.
func (h host) program(name string) (file, error) {
	f, err := h.payload(name)
	if err == nil && f.Mode()&0o111 == 0 {
		return file{}, fmt.Errorf("%s is not executable", name)
	}
	return f, err
}

// device requires a device node. It takes any type but a directory, which is
// what a hostPath mount leaves behind where the device did not exist.
func (h host) device(name string) error {
	f, err := h.stat(name)
	if err == nil && f.IsDir() {
		return fmt.Errorf("%s is a directory, not a device", name)
	}
	return err
}

// open takes flags that cover a file swapped for a link or a pipe since the stat.
func (f file) open() (*os.File, error) {
	return os.OpenFile(f.local, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
}

// optional returns the start of a file that only gives hints, or "" if it cannot be read.
func (h host) optional(name string) string {
	data, _ := h.head(name, 16<<10)
	return string(data)
}

// isLink reports whether the last part of a path is a link.
func (h host) isLink(name string) bool {
	parent, err := h.stat(path.Dir(name))
	if err != nil {
		return false
	}
	info, err := os.Lstat(filepath.Join(parent.local, path.Base(name)))
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}

// head returns up to limit bytes of a plain file.
func (h host) head(name string, limit int64) ([]byte, error) {
	f, err := h.regular(name)
	if err != nil {
		return nil, err
	}
	opened, err := f.open()
	if err != nil {
		return nil, explain(name, err)
	}
	defer func() { _ = opened.Close() }()
	data, err := io.ReadAll(io.LimitReader(opened, limit))
	if err != nil {
		return nil, explain(name, err)
	}
	return data, nil
}

// read returns the whole of a configuration file.
func (h host) read(name string) ([]byte, error) {
	data, err := h.head(name, maxFileSize+1)
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is over 1 MiB, too large for a configuration file", name)
	}
	return data, err
}

// list returns a folder's entries in name order. A missing folder has none.
func (h host) list(name string) ([]fs.DirEntry, error) {
	f, err := h.stat(name)
	switch {
	case errors.Is(err, errMissing):
		return nil, nil
	case err != nil:
		return nil, err
	case !f.IsDir():
		return nil, fmt.Errorf("%s is not a directory", name)
	}
	opened, err := os.OpenFile(f.local, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, explain(name, err)
	}
	defer func() { _ = opened.Close() }()
	entries, err := opened.ReadDir(maxEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(name, err)
	}
	if len(entries) > maxEntries {
		return nil, tooMany(name)
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

func tooMany(name string) error {
	return unsuref("%s leads to over %d files, more than the probe reads", name, maxEntries)
}

// has reports whether something is, or may be, at a path.
func (h host) has(name string) bool {
	_, err := h.stat(name)
	return !errors.Is(err, errMissing)
}
