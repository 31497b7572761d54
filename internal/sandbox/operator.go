package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/katagate/katagate/config"
	"github.com/katagate/katagate/internal/sandbox/retry"
)

// Where the shipped manifests put the operator.
const (
	OperatorNamespace  = "openshift-sandboxed-containers-operator"
	OperatorDeployment = "katagate"
)

const (
	// crashLimit is how many restarts show that the operator will not come up.
	crashLimit = 3
	// schedulingPatience gives the scheduler time to see every node.
	schedulingPatience = 20 * time.Second
)

// InstallOperator applies the shipped manifests to a sandbox that was started
// with NoOperator, and waits until the operator is ready.
func (s *Sandbox) InstallOperator(ctx context.Context) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	if err := s.applyManifests(ctx); err != nil {
		return err
	}
	if err := s.controlPlane.RunControllers(); err != nil {
		return err
	}
	return s.waitForOperator(ctx)
}

func (s *Sandbox) applyManifests(ctx context.Context) error {
	dir := s.dir.join(manifestsDir)
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, config.Manifests)); err != nil {
		return fmt.Errorf("write the operator's manifests: %w", err)
	}
	// Conflicts are forced so that the CRD can replace the old operator's.
	cmd := s.OC(ctx, "apply", "--server-side", "--force-conflicts", "--validate=false", "-k", filepath.Join(dir, "default"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // Pdeathsig fires when the starting thread ends
	defer runtime.UnlockOSThread()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("apply the operator's manifests: %w\n%s", err, output)
	}
	return nil
}

func (s *Sandbox) waitForOperator(ctx context.Context) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	return retry.Until(ctx, "wait for the operator", func() error {
		deployment, err := s.client.AppsV1().Deployments(OperatorNamespace).Get(ctx, OperatorDeployment, metav1.GetOptions{})
		if err != nil || deployment.Status.ReadyReplicas > 0 {
			return err
		}
		pods, err := s.client.CoreV1().Pods(OperatorNamespace).List(ctx, metav1.ListOptions{
			LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector),
		})
		if err != nil {
			return err
		}
		for i := range pods.Items {
			if err := hopeless(&pods.Items[i]); err != nil {
				giveUp(err)
			}
		}
		return errors.New("its pod is not ready")
	})
}

// hopeless returns why waiting for the operator's pod is pointless, if it is.
func hopeless(pod *corev1.Pod) error {
	for _, status := range pod.Status.ContainerStatuses {
		if last := status.LastTerminationState.Terminated; last != nil && status.RestartCount >= crashLimit {
			return fmt.Errorf("it keeps exiting with code %d:\n%s", last.ExitCode, strings.TrimSpace(last.Message))
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Reason == corev1.PodReasonUnschedulable && time.Since(condition.LastTransitionTime.Time) > schedulingPatience {
			return fmt.Errorf("no node can run it: %s", condition.Message)
		}
	}
	return nil
}
