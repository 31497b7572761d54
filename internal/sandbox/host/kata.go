package host

import (
	"fmt"
	"strings"

	"github.com/katagate/katagate/internal/sandbox/clusterfile"
)

const (
	adminKataConfig    = "/etc/kata-containers/configuration.toml"
	packagedKataConfig = "/usr/share/kata-containers/defaults/configuration.toml"
	deployDropIn       = "/opt/kata/containerd/config.d/kata-deploy.toml"
)

// kataPackage is one way to install Kata, split by what faults and removal take away.
type kataPackage struct {
	extension  bool  // whether the Machine Config Operator installed it
	handler    Files // the container runtime's drop-in
	programs   Files // shim, hypervisor, virtiofsd and Kata's configuration
	guest      Files // the guest's kernel, and the link to its image
	guestImage Files
}

// extensionPackage is the sandboxed-containers extension of RHCOS.
func extensionPackage() *kataPackage {
	const (
		shim      = "/usr/bin/containerd-shim-kata-v2"
		qemu      = "/usr/libexec/qemu-kvm"
		virtiofsd = "/usr/libexec/virtiofsd"
		cache     = "/var/cache/kata-containers/osbuilder-images/"
		initrd    = cache + KernelVersion + "/rhcos-kata.initrd"
	)
	return &kataPackage{
		extension: true,
		handler:   Files{crioDropInDir + "/50-kata": text(crioHandler("kata", shim, ""))},
		programs: Files{
			shim: program(), qemu: program(), virtiofsd: program(),
			packagedKataConfig: kataConfig(qemu, cache+"kata.kernel", "initrd", cache+"kata.initrd", virtiofsd),
		},
		guest:      Files{cache + "kata.kernel": link(kernelPath), cache + "kata.initrd": link(initrd)},
		guestImage: Files{initrd: text("simulated initrd\n")},
	}
}

// deployPackage is upstream's release, as kata-deploy installs it.
func deployPackage(platform clusterfile.Platform) *kataPackage {
	const (
		shim      = "/opt/kata/bin/containerd-shim-kata-v2"
		qemu      = "/opt/kata/bin/qemu-system-x86_64"
		virtiofsd = "/opt/kata/libexec/virtiofsd"
		defaults  = "/opt/kata/share/defaults/kata-containers/"
		config    = defaults + "configuration-qemu.toml"
		share     = "/opt/kata/share/kata-containers/"
	)
	dropIn, format := crioDropInDir+"/99-kata-deploy", crioHandler
	var handlers strings.Builder
	if platform == clusterfile.Kubernetes {
		dropIn, format = deployDropIn, containerdHandler
		handlers.WriteString("version = 2\n\n")
	}
	for _, name := range []string{"kata", "kata-qemu"} {
		handlers.WriteString(format(name, shim, config) + "\n")
	}
	return &kataPackage{
		handler: Files{dropIn: text(handlers.String())},
		programs: Files{
			shim: program(), qemu: program(), virtiofsd: program(),
			config:                          kataConfig(qemu, share+"vmlinux.container", "image", share+"kata-containers.img", virtiofsd),
			defaults + "configuration.toml": link("configuration-qemu.toml"),
		},
		guest: Files{
			share + "vmlinux-6.12":        text("simulated kernel\n"),
			share + "vmlinux.container":   link("vmlinux-6.12"),
			share + "kata-containers.img": link("kata-ubuntu.image"),
		},
		guestImage: Files{share + "kata-ubuntu.image": text("simulated image\n")},
	}
}

func crioHandler(name, shim, config string) string {
	table := fmt.Sprintf(`[crio.runtime.runtimes.%s]
runtime_path = %q
runtime_type = "vm"
runtime_root = "/run/vc"
privileged_without_host_devices = true
allowed_annotations = ["io.kubernetes.cri-o.Devices"]
`, name, shim)
	if config != "" {
		table += fmt.Sprintf("runtime_config_path = %q\n", config)
	}
	return table
}

func containerdHandler(name, shim, config string) string {
	return fmt.Sprintf(`[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.%[1]s]
runtime_type = "io.containerd.%[1]s.v2"
runtime_path = %[2]q
privileged_without_host_devices = true

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.%[1]s.options]
ConfigPath = %[3]q
`, name, shim, config)
}

// kataConfig returns Kata's configuration. The guest boots from an "initrd" or an "image".
func kataConfig(qemu, kernel, guestKind, guest, virtiofsd string) File {
	return text(fmt.Sprintf(`[hypervisor.qemu]
path = %q
kernel = %q
%s = %q
shared_fs = "virtio-fs"
virtio_fs_daemon = %q

[agent.kata]

[runtime]
internetworking_model = "tcfilter"
`, qemu, kernel, guestKind, guest, virtiofsd))
}
