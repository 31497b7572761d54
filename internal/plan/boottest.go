package plan

import (
	"fmt"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
)

// bootTestRetry is how long a failed boot test stays, to be looked at, before
// it is tried again.
const bootTestRetry = time.Minute

// runBootTest asks for a Kata pod on the node, and returns nil once that pod
// has seen a kernel other than the host's.
func (p *pass) runBootTest(n *node) *cause {
	test := n.BootTest
	if test == nil {
		test = &BootTest{}
	}
	if test.GuestBootID != "" && test.GuestBootID != n.BootID {
		return nil
	}
	n.out.BootTest = !test.Finished || !p.passed(test.Created.Add(bootTestRetry))

	switch {
	case test.GuestBootID != "":
		return &cause{katav1.ReasonBootTestFailed, fmt.Sprintf(
			"The test pod ran on the host's own kernel: the handler %s starts no virtual machine. Check the container runtime's configuration.",
			p.spec.RuntimeClass.Handler)}
	case test.Finished:
		return &cause{katav1.ReasonBootTestFailed, "The test pod failed: " + test.Detail + ". " + p.seeBootTests()}
	case test.NoRoom:
		return &cause{katav1.ReasonBootTestNoRoom, "The node has no room for the test pod, which says nothing about Kata. Free its overhead there. " + p.seeBootTests()}
	case test.Detail != "":
		return &cause{katav1.ReasonBootTestRunning, "The test pod has not started: " + test.Detail + ". " + p.seeBootTests()}
	case n.before.Reason == katav1.ReasonBootTestFailed:
		return &cause{n.before.Reason, n.before.Message} // stands until the retry ends
	}
	return &cause{katav1.ReasonBootTestRunning, "Waits for a test pod to start in a virtual machine. " + p.seeBootTests()}
}

func (p *pass) seeBootTests() string {
	return "See: oc -n " + p.Options.Namespace + " describe pods -l app.kubernetes.io/component=boot-test"
}
