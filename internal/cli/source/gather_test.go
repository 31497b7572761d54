package source

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/operands"
)

// liveWith serves no CRD, and the same log for every pod. Like a kubelet, it keeps the first limitBytes.
func liveWith(t *testing.T, log string, objects ...client.Object) *Live {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		limit, err := strconv.Atoi(r.URL.Query().Get("limitBytes"))
		if err != nil {
			limit = len(log)
		}
		fmt.Fprint(w, log[:min(len(log), limit)])
	}))
	t.Cleanup(server.Close)
	return &Live{config: &rest.Config{Host: server.URL}, client: fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()}
}

func gather(t *testing.T, live *Live) *Archive {
	archive, err := live.Gather(t.Context(), time.Now())
	require.NoError(t, err)
	return archive
}

func reopen(t *testing.T, archive *Archive) *Cluster {
	var packed bytes.Buffer
	require.NoError(t, archive.Write(&packed))
	saved := NewSaved()
	require.NoError(t, saved.Add(packed.Bytes()))
	return saved.Cluster("")
}

func ownObject(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: katav1.DefaultNamespace, Name: name, Labels: labels}
}

func TestGatherHasTheLogOfAProbeBeforeItsRestart(t *testing.T) {
	probe := &corev1.Pod{
		ObjectMeta: ownObject("probe", map[string]string{managed.ManagedByLabel: managed.Manager, managed.ComponentLabel: operands.ProbeComponent}),
		Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{RestartCount: 3}}},
	}
	files := gather(t, liveWith(t, "panic\n", probe)).Files
	assert.Equal(t, "panic\n", string(files["logs/probe.log"]))
	assert.Equal(t, "panic\n", string(files["logs/probe.previous.log"]))
}

func TestGatherKeepsTheEndOfALongLog(t *testing.T) {
	long := strings.Repeat(strings.Repeat("x", 499)+"\n", logLines-1) + "the latest\n"
	log := gather(t, liveWith(t, long, &corev1.Pod{ObjectMeta: ownObject("operator", operatorLabels)})).Files["logs/operator.log"]
	assert.LessOrEqual(t, len(log), logBytes)
	assert.True(t, bytes.HasSuffix(log, []byte("the latest\n")))
}

func TestAnArchiveKnowsOfTheOperatorWhatStatusDoes(t *testing.T) {
	live := liveWith(t, "", &appsv1.Deployment{ObjectMeta: ownObject("katagate", operatorLabels), Spec: appsv1.DeploymentSpec{Replicas: new(int32(0))}})
	live.client = interceptor.NewClient(live.client, interceptor.Funcs{ // for the admin of one namespace
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			if _, is := list.(*appsv1.DeploymentList); is && new(client.ListOptions).ApplyOptions(options).Namespace == "" {
				return apierrors.NewForbidden(appsv1.Resource("deployments"), "", assert.AnError)
			}
			return c.List(ctx, list, options...)
		},
	})
	want, err := live.ReadStatus(t.Context())
	require.NoError(t, err)
	require.Equal(t, OperatorStopped, want.OperatorState())
	require.NotEmpty(t, want.MissingCRDs)

	got := reopen(t, gather(t, live))
	assert.Equal(t, want.OperatorState(), got.OperatorState())
	assert.Equal(t, want.MissingCRDs, got.MissingCRDs)
}

func TestAnArchiveLacksAToolsCopyOfTheOperator(t *testing.T) {
	operator := &appsv1.Deployment{ObjectMeta: ownObject("katagate", operatorLabels)}
	operator.Annotations = map[string]string{"kapp.k14s.io/original": `{"env":[{"name":"HTTP_PROXY","value":"hunter2"}]}`}
	objects := string(gather(t, liveWith(t, "", operator)).Files[clusterFile])
	assert.Contains(t, objects, "kind: Deployment")
	assert.NotContains(t, objects, "hunter2")
}
