# Needs Go and make. `make lint` also needs golangci-lint and actionlint.

PREFIX ?= /usr/local
GOLANGCI_LINT ?= golangci-lint
ACTIONLINT ?= actionlint
FUZZTIME ?= 10s

export CGO_ENABLED := 0
# gRPC's debug pages use templates, which keep the linker from dropping unused methods.
export GOFLAGS := $(filter-out -tags=grpcnotrace,$(GOFLAGS)) -tags=grpcnotrace

PROGRAMS := bulkhead bulkhead-supervisor bulkhead-agent bulkhead-worker bulkhead-store
# Only containerd, Kubernetes and images need it.
OPTIONAL := bulkhead-container

# The programs refuse to work with those of another version. It is one word, whatever a tag holds.
VERSION ?= $(shell test -e .git && git describe --tags --always --dirty 2>/dev/null | tr -c 'A-Za-z0-9.+_\n-' -)
LDFLAGS := -s -w -X bulkhead/workers/sdk/wire.build=$(or $(VERSION),dev)

.PHONY: build remote-workers demo test test-slow test-wine test-podman test-kube install lint fuzz soak guarantees bench clean

# No -trimpath, so that builds and tests share one cache. Go's own stamp is off
# because it fails in a checkout that belongs to another user.
build:
	go build -buildvcs=false -ldflags '$(LDFLAGS)' -o bin/ $(addprefix ./cmd/,$(PROGRAMS) $(OPTIONAL))

# What is sent to an airgapped host, whatever this machine is.
REMOTE_WORKERS := $(addprefix bin/bulkhead-worker-linux-,amd64 arm64)

remote-workers:
	set -e; for worker in $(REMOTE_WORKERS); do \
		GOOS=linux GOARCH=$${worker##*-} go build -buildvcs=false -ldflags '$(LDFLAGS)' -o $$worker ./cmd/bulkhead-worker; \
	done

demo:
	@$(MAKE) --no-print-directory build OPTIONAL=
	@bin/bulkhead demo

# The programs are copied to where the tests' ordinary user can read them. Many tests wait, so three packages run at once.
test: build
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && trap 'exit 130' INT TERM && \
	cp $(addprefix bin/,$(PROGRAMS) $(OPTIONAL)) "$$dir" && chmod -R a+rX "$$dir" && \
	BULKHEAD_TEST_BIN="$$dir" go run ./cmd/internal/testreport -timeout 30m -p 3 $(TESTFLAGS) $(or $(PACKAGES),./...)

# Builds real projects with each toolchain, which takes minutes.
test-slow:
	$(MAKE) --no-print-directory test PACKAGES=./cmd/internal/e2e/projects TESTFLAGS='-tags=grpcnotrace,slow $(TESTFLAGS)'

# Adds the slow tests of Podman to those that `make test` has. It takes root.
test-podman:
	BULKHEAD_TEST_PODMAN=all $(MAKE) --no-print-directory test PACKAGES='./sandbox/docker ./cmd/internal/e2e/containers'

# Starts a real Kubernetes node, which takes root.
test-kube: build
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && trap 'exit 130' INT TERM && \
	cp $(addprefix bin/,$(PROGRAMS) $(OPTIONAL)) "$$dir" && chmod -R a+rX "$$dir" && go mod download && \
	BULKHEAD_TEST_BIN="$$dir" bash .ci/kube-node go test -tags grpcnotrace,kube -ldflags '$(LDFLAGS)' -count 1 -p 1 -timeout 30m \
		-run '^TestPod' $(TESTFLAGS) ./sandbox/kube ./cmd/internal/e2e

# The Windows build, under Wine.
test-wine:
	bash .ci/wine $(TESTFLAGS)

install: build remote-workers
	install -d "$(DESTDIR)$(INSTALL_PREFIX)/bin" "$(DESTDIR)$(INSTALL_PREFIX)/lib/bulkhead"
	install -m 755 $(REMOTE_WORKERS) "$(DESTDIR)$(INSTALL_PREFIX)/lib/bulkhead"
	install -m 755 $(addprefix bin/,$(PROGRAMS) $(OPTIONAL)) "$(DESTDIR)$(INSTALL_PREFIX)/bin"

# Some shells leave the ~ of PREFIX=~/.local as it is.
INSTALL_PREFIX = $(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))

lint:
	go mod tidy -diff
	GOOS=linux go vet ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	$(GOLANGCI_LINT) run ./...
	$(ACTIONLINT) .github/workflows/*.yml

# Go fuzzes one target at a time.
fuzz:
	@set -e; for package in $$(go list $(or $(PACKAGES),./...)); do \
		targets=$$(go test -list '^Fuzz' $$package) || { echo "$$targets"; exit 1; }; \
		for target in $$(echo "$$targets" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

# CALLS and SEED set the size and the draw. RACE=1 gives the console and the supervisor the race detector.
# It needs cgo, with which a worker cannot confine all its threads, and so refuses to start.
soak:
	@$(MAKE) --no-print-directory build OPTIONAL=
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && trap 'exit 130' INT TERM && \
	cp $(addprefix bin/,$(PROGRAMS)) "$$dir" && \
	$(if $(RACE),CGO_ENABLED=1 go build -race -buildvcs=false -ldflags '$(LDFLAGS)' -o "$$dir" ./cmd/bulkhead ./cmd/bulkhead-supervisor &&) \
	BULKHEAD_TEST_BIN="$$dir" go test -C cmd/internal/soak -tags grpcnotrace,slow -v -timeout 0 -run '^TestSoak$$' \
		$(if $(RACE),-raced) $(if $(CALLS),-calls $(CALLS)) $(if $(SEED),-seed $(SEED))

# Sees each test of SECURITY.md fail with its protection removed. It takes root. ONLY='9 14.2' picks some.
guarantees:
	go run ./cmd/internal/guarantees $(ONLY)

bench: build
	go run ./cmd/internal/bench -bin bin $(BENCHFLAGS)

clean:
	rm -rf bin dist
