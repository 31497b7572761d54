package probe_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/probe"
)

const (
	tdxParameter = "/sys/module/kvm_intel/parameters/tdx"
	snpParameter = "/sys/module/kvm_amd/parameters/sev_snp"
	socket       = "/run/peerpod/hypervisor.sock"
	remoteConfig = "[hypervisor.remote]\nremote_hypervisor_socket = '" + socket + "'\n"
)

func confidential(more string) string {
	return strings.Replace(kataConfig, "[hypervisor.qemu]\n", "[hypervisor.qemu]\nconfidential_guest = true\n"+more+"\n", 1)
}

// handlerWith is a further handler of CRI-O's, with a Kata configuration of its own.
func handlerWith(name, config string) files {
	file := "/etc/kata-containers/" + name + "/configuration.toml"
	table := strings.Replace(crioHandler, "runtimes.kata]", "runtimes."+name+"]", 1)
	return files{file: content(config), "/etc/crio/crio.conf.d/50-" + name: content(fmt.Sprintf("%sruntime_config_path = %q\n", table, file))}
}

func s390x(facilities, cmdline string) files {
	return files{"/proc/cpuinfo": content("vendor_id : IBM/S390\nfeatures : sie\nfacilities : " + facilities), "/proc/cmdline": content(cmdline)}
}

func TestGuestProtection(t *testing.T) {
	on := content("Y\n")
	host := func(config string, more files) files {
		all := files{packaged: content(config), "/sys/module/kvm": folder}
		maps.Copy(all, more)
		return all
	}
	tdx, snp := confidential(""), confidential("sev_snp_guest = true")
	runScenarios(t, rhcos, map[string]scenario{
		"a plain guest":          {want: passes("protection", "not needed")},
		"TDX":                    {files: host(tdx, files{tdxParameter: on}), want: passes("protection", "Intel TDX")},
		"TDX switched off":       {files: host(tdx, files{tdxParameter: content("N\n")}), want: fails("protection", tdxParameter)},
		"TDX on an SNP host":     {files: host(tdx, files{snpParameter: on}), want: fails("protection", "needs Intel TDX")},
		"SNP":                    {files: host(snp, files{snpParameter: on, "/dev/sev": pipe}), want: passes("protection", "SEV-SNP")},
		"SNP without its device": {files: host(snp, files{snpParameter: on}), want: fails("protection", "/dev/sev")},
		"SNP on a TDX host":      {files: host(snp, files{tdxParameter: on}), want: fails("protection", "needs AMD SEV-SNP")},
		"no sysfs":               {files: files{packaged: content(tdx)}, want: unsure("protection", "--sys")},
		"Secure Execution":       {files: host(tdx, s390x("1 158", "ro prot_virt=1")), want: passes("protection", "Secure Execution")},
		"no such facility":       {files: host(tdx, s390x("1 1580", "prot_virt=1")), want: fails("protection", "158")},
		"no command line":        {files: host(tdx, join(s390x("158", ""), files{"/proc/cmdline": nil})), want: unsure("protection", "--proc")},
		"not switched on":        {files: host(tdx, s390x("158", "prot_virt=0")), want: fails("protection", "prot_virt=1")},
	})
}

func TestEachHandlerIsJudgedByItsOwnConfiguration(t *testing.T) {
	problems := func(layers ...files) map[string]string {
		// The names say the opposite of the files.
		options := build(t, append([]files{rhcos, {"/sys/module/kvm": folder}, handlerWith("kata-tdx", kataConfig), handlerWith("plain", confidential("")), handlerWith("local", remoteConfig)}, layers...)...)
		options.AdditionalHandlers, options.Mounted = []string{"kata-tdx", "plain", "local", "absent"}, probe.HostFolders
		report, err := probe.Report(options)
		require.NoError(t, err)
		found := map[string]string{}
		for _, handler := range report.Handlers {
			for _, check := range handler.Problems {
				found[handler.Name] += fmt.Sprintf("%s/%s ", check.Stage, check.Name)
			}
		}
		return found
	}
	assert.Equal(t, map[string]string{"plain": "Hardware/protection ", "local": "Runtime/socket ", "absent": "Runtime/handler "}, problems())
	assert.Equal(t, map[string]string{"kata-tdx": "Hardware/kvm ", "plain": "Hardware/kvm ", "absent": "Hardware/kvm Runtime/handler "},
		problems(files{"/dev/kvm": nil, socket: pipe, tdxParameter: content("Y")}))
}

func TestAHandlersReportHidesNoCheckThatWasNotMade(t *testing.T) {
	const rustShim = "/opt/kata/runtime-rs/bin/containerd-shim-kata-v2"
	options := build(t, rhcos, files{
		rustShim: program,
		"/etc/crio/crio.conf.d/50-rust": content("[crio.runtime.runtimes.rust]\nruntime_type = 'vm'\n" +
			"runtime_path = '" + rustShim + "'\nruntime_config_path = '/etc/rust/configuration.toml'\n"),
		"/etc/rust/configuration.toml": content(kataConfig),
		"/etc/rust/config.d/unseen":    link("/srv/x"),
	})
	options.AdditionalHandlers, options.Mounted = []string{"rust"}, probe.HostFolders
	report, err := probe.Report(options)
	require.NoError(t, err)

	problems := report.Handlers[0].Problems
	require.True(t, problems[0].Suspicion, problems[0].Message)
	results := map[string]katav1.CheckResult{}
	for _, check := range append(problems, probe.HeldUpBy(problems)...) {
		results[check.Name] = check.Result
	}
	assert.Equal(t, katav1.CheckUnknown, results[probe.CheckProtection])
}

func TestReportTellsOfKata(t *testing.T) {
	const settings, versionFile = "hypervisor.qemu.default_memory = 1024\n", "/usr/libexec/kata-containers/VERSION"
	options := build(t, rhcos, files{versionFile: content("3.31.0\n"), probe.SettingsFile(packaged): content(settings)})
	options.Cache = &probe.Cache{}
	report, err := probe.Report(options)
	require.NoError(t, err)
	assert.Equal(t, katav1.KataInfo{Version: "3.31.0", Hypervisor: "qemu", ConfigFile: packaged, SettingsDigest: probe.SettingsDigest(settings)}, report.Kata)

	t.Log("The cache hides no change, and a version that is none is left out.")
	require.NoError(t, os.WriteFile(options.Root+probe.SettingsFile(packaged), []byte("hypervisor.qemu.default_memroy = 1024\n"), 0o644))
	require.NoError(t, os.WriteFile(options.Root+versionFile, []byte("3.1\x1b[2J"), 0o644))
	after, err := probe.Report(options)
	require.NoError(t, err)
	assert.False(t, probe.Passed(after.Checks))
	assert.NotContains(t, []string{"", report.Kata.SettingsDigest}, after.Kata.SettingsDigest)
	assert.Empty(t, after.Kata.Version)
}
