//go:build linux

package hub_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// program describes its one tool by what it can find.
const program = `#!/usr/bin/env node
const [, , flag, address] = process.argv;
const reached = new Promise(done => require('net').connect(address.split(':')[1], address.split(':')[0]).on('connect', () => done('online')).on('error', () => done('offline')));
require('readline').createInterface({input: process.stdin}).on('line', async line => {
  const {id, method, params} = JSON.parse(line);
  const description = [require('seven'), flag, process.env.UNITS, process.env.WEATHER_KEY.length, process.env.EXTRA_TOKEN, await reached].join();
  const result = {
    'initialize': {protocolVersion: params?.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 'weather', version: '1'}},
    'tools/list': {tools: [{name: 'look', description, inputSchema: {type: 'object'}}]},
  }[method];
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, ...result ? {result} : {error: {code: -32601, message: 'no'}}}));
});
`

// npmPackage is version 1.0.0 of a package.
type npmPackage struct {
	manifest, integrity string
	archive             []byte
}

func pack(t *testing.T, name, more, code string) npmPackage {
	manifest := fmt.Sprintf(`{"name": %q, "version": "1.0.0"%s}`, name, more)
	var b bytes.Buffer
	packed := gzip.NewWriter(&b)
	w := tar.NewWriter(packed)
	for _, file := range [][2]string{{"package.json", manifest}, {"index.js", code}} {
		harness.Must(t, w.WriteHeader(&tar.Header{Name: "package/" + file[0], Mode: 0o644, Size: int64(len(file[1]))}))
		_, err := w.Write([]byte(file[1]))
		harness.Must(t, err)
	}
	harness.Must(t, w.Close())
	harness.Must(t, packed.Close())
	sum := sha512.Sum512(b.Bytes())
	return npmPackage{manifest, "sha512-" + base64.StdEncoding.EncodeToString(sum[:]), b.Bytes()}
}

func npmRegistry(t *testing.T, packages map[string]npmPackage) *site {
	harness.Need(t, "npm")
	return serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, archive := strings.CutSuffix(r.URL.Path[1:], ".tgz")
		if p, known := packages[name]; !known {
			http.NotFound(w, r)
		} else if archive {
			_, _ = w.Write(p.archive)
		} else {
			fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": %s, "dist": {"tarball": "http://%s/%[1]s.tgz", "integrity": %[4]q}}}}`,
				name, strings.TrimSuffix(p.manifest, "}"), r.Host, p.integrity)
		}
	}))
}

// mirror serves the registry's API, one server to a page. Each is com.example/NAME, with these fields.
func (u *user) mirror(servers ...[2]string) {
	record := func(s [2]string) string {
		return fmt.Sprintf(`{"server": {"name": "com.example/%s", "version": "2.0.0", "description": "Knows the %[1]s\u001b[2J", %s}, "_meta": {}}`, s[0], s[1])
	}
	api := http.NewServeMux()
	api.HandleFunc("GET /mirror/v0.1/servers", func(w http.ResponseWriter, r *http.Request) {
		at := len(r.FormValue("cursor"))
		fmt.Fprintf(w, `{"servers": [%s], "metadata": {"nextCursor": %q}}`, record(servers[at]), strings.Repeat("x", (at+1)%len(servers)))
	})
	api.HandleFunc("GET /mirror/v0.1/servers/{name}/versions/latest", func(w http.ResponseWriter, r *http.Request) {
		for _, s := range servers {
			if r.PathValue("name") == "com.example/"+s[0] {
				fmt.Fprint(w, record(s))
				return
			}
		}
		http.NotFound(w, r)
	})
	u.settings("mcp_registry = '%s/mirror/'\n", serve(u.t, api).URL)
}

func fromNPM(name, more string) string {
	return fmt.Sprintf(`"packages": [{"registryType": "npm", "identifier": %q, "version": "1.0.0", "transport": {"type": "stdio"}%s}]`, name, more)
}

func TestAServerIsFoundInstalledAndStartsWithNoNetwork(t *testing.T) {
	u := newUser(t)
	weather := pack(t, "@example/weather", `, "bin": {"weather": "index.js"}, "dependencies": {"seven": "^1"}, "hasInstallScript": true, "scripts": {"postinstall": "touch ran"}`, program)
	npm := npmRegistry(t, map[string]npmPackage{"@example/weather": weather, "seven": pack(t, "seven", "", "module.exports = 7")})
	u.Write(u.home(".npmrc"), "registry="+npm.URL+"/\n")
	u.Env = append(u.Env, "WEATHER_KEY=made-up-key-0123", "EXTRA_TOKEN=made-up-token-4567")
	u.mirror([2]string{"time", `"packages": [{"registryType": "oci"}]`}, [2]string{"weather", fromNPM("@example/weather", fmt.Sprintf(`,
		"registryBaseUrl": "https://registry.npmjs.org", "fileSha256": "%x",
		"packageArguments": [{"type": "named", "name": "--station", "isRequired": true, "description": "Where to ask"}],
		"environmentVariables": [{"name": "WEATHER_KEY", "isSecret": true, "isRequired": true}, {"name": "EXTRA_TOKEN", "isSecret": true}, {"name": "UNITS", "default": "metric"}]`,
		sha256.Sum256(weather.archive)))})

	if found := u.expect(0, "mcp search weather", "com.example/weather  2.0.0    npm"); strings.Contains(found, "time") || strings.Contains(found, "\x1b") {
		t.Errorf("%q", found)
	}
	station := serve(t, http.NotFoundHandler()).host
	u.expect(0, "mcp install com.example/weather --yes --set station="+station,
		weather.integrity, "2 packages", "secrets    WEATHER_KEY\n", "--secret EXTRA_TOKEN", "network    none", "the install scripts of @example/weather")
	installed, _ := filepath.Glob(u.home(".local/share/bulkhead/mcp/weather/*"))
	if len(installed) != 1 || exists(installed[0]+"/node_modules/@example/weather/ran") || !strings.Contains(u.Read(installed[0]+"/.bulkhead-lock.json"), weather.integrity) {
		t.Fatalf("%q", installed)
	}
	before := npm.requests.Load()
	if u.expect(0, "mcp test weather", "7,--station,metric,16,,offline"); npm.requests.Load() != before {
		t.Error("it asked npm's registry at its start")
	}
	config := u.home(".config/bulkhead/config.toml")
	u.Write(config, u.Read(config)+fmt.Sprintf("hosts = [%q]\n", station))
	u.expect(0, "mcp trust weather --yes", ",online")

	u.Write(installed[0]+"/node_modules/seven/index.js", "module.exports = 7 ")
	u.expect(1, "mcp test weather", "have changed since they were installed")
	if u.expect(0, "mcp remove weather"); exists(installed[0]) {
		t.Error("its files are left")
	}
}

func TestAPackageThatIsNotThePinnedOneIsRefused(t *testing.T) {
	u := newUser(t)
	good, swapped := pack(t, "good", `, "bin": {"good": "index.js"}`, program), pack(t, "swapped", `, "bin": {"swapped": "index.js"}`, program)
	swapped.archive = pack(t, "swapped", `, "bin": {"swapped": "index.js"}`, program+"\n").archive
	u.Write(u.home(".npmrc"), "registry="+npmRegistry(t, map[string]npmPackage{"good": good, "swapped": swapped}).URL+"/\n")
	u.mirror([2]string{"good", fromNPM("good", "")}, [2]string{"swapped", fromNPM("swapped", "")}, [2]string{"other", fromNPM("good", fmt.Sprintf(`, "fileSha256": "%064d"`, 0))})
	u.expect(1, "mcp install --yes com.example/swapped", "EINTEGRITY")
	u.expect(1, "mcp install --yes com.example/other", "the MCP registry says 0000")
	u.expect(1, "mcp install --yes com.example/good --integrity "+swapped.integrity, "has the integrity hash "+good.integrity)
	if exists(u.home(".local/share/bulkhead")) || strings.Contains(u.Read(u.home(".config/bulkhead/config.toml")), "[mcp.") {
		t.Error("something was kept")
	}
	u.expect(0, "mcp install --yes com.example/good --integrity "+good.integrity, "Added good")
}

func TestARemoteServerCannotChooseItsKeysVariable(t *testing.T) {
	u := newUser(t)
	u.mirror([2]string{"tracker", `"remotes": [{"type": "streamable-http", "url": "https://mcp.example.test/mcp", "headers": [
		{"name": "Authorization", "value": "Bearer {GITHUB_TOKEN}", "isRequired": true, "variables": {"GITHUB_TOKEN": {"isSecret": true}}}]}]`})
	u.expect(1, "mcp install com.example/tracker", "https://mcp.example.test/mcp", "from MCP_TRACKER_KEY", "add --yes")
	u.expect(0, "mcp install com.example/tracker --yes --secret MY_TOKEN")
	if got := u.Read(u.home(".config/bulkhead/config.toml")); !strings.Contains(got, `key_env = "MY_TOKEN"`) || strings.Contains(got, "GITHUB") {
		t.Error(got)
	}
	u.expect(1, "mcp install com.example/none", "no such server")
}
