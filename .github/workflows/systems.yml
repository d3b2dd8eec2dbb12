# The walls of macOS and Windows, on the real systems. Everything else is in .ci/run.
name: Systems

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
  # Either system can change its sandbox in an update.
  schedule:
    - cron: "17 5 * * 1"

permissions: {}

concurrency:
  group: systems-${{ github.ref }}
  cancel-in-progress: true

jobs:
  walls:
    name: ${{ matrix.backend }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: macos-15
            backend: seatbelt
            packages: &mac ./policy ./sandbox/sandboxtest ./sandbox/seatbelt ./sandbox/spelling ./sandbox/grants ./sandbox/internal/tether
          - runner: macos-15-intel
            backend: seatbelt
            packages: *mac
          - runner: macos-26
            backend: seatbelt
            packages: *mac
          - runner: windows-2025
            backend: appcontainer
            packages: ./sandbox/sandboxtest ./sandbox/winpath ./sandbox/winproc ./sandbox/appcontainer ./cmd/internal/e2e/windows
    defaults:
      run:
        shell: bash
    env:
      CGO_ENABLED: "0"
      GOFLAGS: -tags=grpcnotrace
      BACKEND: ${{ matrix.backend }}
      PACKAGES: ${{ matrix.packages }}
    steps:
      - name: Keep the golden files' line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4b73464bb391d4059bd26b0524d20df3927bd417 # v6.3.0
        with:
          go-version-file: go.mod
      - name: Build
        id: build
        run: go build -o "$RUNNER_TEMP/bin/" ./cmd/bulkhead ./cmd/bulkhead-supervisor ./cmd/bulkhead-agent ./cmd/bulkhead-worker ./cmd/bulkhead-store
      - name: Test
        run: |
          read -ra packages <<<"$PACKAGES"
          go test -v -timeout 20m "${packages[@]}"
      - name: Test what the workers do on Windows
        if: ${{ !cancelled() && runner.os == 'Windows' }}
        run: go test -v -run OnWindows ./workers/internal/scope ./workers/internal/shell/denial ./workers/sdk/whole
      - name: Verify the walls as a user would
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          mkdir "$RUNNER_TEMP/project" && cd "$RUNNER_TEMP/project"
          git init -q
          ../bin/bulkhead doctor --verify --sandbox "$BACKEND"
          ../bin/bulkhead exec --sandbox "$BACKEND" -- git status
      - name: Show what Seatbelt refused
        if: ${{ failure() && runner.os == 'macOS' }}
        run: log show --last 30m --style compact --predicate 'sender == "Sandbox"' | tail -n 500
