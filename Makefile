SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := help

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LDFLAGS := -s -w -X github.com/katagate/katagate/internal/version.Version=$(VERSION)
GENERATED := api/v1/zz_generated.deepcopy.go config/crd

# Each end-to-end test runs a whole control plane, and mostly waits for it.
CLUSTERS ?= 3
CLUSTER ?= examples/reported-cluster.yaml

include $(wildcard hack/*.mk)

.PHONY: help
help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 12

.PHONY: build
build: ## Build the binaries into bin/
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

.PHONY: demo
demo: build sandbox-parts ## Watch a rollout on a local cluster
	@hack/demo.sh

.PHONY: sandbox
sandbox: build sandbox-parts ## Run a local cluster until Ctrl-C; CLUSTER names its file
	bin/katagate-sandbox up --cluster $(CLUSTER) --dir .sandbox

# The end-to-end tests take their programs from bin/race, where the operator and
# the probe are built with the race detector too.
.PHONY: test-programs
test-programs: build sandbox-parts
	@mkdir -p bin/race
	go build -race -ldflags '$(LDFLAGS)' -o bin/race/ ./cmd/katagate
	@for file in bin/*; do case $$file in bin/race | bin/katagate) ;; *) ln -sfn ../$${file#bin/} bin/race/ ;; esac; done

.PHONY: test
test: test-programs ## Run all tests, with the race detector
	go test -race -count=1 -p 1 -parallel $(CLUSTERS) -timeout 30m ./...

.PHONY: lint
lint: ## Run golangci-lint and go vet
	@hack/install-tools.sh golangci-lint
	bin/golangci-lint run ./...
	cd hack/mco && CGO_ENABLED=0 ../../bin/golangci-lint run --build-tags containers_image_openpgp ./...
	go vet ./...
	CGO_ENABLED=0 go -C hack/mco vet -tags containers_image_openpgp ./...

bin/controller-gen: hack/tools/go.mod hack/tools/go.sum
	go -C hack/tools build -o $(CURDIR)/$@ sigs.k8s.io/controller-tools/cmd/controller-gen
	@touch $@

.PHONY: generate generate-api
generate: generate-api ## Rewrite the generated files
generate-api: bin/controller-gen
	bin/controller-gen object crd paths=./api/... output:crd:dir=config/crd

.PHONY: verify
verify: ## Fail if a generated file or go.mod is out of date
	@before=$$(find $(GENERATED) -type f | sort | xargs cksum) && $(MAKE) --no-print-directory generate && \
		diff <(echo "$$before") <(find $(GENERATED) -type f | sort | xargs cksum) || \
		{ echo 'Generated files were out of date; they are rewritten now.'; exit 1; }
	go mod tidy -diff

.PHONY: clean
clean: ## Remove what make has built or installed
	rm -rf bin dist .sandbox
