// Package probe judges from a host's files whether it can run Kata Containers.
// It follows the container runtime's configuration to the handler, the shim,
// Kata's configuration and the files that a guest boots from. It only reads.
package probe

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/probe/distribution"
	"github.com/katagate/katagate/internal/text"
)

// HostFolders are what the probe's pod mounts on an ordinary host.
var HostFolders = distribution.Folders(distribution.Ordinary)

// The names of the checks, in the order of a report. Admins write them in
// spec.probe.ignoreChecks, so they never change.
const (
	CheckCPU           = "cpu"
	CheckKVM           = "kvm"
	CheckRuntimeConfig = "runtime-config"
	CheckHandler       = "handler"
	CheckShim          = "shim"
	CheckKataConfig    = "kata-config"
	CheckHypervisor    = "hypervisor"
	CheckKernel        = "kernel"
	CheckInitrd        = "initrd"
	CheckFirmware      = "firmware"
	CheckVirtiofsd     = "virtiofsd"
	CheckVhost         = "vhost"
	CheckProtection    = "protection"
	CheckSocket        = "socket"
)

// maxMessage is the API's limit on a check's message.
const maxMessage = 512

// notChecked starts the message of a check that an earlier one held up.
const notChecked = "not checked: "

// Options say which host to examine, and for what.
type Options struct {
	// Root is the folder that holds the host's files.
	Root string
	// Proc holds cpuinfo and the boot ID. Empty means proc under Root.
	Proc string
	// Sys holds the kernel modules' parameters. Empty means sys under Root.
	Sys string
	// Mounted lists the host folders that are visible under Root. A path that
	// leads elsewhere cannot be called missing. Nil means the whole host.
	Mounted []string
	// Handler is the runtime handler that the RuntimeClass names.
	Handler string
	// AdditionalHandlers are those of the additional classes. Only Report follows them.
	AdditionalHandlers []string
	// ContainerRuntime is CRIO or Containerd. Anything else means whichever is
	// configured on the host.
	ContainerRuntime string
	// ContainerRuntimeVersion is as the Node gives it, such as 2.0.4-k3s2. Without
	// it the probe fails only what every version refuses.
	ContainerRuntimeVersion string
	// Distribution says where containerd's configuration is. Empty means
	// whichever the host has enabled.
	Distribution distribution.Name
	// Cache, if set, carries what was read over to the next round.
	Cache *Cache
}

func (o Options) proc() string {
	return cmp.Or(o.Proc, filepath.Join(o.Root, "proc"))
}

// round is one look at a host, for one handler. Each check leaves what it learned
// for the checks that need it.
type round struct {
	Options
	host    host
	runtime runtimeConfig
	handler handler
	kata    kataConfig
	info    katav1.KataInfo
	// main is the checks of the main handler, in the round of an additional one.
	main []katav1.Check
	// suspicion is the first that the running check has raised, and suspected sums up those of the round.
	suspicion error
	suspected digest
}

// suspect notes what some release of Kata would refuse. The check goes on, as it
// must still find what is missing, and a pod may yet overrule the rule. err may be nil.
func (r *round) suspect(err error) {
	if r.suspicion == nil {
		r.suspicion = err
	}
}

// A step is one check. It returns what it found, or the error that fails it.
type step struct {
	name  string
	stage katav1.CheckStage
	needs string
	run   func(*round) (string, error)
}

var steps = []step{
	{CheckCPU, katav1.StageHardware, "", (*round).checkCPU},
	{CheckKVM, katav1.StageHardware, "", (*round).checkKVM},
	{CheckRuntimeConfig, katav1.StageRuntime, "", (*round).checkRuntimeConfig},
	{CheckHandler, katav1.StageRuntime, CheckRuntimeConfig, (*round).checkHandler},
	{CheckShim, katav1.StageRuntime, CheckHandler, (*round).checkShim},
	{CheckKataConfig, katav1.StageRuntime, CheckHandler, (*round).checkKataConfig},
	{CheckHypervisor, katav1.StageRuntime, CheckKataConfig, local((*round).checkHypervisor)},
	{CheckKernel, katav1.StageRuntime, CheckKataConfig, local((*round).checkKernel)},
	{CheckInitrd, katav1.StageRuntime, CheckKataConfig, local((*round).checkInitrd)},
	{CheckFirmware, katav1.StageRuntime, CheckKataConfig, local((*round).checkFirmware)},
	{CheckVirtiofsd, katav1.StageRuntime, CheckKataConfig, local((*round).checkVirtiofsd)},
	{CheckVhost, katav1.StageRuntime, CheckKataConfig, local((*round).checkVhost)},
	{CheckProtection, katav1.StageHardware, CheckKataConfig, local((*round).checkProtection)},
	{CheckSocket, katav1.StageRuntime, CheckKataConfig, (*round).checkSocket},
}

// ofTheHost is how many steps come before the first that depends on the handler.
const ofTheHost = 3

// AllPassing is the checks as a healthy host would give them, less the messages.
func AllPassing() []katav1.Check {
	checks := make([]katav1.Check, len(steps))
	for i, s := range steps {
		checks[i] = katav1.Check{Name: s.name, Stage: s.stage, Result: katav1.CheckPass}
	}
	return checks
}

// Run examines the host once. It always returns every check, in the same
// order, and the same files give the same messages.
func Run(options Options) []katav1.Check {
	return newRound(options).run()
}

func newRound(options Options) *round {
	options.Cache = cmp.Or(options.Cache, &Cache{})
	options.Cache.startRound()
	r := &round{Options: options, host: newHost(options.Root, options.Mounted)}
	r.host.cache = options.Cache
	return r
}

func (r *round) run() []katav1.Check { return r.sparingRemote(r.runSteps()) }

func (r *round) runSteps() []katav1.Check {
	checks := make([]katav1.Check, 0, len(steps))
	// For each check that did not pass, the one at the root of it.
	causes := map[string]string{}
	for i, s := range steps {
		var check katav1.Check
		var cutShort bool
		cause, blocked := causes[s.needs]
		switch {
		case r.main != nil && i < ofTheHost:
			check = r.main[i]
		case blocked:
			check = heldUp(s, cause)
		default:
			check, cutShort = r.runStep(s)
		}
		if cutShort || holdsUpOthers(check) {
			causes[s.name] = cmp.Or(cause, s.name)
		}
		checks = append(checks, check)
	}
	return checks
}

// runStep also reports whether the step ended early, and so left nothing for those that need it.
func (r *round) runStep(s step) (check katav1.Check, cutShort bool) {
	r.suspicion = nil
	result, message := verdict(s.run(r))
	check = katav1.Check{Name: s.name, Stage: s.stage, Result: result, Message: message}
	if r.suspicion != nil {
		// Only a fault makes the failure certain. What the probe cannot tell adds nothing to a rule.
		check.Result, check.Suspicion, check.Message = katav1.CheckFail, result != katav1.CheckFail, r.suspicion.Error()
		if check.Suspicion {
			r.suspected = r.suspected.with(check.Message)
		}
		if result != katav1.CheckPass {
			check.Message += "; also, " + message
		}
	}
	check.Message = text.Line(check.Message, maxMessage)
	return check, result != katav1.CheckPass
}

func holdsUpOthers(check katav1.Check) bool {
	return check.Result != katav1.CheckPass && !check.Suspicion
}

// problemsOf leaves out the checks that passed, and those that HeldUpBy gives back.
func problemsOf(checks []katav1.Check) []katav1.Check {
	implied := HeldUpBy(Causes(checks))
	return slices.DeleteFunc(checks, func(check katav1.Check) bool {
		return check.Result == katav1.CheckPass || slices.Contains(implied, check)
	})
}

// HeldUpBy returns the checks that these problems must have kept from being made.
func HeldUpBy(problems []katav1.Check) (checks []katav1.Check) {
	causes := map[string]string{}
	for _, problem := range problems {
		if holdsUpOthers(problem) {
			causes[problem.Name] = problem.Name
		}
	}
	for _, s := range steps {
		if cause, blocked := causes[s.needs]; blocked {
			causes[s.name], checks = cause, append(checks, heldUp(s, cause))
		}
	}
	return checks
}

// heldUp is of the stage Runtime, as what only the install can tell must not hold the install.
func heldUp(s step, cause string) katav1.Check {
	return katav1.Check{Name: s.name, Stage: katav1.StageRuntime, Result: katav1.CheckUnknown, Message: notChecked + cause + " did not pass"}
}

// sparingRemote asks no virtualization of a host whose guests run elsewhere.
func (r *round) sparingRemote(checks []katav1.Check) []katav1.Check {
	if !r.isRemote() {
		return checks
	}
	checks = slices.Clone(checks)
	for i := range checks {
		if checks[i].Stage == katav1.StageHardware {
			checks[i].Result, checks[i].Message = katav1.CheckPass, notNeededIfRemote
		}
	}
	return checks
}

// Report examines the host once, and binds the outcome to the current boot.
func Report(options Options) (*katav1.ProbeReport, error) {
	bootID, err := BootID(options.proc())
	if err != nil {
		return nil, err
	}
	r := newRound(options)
	checks := r.runSteps()
	report := &katav1.ProbeReport{BootID: bootID, Checks: r.sparingRemote(checks), ConfigDigest: r.configDigest(), Kata: r.info}
	for _, name := range options.AdditionalHandlers {
		next := &round{Options: r.Options, host: r.host, runtime: r.runtime, main: checks}
		if next.Handler = name; r.Mounted != nil {
			next.host.mounted = append(slices.Clip(r.Mounted), AdaptorFolder)
		}
		problems := problemsOf(next.run())
		report.Handlers = append(report.Handlers, katav1.HandlerReport{Name: name, BootID: bootID, Problems: problems, ConfigDigest: next.configDigest(), Kata: next.info})
	}
	return report, nil
}

// configDigest changes with a suspicion too, so that each one starts a boot test, even
// if only Kata's release or the probe's has changed.
func (r *round) configDigest() string {
	if len(r.kata.guests) == 0 {
		return ""
	}
	sum := r.handler.digest.with(r.kata.digest)
	if r.suspected != (digest{}) {
		sum = sum.with(r.suspected)
	}
	return sum.String()
}

// Settled reports whether no repair is to be expected soon: all handlers pass, but
// for those that the hardware rules out. A suspicion may last for good, once it is overruled.
func Settled(report *katav1.ProbeReport) bool {
	unfit := func(c katav1.Check) bool { return c.Stage == katav1.StageHardware && c.Result == katav1.CheckFail }
	passes := !slices.ContainsFunc(report.Checks, holdsUpOthers)
	awaited := !passes && !slices.ContainsFunc(report.Checks, unfit)
	for _, handler := range report.Handlers {
		lacks := slices.ContainsFunc(handler.Problems, holdsUpOthers)
		passes = passes || !lacks
		awaited = awaited || (lacks && !slices.ContainsFunc(handler.Problems, unfit))
	}
	return passes && !awaited
}

// Passed reports whether every check passed.
func Passed(checks []katav1.Check) bool {
	return !slices.ContainsFunc(checks, func(c katav1.Check) bool { return c.Result != katav1.CheckPass })
}

func verdict(found string, err error) (katav1.CheckResult, string) {
	switch {
	case err == nil:
		return katav1.CheckPass, found
	case isUnsure(err):
		return katav1.CheckUnknown, "cannot tell: " + err.Error()
	default:
		return katav1.CheckFail, err.Error()
	}
}

// unsureError is a limit of the probe's sight rather than a fault of the host.
// It makes a check Unknown, which never costs a node its role.
type unsureError struct{ error }

func unsuref(format string, args ...any) error {
	return unsureError{fmt.Errorf(format, args...)}
}

func isUnsure(err error) bool {
	return errors.As(err, &unsureError{})
}
