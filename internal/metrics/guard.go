package metrics

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
)

const (
	metricsPath = "/metrics"
	// allowedFor is how long a yes is remembered, and so how long a revoked token
	// may still scrape. A no is never remembered.
	allowedFor    = 2 * time.Minute
	reviewTimeout = 5 * time.Second
)

// guard admits requests whose bearer token may get /metrics. controller-runtime
// has such a filter, but it links k8s.io/apiserver and CEL, which every probe
// would then carry in memory.
type guard struct {
	tokens  authenticationclient.TokenReviewInterface
	access  authorizationclient.SubjectAccessReviewInterface
	log     logr.Logger
	next    http.Handler
	allowed *cache.Expiring
}

func newGuard(tokens authenticationclient.TokenReviewInterface, access authorizationclient.SubjectAccessReviewInterface, log logr.Logger, next http.Handler) *guard {
	return &guard{tokens: tokens, access: access, log: log, next: next, allowed: cache.NewExpiring()}
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status := g.judge(r)
	if status == http.StatusOK {
		g.next.ServeHTTP(w, r)
		return
	}
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	http.Error(w, http.StatusText(status), status)
}

func (g *guard) judge(r *http.Request) (status int) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return http.StatusUnauthorized
	}
	key := sha256.Sum256([]byte(token))
	if _, known := g.allowed.Get(key); known {
		return http.StatusOK
	}
	ctx, cancel := context.WithTimeout(r.Context(), reviewTimeout)
	defer cancel()
	status, err := g.review(ctx, token)
	if err != nil {
		g.log.Error(err, "Could not ask whether a scrape is allowed")
		return http.StatusServiceUnavailable
	}
	if status == http.StatusOK {
		g.allowed.Set(key, struct{}{}, allowedFor)
	}
	return status
}

func (g *guard) review(ctx context.Context, token string) (status int, err error) {
	who, err := g.tokens.Create(ctx, &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil || !who.Status.Authenticated {
		return http.StatusUnauthorized, err
	}
	user := who.Status.User
	question := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups,
		// An OpenShift token's scopes are among the extras.
		Extra:                 map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: metricsPath},
	}
	for key, values := range user.Extra {
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	may, err := g.access.Create(ctx, &authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil || !may.Status.Allowed {
		return http.StatusForbidden, err
	}
	return http.StatusOK, nil
}
