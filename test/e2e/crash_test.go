package e2e

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/katagate/katagate/test/harness"
)

var killEvery = flag.Int("kill-every", 3, "kill the operator after every so many writes; 1 kills it after each")

// runDoomed replaces the operator's pod by a process that is killed after every
// few writes, and started again. It returns the count of kills.
func runDoomed(t *testing.T, c *harness.Cluster) *atomic.Int32 {
	c.Run("-n", c.Namespace, "scale", "deployment/katagate", "--replicas=0")
	c.Run("-n", c.Namespace, "delete", "pods", "-l", "app.kubernetes.io/component=operator")
	config := rest.AnonymousClientConfig(c.RESTConfig())
	config.BearerToken = c.Run("-n", c.Namespace, "create", "token", "katagate")
	transport, err := rest.TransportFor(config)
	require.NoError(t, err)
	server, err := url.Parse(config.Host)
	require.NoError(t, err)

	var kills atomic.Int32
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	dir, fatal := t.TempDir(), sets.New[string]()
	running.Go(func() {
		for ; t.Context().Err() == nil && !t.Failed(); kills.Add(1) {
			liveUntilKilled(t, c, dir, fatal, &httputil.ReverseProxy{
				Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(server) },
				Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
			})
		}
	})
	return &kills
}

// liveUntilKilled passes the operator's writes one at a time, and sends SIGKILL
// after the last, before the operator has heard the answer. No write is fatal twice:
// the one that only guards a move of the role changes nothing, so each life repeats it.
func liveUntilKilled(t *testing.T, c *harness.Cluster, dir string, fatal sets.Set[string], api http.Handler) {
	life, kill := context.WithCancel(t.Context())
	defer kill()
	var writing sync.Mutex
	writes := 0
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			api.ServeHTTP(w, r)
			return
		}
		writing.Lock()
		defer writing.Unlock()
		body, err := io.ReadAll(r.Body)
		if err != nil || life.Err() != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		write := r.Method + r.URL.Path + string(body)
		if writes++; writes < *killEvery || fatal.Has(write) {
			api.ServeHTTP(w, r)
			return
		}
		fatal.Insert(write)
		api.ServeHTTP(httptest.NewRecorder(), r)
		kill()
		panic(http.ErrAbortHandler)
	}))
	defer proxy.Close()

	kubeconfig := filepath.Join(dir, "kubeconfig")
	if !assert.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: proxy.URL}},
		Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, kubeconfig)) {
		return
	}
	// Not the build with the race detector, which is slow to start.
	cmd := c.Command(life, filepath.Join(harness.Root(), "bin", "katagate"), "manager", "--kubeconfig", kubeconfig,
		"--leader-elect=false", "--settle-time=1s", "--health-address=0", "--metrics-address=0")
	cmd.Env = append(cmd.Env, "RELATED_IMAGE_PROBE=katagate:dev")
	var out bytes.Buffer
	cmd.Stderr, cmd.Cancel = &out, func() error { return cmd.Process.Signal(os.Kill) }
	err := cmd.Run()
	assert.Error(t, life.Err(), "the operator ended by itself: %v\n%s", err, &out)
}

func TestKilledThroughAnInstallAndADeletion(t *testing.T) {
	t.Parallel()
	c := harness.Start(t, workers+"2}")
	kills := runDoomed(t, c)
	c.Apply("logLevel: debug")
	c.WaitUntilFinished()
	assert.Equal(t, map[string]int{"worker-0": 1, "worker-1": 1}, c.Rebooted())
	c.DeleteConfig()
	assert.Equal(t, map[string]int{"worker-0": 2, "worker-1": 2}, c.Rebooted())
	c.WaitForRoles(map[string]string{"worker-0": "+-", "worker-1": "+-"})
	assert.GreaterOrEqual(t, int(kills.Load()), 40 / *killEvery)
	t.Log("kills:", kills.Load())
}

func TestKilledThroughATakeover(t *testing.T) {
	t.Parallel()
	c := oldOperator(t, byRoleAndSelector, oldestStatus)
	for i := range 4 {
		c.SetRoleByHand(fmt.Sprint("worker-", i))
	}
	waitForOldInstall(c, "worker-0", "worker-1")
	target := rendered(c)

	// With no replica, or the Deployment's own pod would do the takeover.
	out, err := c.TryOC(strings.Replace(c.Run("kustomize", "../../config/default"), "replicas: 1", "replicas: 0", 1),
		"apply", "--server-side", "--force-conflicts", "-f", "-")
	require.NoError(t, err, out)
	c.Run("wait", "--for=condition=Established", "crd/katanodes.kataconfiguration.openshift.io")
	kills := runDoomed(t, c)
	finishTakeover(t, c, target, map[string]string{"worker-0": "+", "worker-1": "+", "worker-2": "+-", "worker-3": "+-"})
	assert.GreaterOrEqual(t, int(kills.Load()), 15 / *killEvery)
	t.Log("kills:", kills.Load())
}
