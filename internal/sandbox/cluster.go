package sandbox

import (
	"github.com/katagate/katagate/internal/sandbox/clusterfile"
	"github.com/katagate/katagate/internal/sandbox/kubelet"
)

type (
	// Cluster describes a sandbox.
	Cluster = clusterfile.Cluster
	// Node describes one machine, or several alike.
	Node = clusterfile.Node
	// Fault is something wrong with a machine.
	Fault = clusterfile.Fault
)

// The faults, which package clusterfile explains.
const (
	NoFault        = clusterfile.NoFault
	NoKVM          = clusterfile.NoKVM
	ExtensionFails = clusterfile.ExtensionFails
	NoHandler      = clusterfile.NoHandler
	NoInitrd       = clusterfile.NoInitrd
	LateInitrd     = clusterfile.LateInitrd
	NoIsolation    = clusterfile.NoIsolation
)

// ExitCodeAnnotation on a running, simulated pod makes it finish with that exit code.
const ExitCodeAnnotation = kubelet.ExitCodeAnnotation

// LoadCluster reads a cluster file.
func LoadCluster(path string) (Cluster, error) { return clusterfile.Load(path) }

// ParseCluster reads the text of a cluster file.
func ParseCluster(data []byte) (Cluster, error) { return clusterfile.Parse(data) }
