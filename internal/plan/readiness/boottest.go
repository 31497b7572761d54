package readiness

import (
	"cmp"
	"slices"
	"time"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/memory"
	"github.com/katagate/katagate/internal/plan/cause"
	"github.com/katagate/katagate/internal/plan/facts"
)

const (
	// A failed boot test stays, to be looked at, until it is tried again. That wait
	// doubles with each failure.
	firstBootTestRetry = time.Minute
	maxBootTestRetry   = 30 * time.Minute
	// A user's pod that has had no sandbox for sandboxPatience starts a new test, but
	// no sooner than retestInterval after the last.
	sandboxPatience = time.Minute
	retestInterval  = 10 * time.Minute
)

// bootTest is how the test of a node's present boot and configuration stands.
type bootTest struct {
	// missing is nil once a Kata pod has seen a kernel other than the host's.
	missing cause.Cause
	// result is what is to be remembered. A failure stands until another test passes.
	result memory.BootTest
	// untried is true while the pod has had no chance, which says nothing about Kata.
	untried bool
	// run is true while the pod should exist.
	run       bool
	recheckAt time.Time
}

// needsBootTest goes by what was so before, if the spec has lost a class's setting or may have misspelt it.
func (j Judge) needsBootTest(c *facts.NodeClass) bool {
	if c.IsMain() {
		return j.Spec.Probe.BootsSandbox()
	}
	classes, last := j.Spec.AdditionalClasses, c.Memory.BootTest
	at := slices.IndexFunc(classes, func(class katav1.AdditionalClass) bool { return class.Name == c.Name })
	restsOnFiles, hasFailed := c.HasLabel && last.For == "", !c.HasLabel && last.Failure != ""
	switch {
	case at >= 0 && classes[at].BootSandbox != nil:
		return *classes[at].BootSandbox
	case (at < 0 || j.SpecIsUnusable) && restsOnFiles:
		return false
	case j.SpecIsUnusable && hasFailed:
		return true
	case c.Report() == nil: // which would say what kind of guest it is
		return c.BootTest() != nil
	}
	return j.testsByDefault(c.Report().Kata)
}

// testsByDefault leaves out the guests whose pods may need a policy, or cost money.
func (j Judge) testsByDefault(kata katav1.KataInfo) bool {
	return j.Spec.Probe.BootsSandbox() && !kata.Confidential && kata.Hypervisor != "remote"
}

func (j Judge) bootTest(c *facts.NodeClass) bootTest {
	pod, last := c.BootTest(), c.Memory.BootTest
	if last.For != c.BootTestFor() {
		last = memory.BootTest{}
	}
	hasPassed, retestAt := last.For != "" && last.Failure == "", retestTime(c, last)
	// A retest that has a chance runs to its verdict, even if the pod that called for it has gone.
	isRetesting := pod != nil && pod.Since.After(last.Since) && pod.Result != facts.NoRoom && pod.Result != facts.Terminating
	switch {
	case pod != nil && pod.Result == facts.OwnKernel:
		return bootTest{result: memory.BootTest{For: pod.For, Since: pod.Since.UTC()}}
	case hasPassed && !isRetesting && (retestAt.IsZero() || j.Now.Before(retestAt)):
		return bootTest{result: last, recheckAt: retestAt}
	case pod == nil:
		return j.withoutResult(last, untried(bootTestRunning{j, &facts.BootTest{}}))
	}

	switch pod.Result {
	case facts.HostKernel, facts.Crashed:
		return j.untilRetry(pod.Since, j.failedTest(pod, last, describeEnd(pod, c.Handler)))
	case facts.Rejected:
		return j.untilRetry(pod.Since, j.withoutResult(last, untried(bootTestBlocked{j, pod.Detail})))
	case facts.Terminating:
		return j.behindLastPod(last)
	case facts.OnItsWay:
		return j.withoutResult(last, untried(bootTestRunning{j, &facts.BootTest{}}))
	case facts.Blocked:
		return j.withoutResult(last, untried(bootTestBlocked{j, pod.Detail}))
	case facts.NoRoom:
		return j.withoutResult(last, untried(bootTestNoRoom{j}))
	case facts.Running:
		if j.hasTimedOut(pod.Since) {
			return j.untilRetry(j.deadline(pod.Since), j.failedTest(pod, last, "The test pod started, but has not ended."+describeLimit(pod)))
		}
	}
	if j.hasTimedOut(pod.Since) { // the kubelet goes on trying, at its own pace
		return j.failedTest(pod, last, describeNoStart(pod))
	}
	return j.withoutResult(last, bootTest{missing: bootTestRunning{j, pod}, run: true, recheckAt: j.deadline(pod.Since)})
}

// retestTime is zero unless a user's pod has failed to get a sandbox since the last test.
// That is no evidence by itself: the fault may be the pod's.
func retestTime(c *facts.NodeClass, last memory.BootTest) (first time.Time) {
	for _, pod := range c.Pods {
		if pod.Class == c.Name && pod.NoSandboxSince.After(last.Since) {
			first = cause.Earliest(time.Time{}, first, pod.NoSandboxSince.Add(sandboxPatience))
		}
	}
	allowed := last.Since.Add(retestInterval)
	if !first.IsZero() && first.Before(allowed) {
		return allowed
	}
	return first
}

func untried(why cause.Cause) bootTest {
	return bootTest{missing: cause.MayStall("Boot test", why, why), untried: true, run: true}
}

// withoutResult lets the last result stand.
func (j Judge) withoutResult(last memory.BootTest, test bootTest) bootTest {
	test.result = last
	if last.Failure != "" {
		test.missing, test.untried = bootTestFailed{j, last.Failure}, false
	}
	return test
}

// behindLastPod starts no pod beside one that does not terminate. Each might leave a hung virtual machine on the node.
func (j Judge) behindLastPod(last memory.BootTest) bootTest {
	test := j.withoutResult(last, untried(bootTestAwaitsLastPod{j}))
	if last.Failure != "" {
		test.missing = bootTestFailed{j, last.Failure + " " + awaitsLastPod}
	}
	return test
}

func (j Judge) failedTest(pod *facts.BootTest, last memory.BootTest, failure string) bootTest {
	result := memory.BootTest{For: pod.For, Since: pod.Since.UTC(), Failure: failure, Failures: last.Failures}
	if !last.Since.Equal(pod.Since) || last.Failure == "" {
		result.Failures++
	}
	return bootTest{missing: bootTestFailed{j, failure}, result: result, run: true}
}

// untilRetry has a pod that has ended deleted when the next is due.
func (j Judge) untilRetry(since time.Time, test bootTest) bootTest {
	doublings := min(max(test.result.Failures-1, 0), 5)
	test.recheckAt = since.Add(min(firstBootTestRetry<<doublings, maxBootTestRetry))
	test.run = j.Now.Before(test.recheckAt)
	return test
}

// overdue is the cause once the node's verifyTimeout has passed.
func (t bootTest) overdue(j Judge, c *facts.NodeClass) cause.Cause {
	pod := c.BootTest()
	if t.untried || (pod != nil && (pod.Result == facts.Running || pod.Result == facts.Terminating)) {
		return t.missing
	}
	return bootTestFailed{j, cmp.Or(t.result.Failure, describeNoStart(pod))}
}
