// Package v1 is the API of katagate: KataConfig, which admins write, and
// KataNode, which tells each node's story.
//
// +kubebuilder:object:generate=true
// +groupName=kataconfiguration.openshift.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the group and version of both kinds.
var GroupVersion = schema.GroupVersion{Group: "kataconfiguration.openshift.io", Version: "v1"}

// AddToScheme registers both kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &KataConfig{}, &KataConfigList{}, &KataNode{}, &KataNodeList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
