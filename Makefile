# Needs Go and make. `make lint` also needs golangci-lint and actionlint.

PREFIX ?= /usr/local
GOLANGCI_LINT ?= golangci-lint
ACTIONLINT ?= actionlint
FUZZTIME ?= 10s
GOVULNCHECK_VERSION := 1.10.0

export CGO_ENABLED := 0
# gRPC's debug pages use templates, which keep the linker from dropping unused methods.
export GOFLAGS := $(filter-out -tags=grpcnotrace,$(GOFLAGS)) -tags=grpcnotrace

PROGRAMS := bulkhead bulkhead-supervisor bulkhead-agent bulkhead-worker bulkhead-store
# Only containerd, Kubernetes and images need it.
OPTIONAL := bulkhead-container

# The programs refuse to work with those of another version. It is one word, whatever a tag holds.
# A new file is built in, but `git describe` passes over it. So it counts too, whatever the builder's own git ignores.
UNTRACKED := $(shell test -e .git && git ls-files --others -X .gitignore -x '.*' 2>/dev/null | head -n 1)
VERSION ?= $(shell test -e .git && git describe --tags --always $(if $(UNTRACKED),,--dirty) --abbrev=12 2>/dev/null | tr -c 'A-Za-z0-9.+_\n-' -)$(if $(UNTRACKED),-dirty)
LDFLAGS := -s -w -X bulkhead/workers/sdk/wire.build=$(or $(VERSION),dev)
# The date of a release's files and of the man pages.
SOURCE_DATE_EPOCH ?= $(shell test -e .git && git log -1 --no-show-signature --format=%ct 2>/dev/null)

# What builds a release is a module of its own.
DIST := cmd/internal/dist

.PHONY: build remote-workers demo test test-slow test-wine test-podman test-kube test-dist install uninstall dist vulncheck lint fuzz fuzz-due soak guarantees bench clean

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
	$(if $(PACKAGES),,go test -C $(DIST) -count 1 ./internal/...)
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

# Builds the last commit's release three times, and installs it in each way, in namespaces of its own. It takes root.
# With CI set, a test that cannot run fails.
test-dist:
	CI=true go run ./cmd/internal/testreport -tags grpcnotrace,dist -count 1 -timeout 120m $(TESTFLAGS) ./cmd/internal/e2e/release

ROOT = $(DESTDIR)$(INSTALL_PREFIX)
COMPLETIONS := bash-completion/completions/bulkhead zsh/site-functions/_bulkhead fish/vendor_completions.d/bulkhead.fish pwsh/completions/bulkhead.ps1

# `install -d` would change the mode of folders that exist. The pages of commands that are gone are removed.
install: build remote-workers
	rm -rf bin/share
	go run -buildvcs=false ./cmd/bulkhead/internal/manual -out bin/share -version '$(or $(VERSION),dev)' $(addprefix -epoch ,$(SOURCE_DATE_EPOCH))
	umask 022 && for dir in bin lib/bulkhead/apparmor $(addprefix share/,man/man1 $(dir $(COMPLETIONS))); do mkdir -p "$(ROOT)/$$dir" || exit; done
	install -m 755 $(REMOTE_WORKERS) "$(ROOT)/lib/bulkhead"
	install -m 755 $(addprefix bin/,$(PROGRAMS) $(OPTIONAL)) "$(ROOT)/bin"
	rm -f "$(ROOT)"/share/man/man1/bulkhead-*.1
	install -m 644 bin/share/man/man1/*.1 "$(ROOT)/share/man/man1"
	for file in $(COMPLETIONS); do install -m 644 bin/share/$$file "$(ROOT)/share/$$file" || exit; done
	install -m 644 $(DIST)/apparmor/bulkhead-bwrap "$(ROOT)/lib/bulkhead/apparmor"
	install -m 755 $(DIST)/apparmor/setup "$(ROOT)/lib/bulkhead/apparmor"

# It also removes an archive that was unpacked over PREFIX. Settings and sessions stay.
uninstall:
	for file in $(addprefix bin/,$(PROGRAMS) $(OPTIONAL)) $(addprefix share/,man/man1/bulkhead.1 $(COMPLETIONS)); do rm -f "$(ROOT)/$$file" || exit; done
	rm -f "$(ROOT)"/share/man/man1/bulkhead-*.1 "$(ROOT)"/lib/bulkhead/bulkhead-worker-linux-*
	rm -rf "$(ROOT)/lib/bulkhead/apparmor" "$(ROOT)/share/doc/bulkhead"
	rmdir "$(ROOT)/lib/bulkhead" 2>/dev/null || true

# Some shells leave the ~ of PREFIX=~/.local as it is.
INSTALL_PREFIX = $(if $(filter ~ ~/%,$(firstword $(PREFIX))),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))

# TARGETS="linux/amd64 darwin/arm64" narrows it. MAINTAINER is read from the environment, since a name may hold a quote.
dist:
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && trap 'exit 130' INT TERM && \
	GOWORK=off go build -C $(DIST) -buildvcs=false -o "$$dir/dist" . && \
	"$$dir/dist" -work "$$dir" -version '$(VERSION)' -epoch '$(SOURCE_DATE_EPOCH)' -maintainer "$$MAINTAINER" $(TARGETS)

# VULNDB=file:///DIR names a copy of the database.
vulncheck:
	GOBIN="$(CURDIR)/bin/tools" go install golang.org/x/vuln/cmd/govulncheck@v$(GOVULNCHECK_VERSION)
	@status=0; for system in linux darwin windows; do \
		echo "== $$system"; \
		GOOS=$$system bin/tools/govulncheck $(if $(VULNDB),-db '$(VULNDB)') -tags grpcnotrace $(addprefix ./cmd/,$(PROGRAMS) $(OPTIONAL)) || status=1; \
	done; exit $$status

lint:
	go mod tidy -diff
	GOOS=linux go vet ./...
	GOOS=darwin go vet ./...
	GOOS=windows go vet ./...
	$(GOLANGCI_LINT) run ./...
	go mod tidy -C $(DIST) -diff
	go vet -C $(DIST) ./...
	cd $(DIST) && $(GOLANGCI_LINT) run ./...
	$(ACTIONLINT) .github/workflows/*.yml

# FUZZTIME is each target's processor time. FUZZFLAGS='-jobs 1' leaves the other cores free.
fuzz:
	go run ./cmd/internal/fuzz -time $(FUZZTIME) $(FUZZFLAGS) $(PACKAGES)

# Gives each target what it lacks of ten minutes, and writes that down. It can be stopped, and goes on from there.
fuzz-due:
	go run ./cmd/internal/fuzz -due -time 10m $(FUZZFLAGS) $(PACKAGES)

# CALLS and SEED set the size and the draw. RACE=1 gives the console and the supervisor the race detector.
# It needs cgo, with which a worker cannot confine all its threads, and so refuses to start.
# With CI set, it fails where it cannot run.
soak:
	@$(MAKE) --no-print-directory build OPTIONAL=
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && trap 'exit 130' INT TERM && \
	cp $(addprefix bin/,$(PROGRAMS)) "$$dir" && \
	$(if $(RACE),CGO_ENABLED=1 go build -race -buildvcs=false -ldflags '$(LDFLAGS)' -o "$$dir" ./cmd/bulkhead ./cmd/bulkhead-supervisor &&) \
	CI=true BULKHEAD_TEST_BIN="$$dir" go test -C cmd/internal/soak -tags grpcnotrace,slow -v -timeout 0 -run '^TestSoak$$' \
		$(if $(RACE),-raced) $(if $(CALLS),-calls $(CALLS)) $(if $(SEED),-seed $(SEED))

# Sees each test of SECURITY.md fail with its protection removed. It takes root. ONLY='9 14.2' picks some.
guarantees:
	go run ./cmd/internal/guarantees $(ONLY)

bench: build
	go run ./cmd/internal/bench -bin bin $(BENCHFLAGS)

clean:
	rm -rf bin dist
