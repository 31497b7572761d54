# The long checks. "make test" runs a sample of the soak, and none of the benchmarks.

HISTORIES ?= 100000
# Unset, each soak explores new histories. A failure prints its seed.
SEED ?= 0
FUZZTIME ?= 1m
BENCH ?= .

.PHONY: soak
soak: test-programs ## Run 100,000 random histories, and kill the operator after each write
	CGO_ENABLED=0 GOGC=400 go test -count=1 -timeout 0 -v ./test/model -run RandomHistories -rapid.checks=$(HISTORIES) -rapid.seed=$(SEED)
	go test -race -count=1 -timeout 30m -v ./test/e2e -run Killed -kill-every=1

# By default Go spends up to a minute shrinking each new input, and these are large.
.PHONY: fuzz
fuzz: ## Run each fuzz test for FUZZTIME
	@git grep -oE '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		CGO_ENABLED=0 go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x; \
	done

.PHONY: bench
bench: build sandbox-parts ## Measure the operator at up to 2,000 nodes; BENCH narrows it
	CGO_ENABLED=0 go test -run '^$$' -bench '$(BENCH)' ./internal/plan ./internal/probe ./internal/cli/forecast
	CGO_ENABLED=0 go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 ./test/bench
