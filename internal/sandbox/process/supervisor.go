package process

import (
	"fmt"
	"path/filepath"
	"sync"
)

// Supervisor runs the programs that a sandbox cannot do without, one of each.
type Supervisor struct {
	binDir, logDir string
	fail           func(error)

	mu      sync.Mutex
	running map[string]*Process
}

// NewSupervisor returns a Supervisor that calls fail when a program exits unasked.
func NewSupervisor(binDir, logDir string, fail func(error)) *Supervisor {
	return &Supervisor{binDir: binDir, logDir: logDir, fail: fail, running: map[string]*Process{}}
}

// Run starts the named program, first killing the one that runs already.
func (s *Supervisor) Run(name string, args ...string) error {
	path, err := Find(s.binDir, name)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		return fmt.Errorf("start %s: the sandbox has stopped", name)
	}
	if old, ok := s.running[name]; ok {
		delete(s.running, name)
		old.Kill()
	}
	log := filepath.Join(s.logDir, name+".log")
	// Collecting garbage less often trades some memory for a quicker start.
	p, err := Start(Spec{Path: path, Args: args, Env: []string{"GOGC=300"}, Log: log})
	if err != nil {
		return err
	}
	s.running[name] = p
	go s.watch(name, log, p)
	return nil
}

func (s *Supervisor) watch(name, log string, p *Process) {
	code := p.ExitCode()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running[name] == p {
		s.fail(fmt.Errorf("%s exited with code %d; %s ends with:\n%s", name, code, log, Tail(log, 5)))
	}
}

// Stop kills every program. They hold nothing worth a graceful exit.
func (s *Supervisor) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.running {
		p.Kill()
	}
	s.running = nil
}
