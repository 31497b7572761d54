#!/usr/bin/env bash
# Usage: hack/manifests.sh OVERLAY IMAGE [KIND...]
#
# Prints config/OVERLAY with IMAGE for the operator and its probes, and without
# the objects of each KIND. It works on a copy, so the checkout stays clean.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

die() {
	echo "manifests: $*" >&2
	exit 1
}

(($# >= 2)) || die "usage: hack/manifests.sh OVERLAY IMAGE [KIND...]"
overlay=$1 image=$2
shift 2
[[ $overlay == default || $overlay == openshift ]] || die "the overlay is 'default' or 'openshift', not '$overlay'"
[[ $image =~ ^[[:alnum:]][[:alnum:]._:/@-]*$ ]] || die "'$image' is not the name of an image"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$root/config" "$work"

cat >"$work/kustomization.yaml" <<YAML
resources: [config/$overlay]
patches:
- target: {kind: Deployment, name: katagate}
  patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: katagate}
    spec:
      template:
        spec:
          containers:
          - name: manager
            image: "$image"
YAML
for kind in "$@"; do
	cat >>"$work/kustomization.yaml" <<YAML
- target: {kind: $kind}
  patch: |
    {\$patch: delete, apiVersion: v1, kind: $kind, metadata: {name: any}}
YAML
done
cat >>"$work/kustomization.yaml" <<'YAML'
replacements:
- source: {kind: Deployment, fieldPath: "spec.template.spec.containers.[name=manager].image"}
  targets:
  - select: {kind: Deployment}
    fieldPaths: ["spec.template.spec.containers.[name=manager].env.[name=RELATED_IMAGE_PROBE].value"]
YAML
"${KUBECTL:-kubectl}" kustomize "$work"
