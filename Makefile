LISTEN ?= 127.0.0.1:8443
ADMIN_LISTEN ?= 127.0.0.1:8080

.DEFAULT_GOAL := help
.PHONY: help build run demo test e2e lint bench sweep

# Set DEMARC to run a binary that you already have.
ifndef DEMARC
DEMARC := $(or $(CARGO_TARGET_DIR),target)/debug/demarc
run demo e2e: build
endif

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "make %-6s %s\n", $$1, $$2 }' Makefile

build: ## Build a debug binary
	cargo build --locked

run: ## Serve the starter policy, with only Rust installed (set LISTEN and ADMIN_LISTEN for other ports)
	@printf '%s\n' '' \
	  'In another terminal, in this folder, ask about a route that has no timeout:' '' \
	  '  curl --cacert certs/dev.crt -H Content-Type:application/json -d @manifests/examples/review.json https://$(LISTEN)/validate' '' \
	  'Ctrl-C stops the server.' ''
	@'$(DEMARC)' serve --policy policies --listen $(LISTEN) --admin-listen $(ADMIN_LISTEN) --dev-cert-out certs/dev.crt

demo: ## Show two loops fighting, then an admitted, a refused and a patched apply, on a real API server
	@DEMARC='$(DEMARC)' scripts/demo

test: ## Run every test, including those that start an API server
	@scripts/test

e2e: ## Test with real commits and requests on the kubeconfig's cluster, which must run Istio and Flux
	@DEMARC='$(DEMARC)' tests/e2e/run $(SCENARIOS)

lint: ## Run rustfmt, clippy, shellcheck, ruff and biome
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	scripts/lint-fuzz
	PATH=$$(scripts/tool-path shellcheck) && shellcheck .ci/* certs/generate fuzz/seed benches/api_server/kyverno scripts/*
	PATH=$$(scripts/tool-path ruff) && ruff check sweep tests/mesh tests/mesh/record && ruff format --check sweep tests/mesh tests/mesh/record
	PATH=$$(scripts/tool-path shellcheck) && shellcheck tests/e2e/run tests/e2e/restart tests/e2e/record-* tests/e2e/*/*.sh tests/e2e/pod/*
	PATH=$$(scripts/tool-path biome) && biome ci --error-on-warnings
	scripts/lint-chart
	scripts/bench lint

bench: ## Run every benchmark (contributing/benchmarks.md says what each measures)
	@scripts/bench

sweep: ## Try awkward values in every field, on the throwaway mesh that the kubeconfig names (set FLAGS for options)
	@python3 -m sweep $(FLAGS)
