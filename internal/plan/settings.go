package plan

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/text"
)

const (
	workerPool = "worker"
	masterPool = "master"

	workerRole       = "node-role.kubernetes.io/worker"
	masterRole       = "node-role.kubernetes.io/master"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
)

// settings is the spec, understood.
type settings struct {
	spec katav1.KataConfigSpec
	// usable is false when the spec, or the cluster, has a problem that starts nothing.
	usable, external bool
	selector         labels.Selector
	schedule         schedule
	// inPlace names the pools that should have the extension in place.
	inPlace []string
	// badRollout is set when the pace cannot be understood. Unlike other errors
	// in the spec, it holds the reboots of a deletion too.
	badRollout *cause
}

func (p *pass) readSettings() {
	p.spec = p.Config.Spec.WithDefaults()
	p.settleFirstSight()
	status := &p.plan.Status
	p.external = status.Installer == katav1.InstallerExternal

	p.inPlace = p.spec.ExistingPools
	if p.inPlace == nil {
		p.inPlace = status.ImpliedPools
	}
	p.selector = labels.Everything()
	if selector, err := metav1.LabelSelectorAsSelector(p.spec.KataConfigPoolSelector); err == nil && p.spec.KataConfigPoolSelector != nil {
		p.selector = selector
	}

	errs := append(Validate(p.spec), p.validateExistingPools()...)
	if rolloutErrs := validateRollout(p.spec.Rollout); len(rolloutErrs) > 0 {
		p.badRollout = invalid(rolloutErrs)
		p.spec.Rollout = katav1.RolloutSpec{KataPods: p.spec.Rollout.KataPods}
	}
	p.schedule, _ = parseSchedule(p.spec.Rollout.Windows) // reported through badRollout
	if len(validateProbe(p.spec.Probe)) > 0 {
		p.spec.Probe = katav1.ProbeSpec{IgnoreChecks: p.spec.Probe.IgnoreChecks, BootSandbox: p.spec.Probe.BootSandbox}
	}
	if len(validateRuntimeClass(p.spec.RuntimeClass)) > 0 {
		p.spec.RuntimeClass.Overhead, p.spec.RuntimeClass.Tolerations = nil, nil
	}
	p.spec = p.spec.WithDefaults()

	problem := p.specProblem(errs)
	if p.usable = problem == nil; !p.usable {
		p.problems = append(p.problems, *problem)
		if !p.deleting {
			p.freeze = problem
		}
	}
}

// settleFirstSight fixes what must never be inferred twice: a cluster that
// later loses its workers must not start to reboot its control plane.
func (p *pass) settleFirstSight() {
	before, status := &p.Config.Status, &p.plan.Status
	status.Installer, status.ImpliedPools = before.Installer, before.ImpliedPools
	if status.Installer != "" {
		return
	}
	status.Installer = katav1.InstallerExternal
	if p.APIs.MachineConfig {
		status.Installer = katav1.InstallerMachineConfig
	}
	status.Installer = cmp.Or(p.spec.Installer, status.Installer)
	if status.Installer == katav1.InstallerExternal {
		return
	}
	oldOnMaster := slices.ContainsFunc(p.Extensions, func(c ExtensionConfig) bool { return c.Pool == masterPool && !c.Ours })
	if oldOnMaster || (p.spec.ExistingPools == nil && isCompact(p.Nodes)) {
		status.ImpliedPools = []string{masterPool}
	}
}

func isCompact(nodes []Node) bool {
	for i := range nodes {
		if !isControlPlane(nodes[i].Labels) || !nodes[i].Labels.Has(workerRole) {
			return false
		}
	}
	return len(nodes) > 0
}

func isControlPlane(set labels.Set) bool { return set.Has(masterRole) || set.Has(controlPlaneRole) }

func (p *pass) validateExistingPools() field.ErrorList {
	var errs field.ErrorList
	for i, name := range p.spec.ExistingPools {
		path := specPath.Child("existingPools").Index(i)
		switch {
		case p.external:
			errs = append(errs, field.Invalid(path, name, "there are no pools with the installer External"))
		case name == workerPool || name == katav1.PoolName:
			errs = append(errs, field.Invalid(path, name, "workers get Kata through the pool kata-oc; select them with kataConfigPoolSelector"))
		case !slices.ContainsFunc(p.Pools, func(pool Pool) bool { return pool.Name == name }):
			errs = append(errs, field.Invalid(path, name, "no such MachineConfigPool; see: oc get machineconfigpools"))
		}
	}
	return errs
}

func (p *pass) specProblem(errs field.ErrorList) *cause {
	switch {
	case len(errs) > 0:
		return invalid(errs)
	case p.spec.EnablePeerPods:
		return &cause{katav1.ReasonUnsupported, "Peer pods are not supported yet. Nothing starts until spec.enablePeerPods is false."}
	case !p.external && !p.APIs.MachineConfig:
		return &cause{katav1.ReasonUnsupported, "This cluster has no Machine Config Operator. Create the KataConfig again with installer: External."}
	case !p.external && p.ForeignExtensionRole != "":
		return &cause{katav1.ReasonUnsupported, "The MachineConfig " + katav1.ExtensionConfigName + " is somebody else's: it has the role " +
			p.ForeignExtensionRole + ". To keep it, create the KataConfig again with installer: External. Deleting it reboots that pool."}
	case p.Refusal != "":
		return &cause{katav1.ReasonWriteRefused, "The API server refuses a write, which is being retried: " + p.Refusal}
	}
	return nil
}

func invalid(errs field.ErrorList) *cause {
	messages := make([]string, len(errs))
	for i, err := range errs {
		messages[i] = text.Line(err.Error(), 400)
	}
	slices.Sort(messages) // some come from maps
	return &cause{katav1.ReasonInvalidSpec, "Nothing starts until the KataConfig is corrected: " + text.List(messages, 3)}
}
