// Package fsutil holds the file operations that the sandbox's parts share.
package fsutil

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
)

// Replace puts a new file at path in one step, creating parents as needed.
// The function create makes it under a temporary name in scratch, which must be
// on the same file system. The name is kept out of path's own folder because
// readers of drop-in folders take every file that they find.
func Replace(path, scratch string, create func(temp string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(scratch, 0o755); err != nil {
		return err
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		if err := RemoveAll(path); err != nil {
			return err
		}
	}
	temp := filepath.Join(scratch, fmt.Sprintf(".new-%x", rand.Uint64()))
	if err := create(temp); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

// WriteFile is Replace for a regular file. The umask does not affect mode.
func WriteFile(path, scratch string, data []byte, mode fs.FileMode) error {
	return Replace(path, scratch, func(temp string) error {
		if err := os.WriteFile(temp, data, 0o600); err != nil {
			return err
		}
		return os.Chmod(temp, mode)
	})
}

// Symlink is Replace for a symbolic link.
func Symlink(path, scratch, target string) error {
	return Replace(path, scratch, func(temp string) error { return os.Symlink(target, temp) })
}

// ReadRegular reads a regular file. Unlike os.ReadFile it does not hang on a FIFO.
func ReadRegular(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return io.ReadAll(file)
}

// RemoveAll is os.RemoveAll that also copes with folders made read-only.
func RemoveAll(path string) error {
	if err := os.RemoveAll(path); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// What cannot be opened up here fails again, and is reported, below.
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
