package probe

import (
	"errors"
	"fmt"
	"strings"
)

// hypervisorTraits say which parts of the host a hypervisor uses.
type hypervisorTraits struct {
	// remote runs its guests elsewhere.
	remote bool
	// builtIn is part of the shim.
	builtIn bool
	// vhost uses the kernel's vsock and network back ends.
	vhost bool
	// noSharedFS gives its guests block devices only.
	noSharedFS bool
}

var knownHypervisors = map[string]hypervisorTraits{
	"qemu":             {vhost: true},
	"stratovirt":       {vhost: true},
	"clh":              {},
	"cloud-hypervisor": {},
	"dragonball":       {builtIn: true},
	"firecracker":      {noSharedFS: true},
	"remote":           {remote: true},
}

// local marks a check that matters only if guests run on this host.
func local(check func(*round) (string, error)) func(*round) (string, error) {
	return func(r *round) (string, error) {
		if r.kata.traits.remote {
			return "not needed: the hypervisor is remote", nil
		}
		return check(r)
	}
}

// require applies a test to the file that a setting names.
func (r *round) require(s setting, test func(string) (file, error)) (string, error) {
	if s.value == "" {
		return "", unsuref("%s sets no %s, and the default is compiled into the shim", r.kata.file, s.key)
	}
	if _, err := test(s.value); err != nil {
		return "", fmt.Errorf("%w; see %s in %s", err, s.key, s.source)
	}
	return s.value, nil
}

func (r *round) checkHypervisor() (string, error) {
	if r.kata.traits.builtIn {
		return r.kata.vmm + " is part of the shim", nil
	}
	if r.kata.jailer.value != "" {
		if _, err := r.require(r.kata.jailer, r.host.program); err != nil {
			return "", err
		}
	}
	return r.require(r.kata.path, r.host.program)
}

func (r *round) checkKernel() (string, error) {
	return r.require(r.kata.kernel, r.host.payload)
}

func (r *round) checkInitrd() (string, error) {
	initrd, image := r.kata.initrd, r.kata.image
	boot := initrd
	if boot.value == "" {
		boot = image
	}
	secureExecution := r.kata.confidentialGuest && r.kata.machineType.value == "s390-ccw-virtio"
	switch {
	case secureExecution && boot.value == "":
		return "not needed: a Secure Execution kernel holds it", nil
	case secureExecution:
		return "", fmt.Errorf("%s sets %s, which Secure Execution forbids", boot.source, boot.key)
	case boot.value == "":
		return "", fmt.Errorf("%s sets neither initrd nor image; Kata needs one", r.kata.file)
	case initrd.value == "" || image.value == "":
		return r.require(boot, r.host.payload)
	case initrd.source == image.source:
		return "", fmt.Errorf("%s sets both initrd and image; Kata takes only one", image.source)
	default:
		return "", fmt.Errorf(`%s sets initrd and %s sets image; set one of them to ""`, initrd.source, image.source)
	}
}

func (r *round) checkFirmware() (string, error) {
	var found []string
	for _, s := range []setting{r.kata.firmware, r.kata.firmwareVolume} {
		if s.value == "" {
			continue
		}
		if _, err := r.require(s, r.host.payload); err != nil {
			return "", err
		}
		found = append(found, s.value)
	}
	if len(found) == 0 {
		return "not needed: none is configured", nil
	}
	return strings.Join(found, " and "), nil
}

func (r *round) checkVirtiofsd() (string, error) {
	if r.kata.traits.noSharedFS {
		return "not needed: " + r.kata.vmm + " shares no files", nil
	}
	switch shared := r.kata.sharedFS; shared.value {
	case "none", "virtio-9p", "inline-virtio-fs":
		return "not needed: shared_fs is " + shared.value, nil
	case "", "virtio-fs", "virtio-fs-nydus":
		if r.kata.virtioFSDaemon.value == "" {
			return "", fmt.Errorf("%s sets no virtio_fs_daemon, which virtio-fs needs", r.kata.file)
		}
		return r.require(r.kata.virtioFSDaemon, r.host.program)
	default:
		return "", fmt.Errorf("%s sets shared_fs to %q, which Kata does not know", shared.source, shared.value)
	}
}

// checkVhost looks for the device nodes rather than the modules, which load
// when a node is first opened.
func (r *round) checkVhost() (string, error) {
	if !r.kata.traits.vhost {
		return "not needed by " + r.kata.vmm, nil
	}
	devices := []string{"/dev/vhost-vsock"}
	if !r.kata.disableVhostNet {
		devices = append(devices, "/dev/vhost-net")
	}
	for _, device := range devices {
		err := r.host.device(device)
		if errors.Is(err, errMissing) {
			module := strings.NewReplacer("/dev/", "", "-", "_").Replace(device)
			return "", fmt.Errorf("%w; load the kernel module %s", err, module)
		}
		if err != nil {
			return "", err
		}
	}
	return strings.Join(devices, " and "), nil
}
