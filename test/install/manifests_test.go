package install

import (
	"errors"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	katav1 "github.com/katagate/katagate/api/v1"
	"github.com/katagate/katagate/test/harness"
)

// openShiftAPIs makes "helm template" render as it would on OpenShift.
const openShiftAPIs = "--api-versions=security.openshift.io/v1,console.openshift.io/v1,monitoring.coreos.com/v1"

var chart = inRepo("config/chart")

// manifests holds objects by "Kind/name".
type manifests map[string]*unstructured.Unstructured

func inRepo(path string) string { return filepath.Join(harness.Root(), path) }

// offline runs a program of bin/ that needs no cluster.
func offline(t *testing.T, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), inRepo("bin/"+program), args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func kustomize(t *testing.T, overlay string) manifests {
	t.Helper()
	out, err := offline(t, "oc", "kustomize", inRepo("config/"+overlay))
	require.NoError(t, err, out)
	return parse(t, out)
}

func helmTemplate(t *testing.T, flags ...string) manifests {
	t.Helper()
	out, err := offline(t, "helm", append([]string{"template", "any", chart, "--namespace=" + katav1.DefaultNamespace}, flags...)...)
	require.NoError(t, err, out)
	return parse(t, out)
}

func parse(t *testing.T, documents string) manifests {
	t.Helper()
	objects := manifests{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(documents)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		if object.Object != nil {
			objects[object.GetKind()+"/"+object.GetName()] = object
		}
	}
}

func (m manifests) keys() []string { return slices.Sorted(maps.Keys(m)) }

func (m manifests) ofKind(kinds ...string) []string {
	return slices.DeleteFunc(m.keys(), func(key string) bool { return !slices.Contains(kinds, m[key].GetKind()) })
}

// typed fails where the API server would, such as on a label that is no string.
func typed[T any](t *testing.T, m manifests, key string) T {
	t.Helper()
	require.Contains(t, m.keys(), key)
	var object T
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(m[key].Object, &object), key)
	return object
}
