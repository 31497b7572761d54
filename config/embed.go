// Package config holds the manifests that install katagate, so that programs
// can use exactly what ships.
package config

import "embed"

// Manifests is the kustomize tree. Its entry point is the folder "default".
//
//go:embed crd default manager rbac
var Manifests embed.FS
