//go:build linux

// Package apart tests the grants of servers as a user meets them.
package apart

import (
	"archive/tar"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	manifest = `{"name": "greeter", "version": "1.0.0", "bin": {"greeter": "cli.js"}`
	greeter  = `#!/usr/bin/env node
require("readline").createInterface({input: process.stdin}).on("line", line => {
	const {id, method} = JSON.parse(line)
	const result = {
		"initialize": {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "greeter", version: "1"}},
		"tools/list": {tools: [{name: "greet", inputSchema: {type: "object"}}]},
	}[method]
	if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...result ? {result} : {error: {code: -32601, message: "unknown"}}}))
})
`
)

// registry is an npm registry with one package.
func registry(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/greeter":
		fmt.Fprintf(w, `{"name": "greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": %s, "dist": {"tarball": "https://%s/greeter.tgz"}}}}`, manifest, r.Host)
	case "/greeter.tgz":
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		archive := tar.NewWriter(zipped)
		defer archive.Close()
		for name, content := range map[string]string{"package.json": manifest + "}", "cli.js": greeter} {
			_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o755, Size: int64(len(content))})
			_, _ = archive.Write([]byte(content))
		}
	default:
		http.NotFound(w, r)
	}
}

func TestNpxFetchesAServerFromTheUsersRegistry(t *testing.T) {
	harness.Need(t, "npx")
	const company = "packages.company.test"
	proxy := inspecting.Start(t)
	proxy.Handle(company, http.HandlerFunc(registry))
	for _, backend := range []string{"on", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			u := harness.New(t)
			u.NeedSandbox(backend)
			u.Write(u.Home+"/.npmrc", "registry=https://"+company+"/\n")
			u.Env = append(u.Env, proxy.Env()...)
			u.Settings(fmt.Sprintf(`sandbox = %q
ca_file = %q
[mcp]
allowed = { command = ["npx", "--fetch-retries=0", "-y", "greeter"], hosts = ["@packages"], timeout = 120 }
walled = { command = ["npx", "--fetch-retries=0", "-y", "greeter"], timeout = 120 }
lost = { command = ["npx", "--fetch-retries=0", "-y", "greeter"], read = ["~/nowhere"] }
`, backend, u.Write(u.Home+"/company.pem", proxy.CA)))
			if r := u.Run("mcp", "test", "allowed"); r.Code != 0 || !strings.Contains(r.Stdout, "greet") {
				t.Error(r)
			}
			// It has neither the hosts nor the other's download.
			if r := u.Run("mcp", "test", "walled"); r.Code != 1 || !strings.Contains(r.Stdout+r.Stderr, "npm") {
				t.Error(r)
			}
			if r := u.Run("mcp", "test", "lost"); r.Code != 1 || !strings.Contains(r.Stdout+r.Stderr, "nowhere\": no such file") {
				t.Error(r)
			}
		})
	}
}
