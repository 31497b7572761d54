package readiness

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/probe"
)

// The causes that are always the same.
var (
	waitingForProbe = cause.Say(katav1.ReasonWaitingForProbe, "Waits for the probe's report on this boot.")

	// ProbeExcluded is a node that spec.probe.nodeSelector does not match.
	ProbeExcluded = cause.Say(katav1.ReasonProbeExcluded, "spec.probe.nodeSelector keeps the probe off the node, so nothing can prove it. Widen that selector.")
	// RoleContested is a node on which another controller keeps setting the role.
	RoleContested = cause.Say(katav1.ReasonRoleContested, "Another controller keeps setting the role kata-oc, so Kata pods may land where they cannot start. "+
		"Remove the label from the node's MachineSet and Machine, or from whatever else sets it.")
)

type proven struct {
	tested, testing bool
	ignored         []string
	suspicion       *katav1.Check
}

func (c proven) Words() cause.Words {
	words := cause.Say(katav1.ReasonProven, "Proven on this boot by reading the node's files. No pod was started.")
	switch {
	case c.tested:
		words.Text = "Proven on this boot: a test pod ran in a virtual machine."
	case c.testing:
		words.Text = "Proven on this boot by reading the node's files. The role stays while a test pod tries the present configuration."
	}
	switch {
	case c.suspicion == nil:
	case c.tested:
		words.Text += " That pod overrules a check. " + describeSuspicion(c.suspicion)
	default:
		words.Text += " " + describeSuspicion(c.suspicion)
	}
	if len(c.ignored) > 0 {
		words.Text += " spec.probe.ignoreChecks lets fail: " + strings.Join(c.ignored, ", ") + "."
	}
	return words
}

type nodeDown struct{ *facts.Node }

func (c nodeDown) Words() cause.Words {
	return cause.Say(katav1.ReasonNodeDown, "The node is "+string(c.Machine.Unavailable)+". It was proven on this boot, so the role stays.").
		Then("See", "describe", "node", c.Name)
}

type nodeCordoned struct {
	node  *facts.Node
	proof cause.Cause
}

func (c nodeCordoned) Words() cause.Words {
	return c.proof.Words().After("The node is cordoned, so it takes no new pods and is not counted as ready.").
		As(katav1.ReasonNodeCordoned).Then("When its maintenance is over", "adm", "uncordon", c.node.Name)
}

type notReady struct{ *facts.Node }

func (c notReady) Words() cause.Words {
	return cause.Say(katav1.ReasonNodeUnavailable, "The node is not Ready.").Then("See", "describe", "node", c.Name)
}

type checkFailed struct{ *katav1.Check }

func (c checkFailed) Words() cause.Words {
	return cause.Say(katav1.ReasonCheckFailed, "Check "+c.Name+" failed: "+c.Message)
}

type checkInconclusive struct{ *katav1.Check }

func (c checkInconclusive) Words() cause.Words {
	return cause.Say(katav1.ReasonCheckInconclusive, "Check "+c.Name+" cannot tell: "+strings.TrimPrefix(c.Message, "cannot tell: "))
}

type noVirtualization checkFailed

func (c noVirtualization) Words() cause.Words {
	if c.Name == probe.CheckProtection {
		return checkFailed(c).Words().As(katav1.ReasonNoGuestProtection)
	}
	return checkFailed(c).Words().As(katav1.ReasonNoVirtualization)
}

type unfitEarlier katav1.Reason

func (reason unfitEarlier) Words() cause.Words {
	words := cause.Say(katav1.ReasonNoVirtualization, "The probe's last report found that the node's hardware cannot run the class.")
	if katav1.Reason(reason) == katav1.ReasonNoGuestProtection {
		return words.As(katav1.ReasonNoGuestProtection)
	}
	return words
}

// NoRoom is a node whose annotations others have filled.
type NoRoom string

// Words implements cause.Cause.
func (node NoRoom) Words() cause.Words {
	return cause.Say(katav1.ReasonAnnotationsFull, "The node's annotations are close to their limit of 256 KiB, so katagate cannot "+
		"record a proof or a reboot there. Remove the large ones.").Then("See", "get", "node", string(node), "-o", "yaml")
}

type waitingForRuntime checkFailed

func (c waitingForRuntime) Words() cause.Words {
	return checkFailed(c).Words().After("Waits for another tool to install Kata.").As(katav1.ReasonWaitingForRuntime)
}

type configUnreadable struct{ *katav1.Check }

func (c configUnreadable) Words() cause.Words {
	words := checkInconclusive(c).Words()
	if c.Result == katav1.CheckFail {
		words = checkFailed(c).Words()
	}
	return words.After("The node is not rebooted until the probe can read its container runtime's configuration.")
}

type settingsNotSeen string

func (file settingsNotSeen) Words() cause.Words {
	return cause.Say(katav1.ReasonSettingsNotSeen, "The probe has not seen the content that katagate gave "+string(file)+". If that lasts, look for an edit on the node.")
}

type handlerNotLoaded string

func (handler handlerNotLoaded) Words() cause.Words {
	return cause.Say(katav1.ReasonHandlerNotLoaded,
		"The kubelet does not list the handler "+string(handler)+". Read the container runtime's log on the node, or restart it.")
}

type probeSilent struct{ probeDown }

func (c probeSilent) Words() cause.Words {
	return c.probeDown.Words().After("Proven earlier on this boot, so the role stays.").As(katav1.ReasonProbeSilent)
}

type probeDown struct {
	Judge
	node *facts.Node
}

func (c probeDown) Words() cause.Words {
	say := func(text string) cause.Words { return cause.Say(katav1.ReasonProbeUnavailable, text) }
	pod, problem, namespace := c.node.ProbePod, c.Cluster.ProbeProblem, c.Cluster.Options.Namespace
	const noPod, projectSelector = "The node has no probe pod", "openshift.io/node-selector="
	switch {
	case !labels.ValidatedSetSelector(c.Spec.Probe.NodeSelector).Matches(c.node.Labels):
		return say(ProbeExcluded.Text)
	case pod != nil && pod.Problem != "":
		return say("The probe cannot run: "+cause.Foreign(pod.Problem)+".").Then("See", "-n", namespace, "describe", "pod", pod.Name)
	case pod != nil:
		return say("The probe is not reporting.").Then("See", "-n", namespace, "logs", pod.Name)
	case c.node.OldProbePod != "":
		return say("An earlier probe pod is still terminating on the node.").Then("See", "-n", namespace, "describe", "pod", c.node.OldProbePod)
	case problem.ProjectSelector != "":
		return say(noPod+": the project's node selector "+strconv.Quote(problem.ProjectSelector)+" may keep it off.").
			Then("To lift that", "annotate", "--overwrite", "namespace", namespace, projectSelector)
	case strings.Contains(problem.Refusal, "PodSecurity"):
		return say(noPod+": Pod Security refuses it.").
			Then("To allow it", "label", "--overwrite", "namespace", namespace, "pod-security.kubernetes.io/enforce=privileged")
	case problem.Refusal != "":
		return say(noPod + ": " + problem.Refusal)
	case problem.DefaultSelector:
		return say(noPod+": the cluster's default node selector may keep it off.").Then("To lift that", "annotate", "namespace", namespace, projectSelector)
	}
	return say(noPod+". Check spec.probe.tolerations.").Then("See", "-n", namespace, "describe", "daemonset", "katagate-probe")
}

func (j Judge) seeBootTests(reason katav1.Reason, text string) cause.Words {
	return cause.Say(reason, text).Then("See", "-n", j.Cluster.Options.Namespace, "describe", "pods", "-l", "app.kubernetes.io/component=boot-test")
}

type bootTestRunning struct {
	Judge
	pod *facts.BootTest
}

func (c bootTestRunning) Words() cause.Words {
	if c.pod.Result == facts.Running {
		return c.seeBootTests(katav1.ReasonBootTestRunning, "The test pod is running, and has not ended yet.")
	}
	if c.pod.Detail != "" {
		return c.seeBootTests(katav1.ReasonBootTestRunning, describeNoStart(c.pod))
	}
	return c.seeBootTests(katav1.ReasonBootTestRunning, "Waits for a test pod to start in a virtual machine.")
}

type bootTestNoRoom struct{ Judge }

func (c bootTestNoRoom) Words() cause.Words {
	return c.seeBootTests(katav1.ReasonBootTestNoRoom, "The scheduler cannot place the test pod, which says nothing about Kata. The node may be at its limit of pods.")
}

type bootTestBlocked struct {
	Judge
	detail string
}

func (c bootTestBlocked) Words() cause.Words {
	return c.seeBootTests(katav1.ReasonBootTestBlocked, "The test pod cannot run, which says nothing about Kata: "+cause.Foreign(c.detail)+".")
}

const awaitsLastPod = "The next test waits until the last test pod has terminated."

type bootTestAwaitsLastPod struct{ Judge }

func (c bootTestAwaitsLastPod) Words() cause.Words {
	return c.seeBootTests(katav1.ReasonBootTestBlocked, awaitsLastPod)
}

type bootTestFailed struct {
	Judge
	failure string
}

func (c bootTestFailed) Words() cause.Words {
	return c.seeBootTests(katav1.ReasonBootTestFailed, c.failure)
}

func describeEnd(pod *facts.BootTest, handler string) string {
	if pod.Result == facts.Crashed {
		return "The test pod failed: " + cause.Foreign(pod.Detail) + "." + describeLimit(pod)
	}
	return "The test pod ran on the host's own kernel: the handler " + handler +
		" starts no virtual machine. Check the container runtime's configuration."
}

func describeNoStart(pod *facts.BootTest) string {
	if pod == nil || pod.Detail == "" {
		return "The test pod has not started." + describeLimit(pod)
	}
	return "The test pod has not started: " + cause.Foreign(pod.Detail) + "." + describeLimit(pod)
}

// describeLimit matters because the test pod has no overhead, so the hypervisor itself must fit into the limit.
func describeLimit(pod *facts.BootTest) string {
	if pod == nil || pod.MemoryLimit == "" {
		return ""
	}
	return " A LimitRange or a webhook has limited its memory to " + pod.MemoryLimit + ", which may be too little for a virtual machine."
}
