package metrics

import (
	"crypto/tls"
	"errors"
	"net/http"

	"github.com/go-logr/logr"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// ServerOptions serve the metrics over TLS, to those whom the cluster's RBAC allows.
func ServerOptions(address, certDir string, log logr.Logger) metricsserver.Options {
	certificates := &certificates{dir: certDir, log: log}
	return metricsserver.Options{
		BindAddress:   address,
		SecureServing: true,
		TLSOpts: []func(*tls.Config){func(config *tls.Config) {
			config.GetCertificate = certificates.get
			// Scrapes gain nothing from HTTP/2, which opens more ways to exhaust a server.
			config.NextProtos = []string{"http/1.1"}
		}},
		FilterProvider: func(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
			// Anyone who can reach the port can cause a review.
			config = rest.CopyConfig(config)
			config.QPS, config.Burst = 10, 20
			authentication, authenticationErr := authenticationclient.NewForConfigAndClient(config, httpClient)
			authorization, authorizationErr := authorizationclient.NewForConfigAndClient(config, httpClient)
			if err := errors.Join(authenticationErr, authorizationErr); err != nil {
				return nil, err
			}
			return func(log logr.Logger, next http.Handler) (http.Handler, error) {
				return newGuard(authentication.TokenReviews(), authorization.SubjectAccessReviews(), log, next), nil
			}, nil
		},
	}
}
