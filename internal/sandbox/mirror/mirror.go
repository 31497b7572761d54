// Package mirror stands in for read-only bind mounts, which take privileges: it
// keeps a private copy of the mounted parts of a host up to date.
package mirror

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/katagate/katagate/internal/sandbox/fsutil"
)

const (
	// settleDelay lets a burst of changes, such as a truncate and a write, arrive as one.
	settleDelay = 30 * time.Millisecond
	// pollInterval applies only to a mirror for which the kernel refused a watch.
	pollInterval = 250 * time.Millisecond
)

// Mount makes a path on the host appear at a path in the mirror.
type Mount struct {
	Source, Target string
}

// Watcher keeps any number of mirrors fresh with one inotify instance, of which
// a user may have few.
type Watcher struct {
	notify *fsnotify.Watcher
	log    *slog.Logger
	done   chan struct{}

	mu     sync.Mutex
	byHost map[string]map[*Mirror]bool
}

// NewWatcher returns a Watcher, which the caller must close.
func NewWatcher(log *slog.Logger) (*Watcher, error) {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch the hosts' files: %w", err)
	}
	w := &Watcher{notify: notify, log: log, done: make(chan struct{}), byHost: map[string]map[*Mirror]bool{}}
	go w.run()
	return w, nil
}

// Close stops watching.
func (w *Watcher) Close() {
	_ = w.notify.Close()
	<-w.done
}

func (w *Watcher) run() {
	defer close(w.done)
	for {
		select {
		case event, ok := <-w.notify.Events:
			if !ok {
				return
			}
			w.changed(event.Name)
		case _, ok := <-w.notify.Errors:
			if !ok {
				return
			}
			w.lostEvents()
		}
	}
}

func (w *Watcher) changed(name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for dir := name; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for m := range w.byHost[dir] {
			m.markStale()
		}
	}
}

func (w *Watcher) lostEvents() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, mirrors := range w.byHost {
		for m := range mirrors {
			m.markStale()
		}
	}
}

func (w *Watcher) subscribe(m *Mirror) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byHost[m.hostRoot] == nil {
		w.byHost[m.hostRoot] = map[*Mirror]bool{}
	}
	w.byHost[m.hostRoot][m] = true
}

func (w *Watcher) unsubscribe(m *Mirror) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.byHost[m.hostRoot], m)
}

// Mirror is one container's root.
type Mirror struct {
	watcher  *Watcher
	hostRoot string
	dir      string
	mounts   []Mount
	current  snapshot
	// unwatched says that the last refresh could not watch every folder.
	unwatched bool

	stale, stop, done chan struct{}
}

// Open builds a mirror in dir and keeps it fresh until Close. Both paths must be
// absolute. A mount's source is followed inside hostRoot if it is a link; links
// below it are copied as they are.
func (w *Watcher) Open(hostRoot, dir string, mounts []Mount) (*Mirror, error) {
	m := &Mirror{
		watcher: w, hostRoot: hostRoot, dir: dir, mounts: mounts,
		stale: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}),
	}
	if err := os.MkdirAll(m.Root(), 0o755); err != nil {
		return nil, err
	}
	w.subscribe(m)
	if err := m.refresh(); err != nil {
		w.unsubscribe(m)
		return nil, fmt.Errorf("mirror %s: %w", hostRoot, err)
	}
	go m.run()
	return m, nil
}

// Root returns the folder that is the container's "/". Files that the caller
// adds outside the mounts are left alone.
func (m *Mirror) Root() string { return filepath.Join(m.dir, "root") }

// Close removes the mirror.
func (m *Mirror) Close() {
	m.watcher.unsubscribe(m)
	close(m.stop)
	<-m.done
	if err := fsutil.RemoveAll(m.dir); err != nil {
		m.watcher.log.Error("Cannot remove a mirror", "error", err)
	}
}

func (m *Mirror) markStale() {
	select {
	case m.stale <- struct{}{}:
	default:
	}
}

func (m *Mirror) run() {
	defer close(m.done)
	for {
		var poll <-chan time.Time
		if m.unwatched {
			poll = time.After(pollInterval)
		}
		select {
		case <-m.stop:
			return
		case <-poll:
		case <-m.stale:
			time.Sleep(settleDelay)
		}
		if err := m.refresh(); err != nil {
			m.watcher.log.Error("Cannot refresh a mirror", "host", m.hostRoot, "error", err)
		}
	}
}

func (m *Mirror) refresh() error {
	m.unwatched = false
	next := takeSnapshot(m.hostRoot, m.mounts, func(dir string) {
		if m.watcher.notify.Add(dir) != nil {
			m.unwatched = true
		}
	})
	err := next.apply(m.current, m.Root(), m.dir)
	m.current = next
	return err
}
