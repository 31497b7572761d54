package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/controllers"
)

func optionsFrom(environment map[string]string) (controllers.Options, error) {
	var options controllers.Options
	err := readEnvironment(&options, func(name string) string { return environment[name] })
	return options, err
}

func TestWatchNamespaceIsAList(t *testing.T) {
	for value, want := range map[string][]string{
		"":           nil,
		" , ":        nil,
		"a":          {"a"},
		"a,b":        {"a", "b"},
		" b , a,b, ": {"b", "a"},
	} {
		options, err := optionsFrom(map[string]string{"RELATED_IMAGE_PROBE": "image", "WATCH_NAMESPACE": value})
		require.NoError(t, err, value)
		assert.Equal(t, want, options.WatchNamespaces, "%q", value)
	}
}

func TestAnInvalidNamespaceStopsStartUp(t *testing.T) {
	t.Setenv("RELATED_IMAGE_PROBE", "image")
	t.Setenv("KUBECONFIG", t.TempDir()) // so that a failure here cannot reach a cluster
	for _, name := range []string{"a b", "a;b", "Upper", "a.b", "*", strings.Repeat("a", 64)} {
		t.Setenv("WATCH_NAMESPACE", "fine,"+name)
		manager := newManagerCommand()
		assert.ErrorContains(t, manager.RunE(manager, nil), `WATCH_NAMESPACE: "`+name+`" is not a valid name`)
	}
}

func TestTheRestOfTheEnvironment(t *testing.T) {
	options, err := optionsFrom(map[string]string{"RELATED_IMAGE_PROBE": "image\n", "IMAGE_PULL_SECRETS": "one, registry.two,"})
	require.NoError(t, err)
	assert.Equal(t, "image", options.Image)
	assert.Equal(t, []string{"one", "registry.two"}, options.PullSecrets)
	assert.Equal(t, katav1.DefaultNamespace, options.Namespace)

	_, err = optionsFrom(map[string]string{"IMAGE_PULL_SECRETS": "a b"})
	assert.ErrorContains(t, err, "IMAGE_PULL_SECRETS")
	assert.ErrorContains(t, err, "RELATED_IMAGE_PROBE is not set")
}
