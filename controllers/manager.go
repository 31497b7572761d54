package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/katagate/katagate/internal/console"
	"github.com/katagate/katagate/internal/election"
	"github.com/katagate/katagate/internal/managed"
	"github.com/katagate/katagate/internal/metrics"
	"github.com/katagate/katagate/internal/observe"
	"github.com/katagate/katagate/internal/operands"
	"github.com/katagate/katagate/internal/plan/facts"
	"github.com/katagate/katagate/internal/version"
)

// Options configure the operator.
type Options struct {
	// Namespace holds the operator's lease and its pods.
	Namespace string
	// WatchNamespaces are those whose Kata pods are watched. None means all.
	WatchNamespaces []string
	// CSV names the ClusterServiceVersion, if OLM v0 runs the operator.
	CSV string

	Image        string
	PullSecrets  []string
	MonitorImage string
	Extension    string
	SettleTime   time.Duration

	HealthAddress  string
	MetricsAddress string
	MetricsCertDir string
	PprofAddress   string
	LeaderElection bool

	Console console.Options
}

// Run runs the operator until the context ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	scheme := observe.NewScheme()
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	events := record.NewBroadcaster(record.WithContext(ctx))
	events.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: core.Events(metav1.NamespaceAll)})
	recorder := events.NewRecorder(scheme, corev1.EventSource{Component: managed.Manager})

	lock, err := election.NewLock(config, options.Namespace, recorder)
	if err != nil {
		return err
	}
	mgr, err := manager.New(config, manager.Options{
		Scheme:                              scheme,
		Cache:                               managerCache(options.Namespace),
		Metrics:                             metrics.ServerOptions(options.MetricsAddress, options.MetricsCertDir, log.FromContext(ctx)),
		HealthProbeBindAddress:              options.HealthAddress,
		PprofBindAddress:                    options.PprofAddress,
		LeaderElection:                      options.LeaderElection,
		LeaderElectionID:                    managed.Manager,
		LeaderElectionResourceLockInterface: lock,
		LeaderElectionReleaseOnCancel:       true,
	})
	if err != nil {
		return err
	}
	apis, err := observe.Discover(mgr.GetRESTMapper())
	hasConsole, consoleErr := observe.ServesConsole(mgr.GetRESTMapper())
	if err := errors.Join(err, consoleErr); err != nil {
		return fmt.Errorf("asking the API server what it serves: %w", err)
	}
	log.FromContext(ctx).Info("Starting", "version", version.Version, "namespace", options.Namespace,
		"openShift", apis.OpenShift, "machineConfigOperator", apis.MachineConfig, "console", hasConsole, "watchNamespaces", options.WatchNamespaces)

	live, err := client.NewWithWatch(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	cache := observe.NewCache(live, observe.Sources(apis, options.Namespace), options.WatchNamespaces)
	r := &Reconciler{
		Cluster:  observe.Cluster{APIs: apis, Namespace: options.Namespace, Live: live, Cache: cache},
		Client:   terseClient{client.WithFieldOwner(live, managed.Manager)},
		Recorder: recorder,
		Refusals: &observe.Refusals{},
		Options:  facts.Options{Namespace: options.Namespace, SettleTime: options.SettleTime, Extension: options.Extension},
		Operands: operands.Options{
			Namespace: options.Namespace, Image: options.Image, PullSecrets: options.PullSecrets,
			MonitorImage: options.MonitorImage, OpenShift: apis.OpenShift,
		},
		Clock:       clock.RealClock{},
		Log:         mgr.GetLogger(),
		NodeWriters: 24,
	}
	if err := errors.Join(
		r.watch(mgr, cache),
		mgr.Add(cache),
		r.watchProbeAccount(mgr),
		r.keepViewRole(mgr, options),
		offerConsolePlugin(mgr, live, options),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("cache", cache.Ready),
		mgr.AddReadyzCheck("only-install", lock.Ready),
		ctrlmetrics.Registry.Register(metrics.Collector{Elected: mgr.Elected(), Read: r.Cluster.ReadCached, Refusals: r.Refusals, Options: r.Options, Clock: r.Clock}),
	); err != nil {
		return err
	}
	if hasConsole {
		if err := r.keepDashboard(mgr, live, cache); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}
