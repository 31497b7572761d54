package kubelet

import (
	"context"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// An unready container is asked often at first, so that tests need not wait out its period.
const (
	firstUnreadyDelay = 50 * time.Millisecond
	maxUnreadyDelay   = time.Second
)

// probeTransport uses no proxy and, unlike a client, follows no redirect.
var probeTransport = &http.Transport{DisableKeepAlives: true}

// watchReadiness calls the container's readiness probe until its process exits.
func (r *run) watchReadiness(ctx context.Context, podIP string, changed func()) {
	probe := r.spec.ReadinessProbe
	url := "http://" + net.JoinHostPort(podIP, portNumber(r.spec, probe.HTTPGet.Port)) +
		"/" + strings.TrimPrefix(probe.HTTPGet.Path, "/")

	var failures int32
	for delay := firstUnreadyDelay; ; {
		select {
		case <-r.process.Done():
			return
		case <-time.After(delay):
		}
		if answers(ctx, url, seconds(probe.TimeoutSeconds)) {
			failures = 0
		} else {
			failures++
		}
		ready := failures == 0 || r.ready.Load() && failures < probe.FailureThreshold
		if r.ready.Swap(ready) != ready {
			changed()
		}
		if ready {
			delay = seconds(probe.PeriodSeconds)
		} else {
			delay = min(delay+delay/8, maxUnreadyDelay)
		}
	}
}

func answers(ctx context.Context, url string, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return false
	}
	response, err := probeTransport.RoundTrip(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode < http.StatusBadRequest
}

func portNumber(spec *corev1.Container, port intstr.IntOrString) string {
	for _, declared := range spec.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			return strconv.Itoa(int(declared.ContainerPort))
		}
	}
	return port.String()
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
