package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	katav1 "github.com/katagate/katagate/api/v1"
)

// The chart is kept by hand. With its default values, it must be config/ to the letter.
func TestTheChartFollowsConfig(t *testing.T) {
	for overlay, flags := range map[string][]string{"default": nil, "openshift": {openShiftAPIs}} {
		t.Run(overlay, func(t *testing.T) {
			want, got := kustomize(t, overlay), helmTemplate(t, flags...)
			delete(want, "Namespace/"+katav1.DefaultNamespace)
			for _, key := range want.ofKind("CustomResourceDefinition") {
				annotations := want[key].GetAnnotations()
				annotations["helm.sh/resource-policy"] = "keep"
				want[key].SetAnnotations(annotations)
			}
			require.Equal(t, want.keys(), got.keys())
			for key := range want {
				assert.Equal(t, toYAML(t, want[key]), toYAML(t, got[key]), key)
			}
		})
	}
}

func toYAML(t *testing.T, object any) string {
	t.Helper()
	text, err := yaml.Marshal(object)
	require.NoError(t, err)
	return string(text)
}

func TestTheChartTakesAnyNamespace(t *testing.T) {
	want := toYAML(t, helmTemplate(t, openShiftAPIs))
	want = strings.ReplaceAll(want, "namespace: "+katav1.DefaultNamespace, `namespace: "123"`)
	want = strings.ReplaceAll(want, katav1.DefaultNamespace, "123")
	assert.Equal(t, want, toYAML(t, helmTemplate(t, openShiftAPIs, "--namespace=123")))
}

func TestTheChartCanLeaveOutOpenShiftsObjects(t *testing.T) {
	assert.Equal(t, helmTemplate(t).keys(), helmTemplate(t, openShiftAPIs, "--set=openshift.monitoring=false,openshift.console=false").keys())
}

func TestValuesReachTheDeployment(t *testing.T) {
	values := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(values, []byte(`
image: {repository: "registry.example.com:5000/katagate", tag: 20260101}
imagePullSecrets: [{name: one}, {name: two}]
kataMonitorImage: monitor
extension: kata-containers
watchNamespaces: [a, 7]
replicas: 3
resources: {limits: {memory: 1Gi}}
nodeSelector: {kubernetes.io/os: null, infra: true, rack: 1000000, role: ""}
tolerations: [{key: infra, value: true}, {key: rack, value: 0}]
priorityClassName: high
podLabels: {audited: false, app.kubernetes.io/component: other}
podAnnotations: {port: 8443}
`), 0o600))
	deployment := typed[appsv1.Deployment](t, helmTemplate(t, "--values", values, "--set=nodeSelector.row=1"), "Deployment/katagate")
	pod := deployment.Spec.Template
	manager := pod.Spec.Containers[0]

	assert.EqualValues(t, 3, *deployment.Spec.Replicas)
	assert.Equal(t, map[string]string{"infra": "true", "rack": "1000000", "role": "", "row": "1"}, pod.Spec.NodeSelector)
	assert.Equal(t, []corev1.Toleration{{Key: "infra", Value: "true"}, {Key: "rack", Value: "0"}}, pod.Spec.Tolerations)
	assert.Equal(t, "false", pod.Labels["audited"])
	assert.Subset(t, pod.Labels, deployment.Spec.Selector.MatchLabels)
	assert.Subset(t, pod.Annotations, map[string]string{"port": "8443", targetNamespaces: "a,7"})
	assert.Equal(t, "high", pod.Spec.PriorityClassName)
	assert.Equal(t, []corev1.LocalObjectReference{{Name: "one"}, {Name: "two"}}, pod.Spec.ImagePullSecrets)
	assert.Equal(t, "1Gi", manager.Resources.Limits.Memory().String())
	assert.Equal(t, "registry.example.com:5000/katagate:20260101", manager.Image)
	assert.Subset(t, manager.Env, []corev1.EnvVar{
		{Name: "RELATED_IMAGE_PROBE", Value: manager.Image},
		{Name: "RELATED_IMAGE_KATA_MONITOR", Value: "monitor"},
		{Name: "IMAGE_PULL_SECRETS", Value: "one,two"},
		{Name: "SANDBOXED_CONTAINERS_EXTENSION", Value: "kata-containers"},
	})
}

func TestADigestWinsOverTheTag(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	deployment := typed[appsv1.Deployment](t, helmTemplate(t, "--set=image.tag=v1,image.digest="+digest), "Deployment/katagate")
	assert.Equal(t, "katagate@"+digest, deployment.Spec.Template.Spec.Containers[0].Image)
}

func TestTheSchemaNamesABadValue(t *testing.T) {
	for setting, named := range map[string]string{
		"replica=2":                    "replica",
		"replicas=-1":                  "/replicas",
		"image.repository=katagate:v1": "/image/repository",
		"image.digest=abc":             "/image/digest",
		"imagePullSecrets={one}":       "/imagePullSecrets/0",
		"watchNamespaces={a b}":        "/watchNamespaces/0",
		"nodeSelector.example.com/a=b": "/nodeSelector/example",
		"tolerations[0].operator=In":   "/tolerations/0/operator",
	} {
		out, err := offline(t, "helm", "template", chart, "--set", setting)
		assert.Error(t, err, setting)
		assert.Contains(t, out, named)
	}
}
