FROM scratch

# `make bundle` writes a bundle with your own image to dist/bundle.
ARG BUNDLE_DIR=bundle

LABEL operators.operatorframework.io.bundle.mediatype.v1=registry+v1
LABEL operators.operatorframework.io.bundle.manifests.v1=manifests/
LABEL operators.operatorframework.io.bundle.metadata.v1=metadata/
LABEL operators.operatorframework.io.bundle.package.v1=katagate
LABEL operators.operatorframework.io.bundle.channels.v1=candidate
LABEL operators.operatorframework.io.bundle.channel.default.v1=candidate
LABEL com.redhat.openshift.versions=v4.17

COPY ${BUNDLE_DIR}/manifests /manifests/
COPY ${BUNDLE_DIR}/metadata /metadata/
