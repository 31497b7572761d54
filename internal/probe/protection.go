package probe

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// secureExecutionFacility is the bit by which an s390x machine offers Secure Execution.
const secureExecutionFacility = "158"

// checkProtection follows Kata: the host decides how a confidential guest is
// protected, and the configuration must be one for that kind.
func (r *round) checkProtection(g guest) (string, error) {
	if !g.confidentialGuest {
		return "not needed: guests are not confidential", nil
	}
	cpu, err := r.cpuInfo()
	if err != nil {
		return "", err
	}
	// No key tells plain SEV from TDX, so the guest's files must.
	forSEV := slices.ContainsFunc([]setting{g.firmware, g.kernel, g.initrd}, func(s setting) bool { return strings.Contains(path.Base(s.value), "sev") })
	switch vendor := cpu["vendor_id"]; {
	case r.onMSHV():
		return "not checked on Microsoft's hypervisor", nil
	case vendor == "IBM/S390":
		return r.checkSecureExecution(cpu)
	case x86Virtualization[vendor] == "":
		return "not checked on this architecture", nil
	case g.machineType.value == "s390-ccw-virtio":
		return "", fmt.Errorf("%s is for IBM Secure Execution, and this host is not s390x", r.kata.file)
	case g.snpGuest:
		return r.checkSNP(g)
	case forSEV:
		return r.requireParameter("AMD SEV", "kvm_amd", "sev")
	}
	return r.requireParameter("Intel TDX", "kvm_intel", "tdx")
}

func (r *round) checkSNP(g guest) (string, error) {
	found, err := r.requireParameter("AMD SEV-SNP", "kvm_amd", "sev_snp")
	if err == nil && g.vmm == "qemu" {
		err = r.host.device("/dev/sev")
	}
	return found, err
}

func (r *round) requireParameter(technology, module, parameter string) (string, error) {
	sys, name := newHost(cmp.Or(r.Sys, filepath.Join(r.Root, "sys")), nil), "/module/"+module+"/parameters/"+parameter
	if _, err := sys.stat("/module"); err != nil {
		return "", unsuref("in /sys, %w; see --sys", err)
	}
	value, err := sys.head(name, 1)
	switch {
	case err != nil && !errors.Is(err, errMissing):
		return "", unsuref("in /sys, %w", err)
	case string(value) != "Y" && string(value) != "1":
		return "", fmt.Errorf("%s needs %s, and /sys%s is not Y", r.kata.file, technology, name)
	}
	return technology, nil
}

func (r *round) checkSecureExecution(cpu map[string]string) (string, error) {
	cmdline, err := newHost(r.proc(), nil).read("/cmdline")
	enabled := slices.ContainsFunc(strings.Fields(string(cmdline)), func(argument string) bool {
		return slices.Contains([]string{"prot_virt=1", "prot_virt=on", "prot_virt=y", "prot_virt=yes"}, strings.ToLower(argument))
	})
	switch {
	case !slices.Contains(strings.Fields(cpu["facilities"]), secureExecutionFacility):
		return "", fmt.Errorf("%s needs IBM Secure Execution, and /proc/cpuinfo lacks the facility %s", r.kata.file, secureExecutionFacility)
	case err != nil:
		return "", unsuref("in /proc, %w; see --proc", err)
	case !enabled:
		return "", fmt.Errorf("%s needs IBM Secure Execution, and the kernel was not started with prot_virt=1", r.kata.file)
	}
	return "IBM Secure Execution", nil
}
