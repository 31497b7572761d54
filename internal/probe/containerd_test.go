package probe_test

import (
	"strings"
	"testing"

	"github.com/katagate/katagate/internal/probe"
)

const (
	containerdFile = "/etc/containerd/config.toml"
	deployedImport = "/opt/kata/containerd/config.d/kata-deploy.toml"
	deployedShim   = "/opt/kata/bin/containerd-shim-kata-v2"
	deployedConfig = "/opt/kata/share/defaults/kata-containers/configuration-qemu.toml"

	tableV2   = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata]` + "\n"
	tableV3   = `[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.kata]` + "\n"
	kataType  = "runtime_type = 'io.containerd.kata.v2'\n"
	settings  = kataType + "runtime_path = '" + deployedShim + "'\noptions.ConfigPath = '" + deployedConfig + "'\n"
	handlerV2 = tableV2 + settings
	handlerV3 = tableV3 + settings

	deployedGuest = "kernel = '/opt/kata/share/vmlinux'\nimage = '/opt/kata/share/kata.img'\n"
	deployedQEMU  = "[hypervisor.qemu]\npath = '/opt/kata/bin/qemu'\nvirtio_fs_daemon = '/opt/kata/libexec/virtiofsd'\n" + deployedGuest
)

// kataDeploy is what kata-deploy leaves on a containerd node.
var kataDeploy = files{
	containerdFile:                content("version = 3\nimports = ['/opt/kata/containerd/config.d/*.toml']"),
	deployedImport:                content(handlerV3),
	deployedShim:                  program,
	deployedConfig:                content(deployedQEMU),
	"/opt/kata/bin/qemu":          program,
	"/opt/kata/libexec/virtiofsd": program,
	"/opt/kata/share/vmlinux":     content("kernel"),
	"/opt/kata/share/kata.img":    content("image"),

	"/opt/kata/share/defaults/kata-containers/configuration.toml": link("configuration-qemu.toml"),
}

func TestContainerd(t *testing.T) {
	const (
		extra     = "/etc/containerd/extra.toml"
		importing = "imports = ['extra.toml']\n"
		otherCRI  = `[plugins."io.containerd.grpc.v1.cri".cni]`
	)
	only := func(s string) files { return files{containerdFile: content(s)} }
	both := func(main, imported string) files {
		return files{containerdFile: content(main), extra: content(imported)}
	}
	runScenarios(t, kataDeploy, map[string]scenario{
		"kata-deploy":            {inPod: true, want: passes("handler", deployedImport)},
		"before the install":     {files: files{"/opt": nil}, inPod: true, want: fails("handler", `containerd has no handler "kata"`)},
		"no file":                {files: files{"/etc": nil}, runtime: probe.Containerd, want: fails("handler", containerdFile)},
		"emptied import":         {files: files{deployedImport: content("")}, want: fails("handler", "empty: "+deployedImport)},
		"malformed import":       {files: files{deployedImport: content("[")}, want: fails("runtime-config", deployedImport)},
		"CRI disabled":           {files: only("disabled_plugins = ['cri']"), want: fails("runtime-config", "disabled_plugins")},
		"version 1":              {files: only("[plugins.cri.containerd.runtimes.kata]\n" + settings), want: passes("shim", deployedShim)},
		"version 2":              {files: only("version = 2\n" + handlerV2), want: passes("shim", deployedShim)},
		"old table in version 3": {files: only("version = 3\n" + handlerV2), want: fails("handler", "under io.containerd.cri.v1.runtime")},
		"new table in version 2": {files: only("version = 2\n" + handlerV3), want: fails("handler", "under io.containerd.grpc.v1.cri")},
		"older import":           {files: both("version = 3\n"+importing, "version = 2\n"+handlerV2), want: passes("handler", extra)},
		"newer import":           {files: both("version = 2\n"+importing, "version = 3"), want: fails("runtime-config", "has version 3")},

		"import missing":     {files: only(importing), want: fails("runtime-config", "imports "+extra+", which is missing")},
		"import not a list":  {files: only("imports = 'x'"), want: fails("runtime-config", "imports must be a list of strings")},
		"import not strings": {files: only("imports = [1]"), want: fails("runtime-config", "imports must be a list of strings")},
		"import cycle":       {files: both("version = 3\n"+importing, "imports = ['*.toml']\n"+handlerV3), want: passes("handler", extra)},
		"glob over folders":  {files: only("version = 3\nimports = ['../../opt/kata/*/*/kata-*.toml']"), want: passes("handler", deployedImport)},
		"bad glob":           {files: only("imports = ['[*']"), want: fails("runtime-config", "not a valid pattern")},
		"import out of view": {files: only("imports = ['/run/x/*.toml']"), inPod: true, want: unsure("runtime-config", "outside")},

		"version 3 merges":       {files: both("version = 3\n"+importing+handlerV3, tableV3+"options.ConfigPath = '/etc/k'"), want: fails("kata-config", "/etc/k is missing")},
		"version 2 may not":      {files: both("version = 2\n"+importing+handlerV2, otherCRI), want: unsure("handler", "containerd 1 keeps only")},
		"version 2, either way":  {files: both("version = 2\n"+importing+otherCRI, handlerV2), want: passes("handler", extra)},
		"version 2, other table": {files: both("version = 2\n"+importing+handlerV2, "[debug]"), want: passes("handler", containerdFile)},

		"shim by type": {
			files: files{deployedImport: content(tableV3 + kataType), "/usr/local/bin/containerd-shim-kata-v2": link(deployedShim)},
			want:  passes("kata-config", "/opt/kata/share/defaults/kata-containers/configuration.toml"),
		},
		"shim not in PATH": {files: files{deployedImport: content(tableV3 + kataType), admin: content(deployedQEMU)}, want: fails("shim", "containerd-shim-kata-v2 is in none of")},
		"type is a path":   {files: files{deployedImport: content(tableV3 + "runtime_type = '" + deployedShim + "'")}, want: passes("shim", deployedShim)},
		"no type":          {files: files{deployedImport: content(tableV3)}, want: fails("handler", `runtime_type ""`)},
		"runc in disguise": {files: files{deployedImport: content(tableV3 + "runtime_type = 'io.containerd.runc.v2'")}, want: fails("handler", "not Kata's shim")},

		"leftovers of CRI-O": {files: files{"/etc/crio/crio.conf": content("")}, want: passes("runtime-config", "containerd")},
		"node runs CRI-O":    {runtime: probe.CRIO, want: fails("handler", "CRI-O has no handler")},
	})
}

func TestRuntimeRS(t *testing.T) {
	const (
		rustShim   = "/opt/kata/runtime-rs/bin/containerd-shim-kata-v2"
		rustConfig = "/opt/kata/share/defaults/kata-containers/runtime-rs/configuration.toml"
		rustDropIn = "/opt/kata/share/defaults/kata-containers/runtime-rs/config.d/x"
		rustAdmin  = "/etc/kata-containers/runtime-rs/configuration.toml"
		dragonball = "runtime.hypervisor_name = 'dragonball'\n[hypervisor.qemu]\n[hypervisor.dragonball]\nshared_fs = 'inline-virtio-fs'\n" + deployedGuest
	)
	healthy := files{
		containerdFile:             content("version = 3\n" + tableV3 + kataType + "runtime_path = '" + rustShim + "'"),
		rustShim:                   program,
		rustConfig:                 content(dragonball),
		"/opt/kata/share/vmlinux":  content("kernel"),
		"/opt/kata/share/kata.img": content("image"),
	}
	runScenarios(t, healthy, map[string]scenario{
		"name picks the table": {want: passes("hypervisor", "dragonball is part of the shim")},
		"Go's file is ignored": {files: files{admin: content("")}, want: passes("kata-config", rustConfig)},
		"admin's wins":         {files: files{rustAdmin: content(dragonball)}, want: passes("kata-config", rustAdmin)},
		"name without a table": {files: files{rustDropIn: content("runtime.hypervisor_name = 'clh'")}, want: fails("kata-config", `"clh"`)},
		"linked drop-in":       {files: files{rustDropIn: link(rustConfig)}, want: fails("kata-config", "only plain files")},
		"case counts":          {files: files{rustConfig: content(strings.Replace(dragonball, "image", "Image", 1))}, want: fails("initrd", "neither")},
	})
}
