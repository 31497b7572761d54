package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
)

func TestTheGuardAsksAgainAndFailsClosed(t *testing.T) {
	var (
		allowed  bool
		outage   error
		question authorizationv1.SubjectAccessReviewSpec
	)
	api := &fake.Clientset{}
	api.AddReactor("create", "tokenreviews", func(action clienttesting.Action) (bool, runtime.Object, error) {
		review := action.(clienttesting.CreateAction).GetObject().(*authenticationv1.TokenReview)
		review.Status.Authenticated = review.Spec.Token == "good"
		review.Status.User = authenticationv1.UserInfo{Username: "scraper", Groups: []string{"scrapers"}, Extra: map[string]authenticationv1.ExtraValue{"scopes": {"narrow"}}}
		return true, review, nil
	})
	api.AddReactor("create", "subjectaccessreviews", func(action clienttesting.Action) (bool, runtime.Object, error) {
		review := action.(clienttesting.CreateAction).GetObject().(*authorizationv1.SubjectAccessReview)
		question, review.Status.Allowed = review.Spec, allowed
		return true, review, outage
	})
	clock := clocktesting.NewFakeClock(time.Now())
	g := newGuard(api.AuthenticationV1().TokenReviews(), api.AuthorizationV1().SubjectAccessReviews(), logr.Discard(), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) }))
	g.allowed = cache.NewExpiringWithClock(clock)
	scrape := func(authorization string) int {
		request, response := httptest.NewRequest(http.MethodGet, metricsPath, nil), httptest.NewRecorder()
		request.Header.Set("Authorization", authorization)
		g.ServeHTTP(response, request)
		return response.Code
	}

	assert.Equal(t, http.StatusForbidden, scrape("Bearer good"))
	assert.Equal(t, authorizationv1.SubjectAccessReviewSpec{
		User: "scraper", Groups: []string{"scrapers"}, Extra: map[string]authorizationv1.ExtraValue{"scopes": {"narrow"}},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/metrics"},
	}, question)

	allowed = true
	assert.Equal(t, http.StatusNoContent, scrape("bearer good"), "a no is not remembered")
	for _, header := range []string{"", "Bearer", "Bearer ", "Basic good", "Bearer bad"} {
		assert.Equal(t, http.StatusUnauthorized, scrape(header), header)
	}

	outage = errors.New("the API server is away")
	assert.Equal(t, http.StatusNoContent, scrape("Bearer good"), "a yes is remembered")
	clock.Step(allowedFor)
	assert.Equal(t, http.StatusServiceUnavailable, scrape("Bearer good"))
}
