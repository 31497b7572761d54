package probe_test

import (
	"strings"
	"testing"
)

func TestKataConfig(t *testing.T) {
	const upstream = "/usr/share/defaults/kata-containers/configuration.toml"
	healthy, broken := content(kataConfig), qemuTable(`kernel = "/usr/gone"`)
	runScenarios(t, rhcos, map[string]scenario{
		"packaged":         {want: passes("kata-config", packaged+", for qemu")},
		"upstream's place": {files: files{packaged: nil, upstream: healthy}, want: passes("kata-config", upstream)},
		"none":             {files: files{packaged: nil}, want: fails("kata-config", "no Kata configuration at "+admin)},
		"admin's wins":     {files: files{admin: healthy, packaged: broken}, want: passes("kata-config", admin)},
		"handler's wins": {
			files: files{dropIn: content(crioHandler + `runtime_config_path = "/etc/k.toml"`), "/etc/k.toml": healthy, admin: broken},
			want:  passes("kata-config", "/etc/k.toml"),
		},
		"empty, and still wins": {files: files{admin: content("")}, want: fails("kata-config", admin+" is empty")},
		"only comments":         {files: files{admin: content("# x")}, want: fails("kata-config", "no [hypervisor.NAME] table")},
		"wrong type":            {files: files{kataDropIn: qemuTable("kernel = 1")}, want: fails("kata-config", kataDropIn+": hypervisor.qemu.kernel must be a string")},

		"drop-in changes one key": {files: files{kataDropIn: broken}, want: fails("kernel", "/usr/gone is missing; see kernel in "+kataDropIn)},
		"later drop-in wins":      {files: files{kataDropIn: broken, kataDropIn + ".bak": healthy}, want: passes("kernel", kernel)},
		"empty drop-in":           {files: files{kataDropIn: content("")}, want: passes("kernel", kernel)},
		"linked drop-in":          {files: files{kataDropIn: link(packaged)}, want: passes("kernel", kernel)},
		"another file's config.d": {files: files{"/etc/kata-containers/config.d/x": broken}, want: passes("kernel", kernel)},
		"config.d behind a link":  {files: files{admin: link(packaged), kataDropIn: broken}, want: fails("kernel", kataDropIn)},
		"config.d beside a link":  {files: files{admin: link(packaged), "/etc/kata-containers/config.d/x": broken}, want: passes("kernel", kernel)},

		"two hypervisors":    {files: files{kataDropIn: content("[hypervisor.clh]")}, want: unsure("kata-config", "clh and qemu")},
		"unknown hypervisor": {files: files{packaged: content("[hypervisor.new]")}, want: unsure("kata-config", `"new"`)},
	})
}

func TestGuest(t *testing.T) {
	const secure = "confidential_guest = true\nmachine_type = 's390-ccw-virtio'"
	set := func(lines ...string) files { return files{kataDropIn: qemuTable(lines...)} }
	on := func(vmm, more string) entry { return content(strings.Replace(kataConfig, "qemu]", vmm+"]\n"+more, 1)) }
	runScenarios(t, rhcos, map[string]scenario{
		"no QEMU":         {files: files{qemu: nil}, want: fails("hypervisor", qemu+" is missing; see path in "+packaged)},
		"QEMU without +x": {files: files{qemu: content("x")}, want: fails("hypervisor", "not executable")},
		"default path":    {files: set(`path = ""`), want: unsure("hypervisor", "sets no path")},
		"relative path":   {files: set(`path = "qemu"`), want: fails("hypervisor", "not an absolute path")},
		"impossible path": {files: set(`path = "/a\u0000"`), want: fails("hypervisor", "not a valid path")},
		"empty kernel":    {files: files{kernel: content("")}, want: fails("kernel", "is empty")},

		"no initrd":        {files: files{initrd: nil}, want: fails("initrd", initrd+" is missing")},
		"empty initrd":     {files: files{initrd: content("")}, want: fails("initrd", "is empty")},
		"image instead":    {files: set(`initrd = ""`, `image = "`+kernel+`"`), want: passes("initrd", kernel)},
		"neither":          {files: set(`initrd = ""`), want: fails("initrd", "neither initrd nor image")},
		"both in one file": {files: set(`initrd = "/a"`, `image = "/b"`), want: fails("initrd", "sets both")},
		"both in two":      {files: set(`image = "/b"`), want: fails("initrd", kataDropIn+" sets image")},

		"Secure Execution":              {files: set(secure, `initrd = ""`), want: passes("initrd", "Secure Execution")},
		"Secure Execution with initrd":  {files: set(secure), want: fails("initrd", "forbids")},
		"confidential x86 needs initrd": {files: set("confidential_guest = true", `initrd = ""`), want: fails("initrd", "neither")},

		"firmware":           {files: set(`firmware = "` + qemu + `"`), want: passes("firmware", qemu)},
		"no firmware":        {files: set(`firmware = "/usr/ovmf"`), want: fails("firmware", "/usr/ovmf is missing")},
		"no firmware volume": {files: set(`firmware_volume = "/usr/vars"`), want: fails("firmware", "see firmware_volume")},

		"no virtiofsd":      {files: files{virtiofsd: nil}, want: fails("virtiofsd", "is missing")},
		"virtiofsd unset":   {files: set(`virtio_fs_daemon = ""`), want: fails("virtiofsd", "sets no virtio_fs_daemon")},
		"nothing shared":    {files: files{virtiofsd: nil, kataDropIn: qemuTable(`shared_fs = "none"`)}, want: passes("virtiofsd", "not needed")},
		"unknown shared_fs": {files: set(`shared_fs = "virtiofs"`), want: fails("virtiofsd", `"virtiofs"`)},

		"no vhost-vsock":     {files: files{"/dev/vhost-vsock": nil}, want: fails("vhost", "module vhost_vsock")},
		"no vhost-net":       {files: files{"/dev/vhost-net": nil}, want: fails("vhost", "module vhost_net")},
		"vhost-net disabled": {files: files{"/dev/vhost-net": nil, kataDropIn: qemuTable("disable_vhost_net = true")}, want: passes("vhost", "vsock")},

		"Cloud Hypervisor": {files: files{packaged: on("clh", ""), "/dev/vhost-vsock": nil}, want: passes("vhost", "not needed")},
		"Firecracker":      {files: files{packaged: on("firecracker", "jailer_path = '/usr/j'"), virtiofsd: nil}, want: fails("hypervisor", "see jailer_path")},
		"remote":           {files: files{packaged: content("[hypervisor.remote]"), "/dev/vhost-net": nil}, want: passes("kernel", "remote")},
	})
}
