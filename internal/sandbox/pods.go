package sandbox

import "os"

// KillContainer kills a pod's process with SIGKILL. The kubelet then restarts it
// as the pod's restart policy says.
func (s *Sandbox) KillContainer(namespace, pod string) error {
	p, err := s.kubelet.Process(namespace, pod)
	if err != nil {
		return err
	}
	p.Kill()
	return nil
}

// PID returns the ID of a pod's running process.
func (s *Sandbox) PID(namespace, pod string) (int, error) {
	p, err := s.kubelet.Process(namespace, pod)
	if err != nil {
		return 0, err
	}
	return p.PID(), nil
}

// PodLog returns all that a pod's processes have printed, even after the pod is gone.
func (s *Sandbox) PodLog(namespace, pod string) (string, error) {
	data, err := os.ReadFile(s.kubelet.LogPath(namespace, pod))
	return string(data), err
}
