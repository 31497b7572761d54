package probe_test

import (
	"maps"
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
		"old table in version 3": {files: only("version = 3\n" + handlerV2), version: "2.1.4", want: fails("handler", "under io.containerd.cri.v1.runtime")},
		"new table in version 2": {files: only("version = 2\n" + handlerV3), version: "1.7.24", want: fails("handler", "under io.containerd.grpc.v1.cri")},
		"older import":           {files: both("version = 3\n"+importing, "version = 2\n"+handlerV2), want: passes("handler", extra)},
		"newer import":           {files: both("version = 2\n"+importing, "version = 3"), version: "2.3.4", want: fails("runtime-config", "has version 3")},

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

const runcV2 = `plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.runtime_type = "io.containerd.runc.v2"` + "\n"

func TestContainerdReleases(t *testing.T) {
	const imports = "imports = ['a.toml', 'b.toml']\n"
	loads := passes("shim", deployedShim)
	for name, tc := range map[string]struct {
		main, a, b string
		want       map[string]outcome
	}{
		"version 3": {main: "version = 3\n" + imports + handlerV3, want: map[string]outcome{
			"1.7.24": fails("runtime-config", "reads none above 2"), "2.0.4-k3s2": loads, "": loads,
		}},
		"older import": {main: "version = 3\n" + imports, a: "version = 2\n" + runcV2 + handlerV2, want: map[string]outcome{"1.7.24": loads, "2.4.2": loads}},
		"version 4": {main: "version = 4\n" + imports + handlerV3, want: map[string]outcome{
			"2.2.1": fails("runtime-config", "reads none above 3"), "2.4.2": loads, "": loads,
		}},
		"version 5": {main: "version = 5\n" + imports + handlerV3, want: map[string]outcome{
			"2.4.2": fails("runtime-config", "reads none above 4"), "3.0.0": loads,
		}},
		"newer import": {main: "version = 2\n" + imports, a: "version = 3\n" + handlerV3, want: map[string]outcome{
			"1.7.24": fails("runtime-config", "a.toml has version 3"), "2.3.0": fails("runtime-config", "2.3.0 to 2.3.4"),
			"2.2.1": loads, "2.3.5": loads, "": loads,
		}},
		"no version": {main: imports + runcV2 + handlerV2, want: map[string]outcome{
			"1.7.24": fails("handler", "no file sets version = 2"), "2.4.2": loads,
		}},
		"later drop-in": {main: "version = 2\n" + imports, a: runcV2 + handlerV2, b: runcV2, want: map[string]outcome{
			"1.7.24": fails("handler", "keeps only the CRI settings of /etc/containerd/b.toml"), "2.4.2": loads,
			"": unsure("handler", "--container-runtime-version"),
		}},
		"old table": {main: "version = 3\n" + imports + handlerV2, want: map[string]outcome{"2.4.2": loads, "": loads}},
		"old table beside a new one": {
			main: "version = 3\n" + imports + handlerV2 + strings.Replace(handlerV3, "runtimes.kata", "runtimes.other", 1),
			want: map[string]outcome{"2.4.2": fails("handler", "has no handler")},
		},
		"no runc": {main: "version = 2\n" + imports + handlerV2, want: map[string]outcome{
			"1.7.24": fails("runtime-config", `default runtime "runc" has no table`), "2.4.2": loads,
		}},
		"short plugin name": {main: "version = 2\n" + imports + runcV2 + handlerV2 + "[plugins.opt]", want: map[string]outcome{
			"1.7.24": fails("runtime-config", "[plugins.opt]"), "2.4.2": loads,
		}},
		"quoted boolean": {main: "version = 2\n" + imports + runcV2 + handlerV2 + "privileged_without_host_devices = 'true'", want: map[string]outcome{
			"1.7.24": fails("runtime-config", "must be true or false"), "": fails("runtime-config", "must be true or false"),
		}},
		"new key": {main: "version = 2\n" + imports + runcV2 + handlerV2 + "warp = 9", want: map[string]outcome{"1.7.24": loads, "2.4.2": loads}},
		"no base spec": {main: "version = 3\n" + imports + handlerV3 + "base_runtime_spec = '/etc/spec.json'", want: map[string]outcome{
			"": fails("runtime-config", "/etc/spec.json is missing"),
		}},
	} {
		host := files{containerdFile: content(tc.main), "/etc/containerd/a.toml": content(tc.a), "/etc/containerd/b.toml": content(tc.b)}
		for version, want := range tc.want {
			runScenarios(t, kataDeploy, map[string]scenario{name + " on " + version: {files: host, version: version, want: want}})
		}
	}
}

func TestSnapshotters(t *testing.T) {
	const (
		pool      = "\n[plugins.'io.containerd.snapshotter.v1.devmapper']\npool_name = 'thin'\nbase_image_size = '8GB'\n"
		devmapper = "snapshotter = 'devmapper'"
	)
	firecracker := maps.Clone(kataDeploy)
	firecracker[deployedConfig] = content("[hypervisor.firecracker]\npath = '/opt/kata/bin/qemu'\n" + deployedGuest)
	firecracker["/dev/mapper/thin"], firecracker["/usr/sbin/dmsetup"] = pipe, program
	with := func(s string) files { return files{deployedImport: content(handlerV3 + s)} }
	runScenarios(t, firecracker, map[string]scenario{
		"the default":      {want: suspects("hypervisor", "uses overlayfs")},
		"devmapper":        {files: with(devmapper + pool), want: passes("hypervisor", "")},
		"for all handlers": {files: with("[plugins.'io.containerd.cri.v1.images']\n" + devmapper + pool), want: passes("hypervisor", "")},
		"no dmsetup":       {files: layered(with(devmapper+pool), files{"/usr/sbin/dmsetup": nil}), want: fails("handler", "needs the program dmsetup")},
		"no disks allowed": {
			files: layered(with(devmapper+pool), files{
				deployedConfig: content("[hypervisor.firecracker]\npath = '/opt/kata/bin/qemu'\ndisable_block_device_use = true\n" + deployedGuest),
			}),
			want: suspects("hypervisor", "disable_block_device_use"),
		},
		"not configured":   {files: with(devmapper), want: fails("handler", "set pool_name")},
		"pool is gone":     {files: with(devmapper + strings.Replace(pool, "thin", "gone", 1)), want: fails("handler", "/dev/mapper/gone is missing")},
		"misspelt":         {files: with("snapshotter = 'devmaper'" + pool), want: fails("handler", "did you mean devmapper?")},
		"a proxy":          {files: with("snapshotter = 'tardev'\n[proxy_plugins.tardev]"), want: passes("hypervisor", "")},
		"proxy undeclared": {files: with("snapshotter = 'tardev'"), want: fails("handler", "[proxy_plugins.tardev]")},
		"new to the probe": {files: with("snapshotter = 'quantum'"), want: passes("hypervisor", "")},
		"containerd 1.6": {
			files:   files{containerdFile: content("version = 2\n" + runcV2 + handlerV2 + devmapper + pool)},
			version: "1.6.36", want: suspects("hypervisor", "uses overlayfs"),
		},
	})
}

func TestRuntimeRS(t *testing.T) {
	const (
		rustShim   = "/opt/kata/runtime-rs/bin/containerd-shim-kata-v2"
		rustConfig = "/opt/kata/share/defaults/kata-containers/runtime-rs/configuration.toml"
		rustDropIn = "/opt/kata/share/defaults/kata-containers/runtime-rs/config.d/x"
		rustAdmin  = "/etc/kata-containers/runtime-rs/configuration.toml"
		dragonball = "runtime.hypervisor_name = 'dragonball'\n[hypervisor.remote]\n[hypervisor.dragonball]\nshared_fs = 'inline-virtio-fs'\n" + deployedGuest
	)
	healthy := files{
		containerdFile:             content("version = 3\n" + tableV3 + kataType + "runtime_path = '" + rustShim + "'"),
		rustShim:                   program,
		rustConfig:                 content(dragonball),
		"/opt/kata/share/vmlinux":  content("kernel"),
		"/opt/kata/share/kata.img": content("image"),
	}
	other := func(vmm, more string) entry {
		return content("[hypervisor." + vmm + "]\nshared_fs = 'inline-virtio-fs'\npath = '" + rustShim + "'\n" + deployedGuest + more)
	}
	runScenarios(t, healthy, map[string]scenario{
		"name picks the table":  {want: passes("hypervisor", "dragonball is part of the shim")},
		"Go's file is ignored":  {files: files{admin: content("")}, want: passes("kata-config", rustConfig)},
		"admin's wins":          {files: files{rustAdmin: content(dragonball)}, want: passes("kata-config", rustAdmin)},
		"name without a table":  {files: files{rustDropIn: content("runtime.hypervisor_name = 'clh'")}, want: fails("kata-config", `"clh"`)},
		"linked drop-in":        {files: files{rustDropIn: link(rustConfig)}, want: suspects("kata-config", "only plain files")},
		"linked out of sight":   {files: files{rustDropIn: link("/srv/x")}, inPod: true, want: suspects("kata-config", "also, cannot tell")},
		"unknown key":           {files: files{rustDropIn: content("hypervisor.dragonball.default_memroy = 1")}, want: passes("kata-config", "default_memroy")},
		"agent's key, old Kata": {files: files{rustDropIn: content("agent.kata.enable_debgu = true"), "/opt/kata/VERSION": content("3.28.0\n")}, want: passes("kata-config", "enable_debgu")},
		"agent's key, new Kata": {files: files{rustDropIn: content("agent.kata.enable_debgu = true"), "/opt/kata/VERSION": content("3.29.0\n")}, want: suspects("kata-config", "did you mean enable_debug?")},
		"OpenVMM on mshv":       {files: files{rustConfig: other("openvmm", ""), "/dev/kvm": nil, "/dev/mshv": pipe}, want: passes("hypervisor", rustShim)},
		"OpenVMM dates Kata":    {files: files{rustConfig: other("openvmm", "[agent.kata]\nlog_prot = 1")}, want: suspects("kata-config", "did you mean log_port?")},
		"new hypervisor":        {files: files{rustConfig: other("hyperdrive", "")}, want: passes("kata-config", "not checked: hypervisor.hyperdrive")},
		"misspelt hypervisor":   {files: files{rustConfig: other("openvm", "")}, want: suspects("kata-config", "did you mean openvmm?")},
		"case counts":           {files: files{rustConfig: content(strings.NewReplacer("image", "Image", "[hypervisor.remote]", "").Replace(dragonball))}, want: suspects("initrd", "neither")},
	})
}
