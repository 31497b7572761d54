package probe_test

import (
	"maps"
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
		"wrong type":            {files: files{kataDropIn: qemuTable("kernel = 1")}, want: suspects("kata-config", kataDropIn+": hypervisor.qemu.kernel must be a string")},

		"drop-in changes one key": {files: files{kataDropIn: broken}, want: fails("kernel", "/usr/gone is missing; see kernel in "+kataDropIn)},
		"later drop-in wins":      {files: files{kataDropIn: broken, kataDropIn + ".bak": healthy}, want: passes("kernel", kernel)},
		"empty drop-in":           {files: files{kataDropIn: content("")}, want: passes("kernel", kernel)},
		"linked drop-in":          {files: files{kataDropIn: link(packaged)}, want: passes("kernel", kernel)},
		"another file's config.d": {files: files{"/etc/kata-containers/config.d/x": broken}, want: passes("kernel", kernel)},
		"config.d behind a link":  {files: files{admin: link(packaged), kataDropIn: broken}, want: fails("kernel", kataDropIn)},
		"config.d beside a link":  {files: files{admin: link(packaged), "/etc/kata-containers/config.d/x": broken}, want: passes("kernel", kernel)},

		"second table, partial": {files: files{kataDropIn: content("hypervisor.clh.default_memory = 512")}, want: suspects("kata-config", kataDropIn+" adds [hypervisor.clh] with no image")},
		"second table, bare":    {files: files{kataDropIn: content("[hypervisor.clh]")}, want: passes("kata-config", "for qemu")},
		"second table, whole":   {files: files{kataDropIn: content(strings.Replace(kataConfig, "qemu]", "clh]", 1))}, want: passes("kata-config", "for clh or qemu")},
		"second table, remote":  {files: files{kataDropIn: content("hypervisor.remote.enable_debug = true")}, want: unsure("kata-config", "qemu and remote")},
		"runtime-rs's table":    {files: files{packaged: content(strings.Replace(kataConfig, "qemu]", "openvmm]", 1))}, want: suspects("kata-config", "is for runtime-rs")},
		"unknown hypervisor":    {files: files{packaged: content(strings.Replace(kataConfig, "qemu]", "new]", 1))}, want: suspects("kata-config", "[hypervisor.new] names no hypervisor")},

		"misspelt in a drop-in": {files: files{kataDropIn: qemuTable("kernel_parms = ''")}, want: suspects("kata-config", kataDropIn+": hypervisor.qemu.kernel_parms is no key")},
		"new in a drop-in":      {files: files{kataDropIn: qemuTable("enable_warp_drive = true")}, want: passes("kata-config", "not checked: hypervisor.qemu.enable_warp_drive")},
		"no bind mount":         {files: files{kataDropIn: content("runtime.sandbox_bind_mounts = ['/opt/gone']")}, want: fails("kata-config", "/opt/gone is missing; see sandbox_bind_mounts")},
		"bind mount unseen":     {files: files{kataDropIn: content("runtime.sandbox_bind_mounts = ['/srv/x']")}, inPod: true, want: passes("kata-config", packaged)},
		"bind mount covered up": {files: files{kataDropIn: content("runtime.sandbox_bind_mounts = ['/dev/shm/x']")}, inPod: true, want: passes("kata-config", packaged)},
		"no network namespace":  {files: files{kataDropIn: content("runtime.disable_new_netns = true")}, want: suspects("kata-config", "needs internetworking_model")},
		"two ways to plug":      {files: files{kataDropIn: qemuTable("hot_plug_vfio = 'root-port'", "cold_plug_vfio = 'root-port'")}, want: suspects("kata-config", "no-port")},
	})
}

func TestGuest(t *testing.T) {
	const secure = "confidential_guest = true\nmachine_type = 's390-ccw-virtio'"
	protected := func(host, guest files) files { maps.Copy(guest, host); return guest }
	onS390x, onTDX := s390x("158", "prot_virt=1"), files{tdxParameter: content("Y")}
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
		"neither":          {files: set(`initrd = ""`), want: suspects("initrd", "neither initrd nor image")},
		"both in one file": {files: set(`initrd = "/a"`, `image = "/b"`), want: fails("initrd", "sets both")},
		"both, one unseen": {files: files{kataDropIn: qemuTable(`image = "/b"`), initrd: link("/boot/initrd")}, inPod: true, want: suspects("initrd", "also, cannot tell")},
		"both in two":      {files: set(`image = "/b"`), want: suspects("initrd", kataDropIn+" sets image")},

		"Secure Execution":              {files: protected(onS390x, set(secure, `initrd = ""`)), want: passes("initrd", "Secure Execution")},
		"Secure Execution with initrd":  {files: protected(onS390x, set(secure)), want: suspects("initrd", "forbids")},
		"confidential x86 needs initrd": {files: protected(onTDX, set("confidential_guest = true", `initrd = ""`)), want: suspects("initrd", "neither")},

		"firmware":           {files: set(`firmware = "` + qemu + `"`), want: passes("firmware", qemu)},
		"no firmware":        {files: set(`firmware = "/usr/ovmf"`), want: fails("firmware", "/usr/ovmf is missing")},
		"no firmware volume": {files: set(`firmware_volume = "/usr/vars"`), want: fails("firmware", "see firmware_volume")},

		"no virtiofsd":      {files: files{virtiofsd: nil}, want: fails("virtiofsd", "is missing")},
		"virtiofsd unset":   {files: set(`virtio_fs_daemon = ""`), want: suspects("virtiofsd", "sets no virtio_fs_daemon")},
		"nothing shared":    {files: files{virtiofsd: nil, kataDropIn: qemuTable(`shared_fs = "none"`, "[runtime]", "experimental_force_guest_pull = true")}, want: passes("virtiofsd", "not needed")},
		"unknown shared_fs": {files: set(`shared_fs = "virtiofs"`), want: suspects("kata-config", `"virtiofs"`)},

		"no vhost-vsock":     {files: files{"/dev/vhost-vsock": nil}, want: fails("vhost", "module vhost_vsock")},
		"no vhost-net":       {files: files{"/dev/vhost-net": nil}, want: fails("vhost", "module vhost_net")},
		"vhost-net disabled": {files: files{"/dev/vhost-net": nil, kataDropIn: qemuTable("disable_vhost_net = true")}, want: passes("vhost", "vsock")},

		"Cloud Hypervisor":       {files: files{packaged: on("clh", ""), "/dev/vhost-vsock": nil}, want: passes("vhost", "not needed")},
		"Firecracker":            {files: files{packaged: on("firecracker", "jailer_path = '/usr/j'"), virtiofsd: nil, "/etc/crio/crio.conf": content("crio.storage_driver = 'devicemapper'")}, want: fails("hypervisor", "see jailer_path")},
		"Firecracker on overlay": {files: files{packaged: on("firecracker", "")}, want: suspects("hypervisor", "uses overlay;")},
		"QEMU has no jailer":     {files: set("jailer_path = '/usr/j'"), want: passes("hypervisor", qemu)},
		"no flash":               {files: set("pflashes = ['" + qemu + "', '/usr/vars.fd']"), want: fails("firmware", "/usr/vars.fd is missing; see pflashes")},
		"flashes replaced":       {files: files{packaged: on("qemu", "pflashes = ['/usr/gone']"), kataDropIn: qemuTable("pflashes = []")}, want: passes("firmware", "not needed")},
		"no entropy":             {files: set("entropy_source = '/dev/hwrng'"), want: fails("hypervisor", "see entropy_source")},
		"9p on Cloud Hypervisor": {files: files{packaged: content(strings.NewReplacer("qemu]", "clh]", `"virtio-fs"`, `"virtio-9p"`).Replace(kataConfig))}, want: suspects("virtiofsd", "clh lacks")},
		"newer shared_fs":        {files: files{packaged: content(strings.Replace(kataConfig, `"virtio-fs"`, `"teleport"`, 1))}, want: passes("kata-config", "not checked: hypervisor.qemu.shared_fs")},
		"remote":                 {files: files{packaged: content("[hypervisor.remote]"), "/dev/vhost-net": nil, socket: pipe}, want: passes("kernel", "remote")},
	})
}

func TestMicrosoftHypervisor(t *testing.T) {
	const (
		clh  = "runtime.experimental_force_guest_pull = true\n[hypervisor.clh]\npath = '" + qemu + "'\nshared_fs = 'none'\n"
		igvm = "/usr/share/guest.igvm"
	)
	host := maps.Clone(rhcos)
	maps.Copy(host, files{
		"/proc/cpuinfo": content(strings.Replace(intelCPU, " vmx", "", 1)), "/dev/kvm": nil, "/dev/mshv": pipe,
		packaged: content(clh + "igvm = '" + igvm + "'"), igvm: content("guest"),
	})
	runScenarios(t, host, map[string]scenario{
		"Cloud Hypervisor": {files: files{packaged: content(strings.Replace(kataConfig, "qemu]", "clh]", 1))}, want: passes("kvm", "/dev/mshv")},
		"QEMU":             {files: files{packaged: content(kataConfig)}, want: fails("hypervisor", "qemu needs /dev/kvm")},
		"IGVM":             {want: passes("kernel", igvm)},
		"IGVM is missing":  {files: files{igvm: nil}, want: fails("kernel", "see igvm")},
		"IGVM, no image":   {files: files{kataDropIn: content("hypervisor.clh.image = '/usr/gone'")}, want: fails("initrd", "is missing")},
	})
}
