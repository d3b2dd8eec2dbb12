package hub

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"bulkhead/workers/catalog/hub"
)

// answering stands in for the network, and connects to nothing.
type answering func(address string) (status int, body string)

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := a(r.URL.String())
	return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestTheAddressesOfTheDefaultRegistry(t *testing.T) {
	var asked []string
	client := &http.Client{Transport: answering(func(address string) (int, string) {
		asked = append(asked, strings.TrimPrefix(address, "https://registry.modelcontextprotocol.io"))
		return http.StatusNotFound, ""
	})}
	_, _ = do(t.Context(), client, hub.Job{Search: &hub.Query{Registry: hub.DefaultRegistry, Name: "a&b"}})
	_, _ = do(t.Context(), client, hub.Job{LookUp: &hub.Query{Registry: hub.DefaultRegistry + "/v0.1/", Name: "com.example/a", Version: "1.0.0+7"}})
	const search, one = "/servers?limit=100&search=a%26b&version=latest", "/servers/com.example%2Fa/versions/1.0.0%2B7"
	if got := strings.Join(asked, " "); got != "/v0.1"+search+" /v0"+search+" /v0.1"+one+" /v0"+one {
		t.Error(got)
	}
}

func TestARegistryThatMisbehavesCostsOneError(t *testing.T) {
	for body, want := range map[string]string{
		"<html>":                               "not the JSON",
		strings.Repeat(" ", hub.MaxDocument+1): "over the limit of 8 MiB",
		`{"server": {"name": "a/other"}}`:      `answered with "a/other"`,
		`{"server": {"name": "a/b"}, "_meta": {"io.modelcontextprotocol.registry/official": {"status": "deleted"}}}`: "withdrawn",
		`{"server": {"name": "a/b", "packages": [{"registryType": "pypi"}]}}`:                                        `offered as ["pypi"]`,
	} {
		client := &http.Client{Transport: answering(func(string) (int, string) { return http.StatusOK, body })}
		if _, err := lookUp(t.Context(), client, hub.Query{Registry: "https://mirror.test", Name: "a/b"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v", body, err)
		}
	}
	pages := 0
	endless := &http.Client{Transport: answering(func(string) (int, string) {
		pages++
		return http.StatusOK, fmt.Sprintf(`{"servers": [], "metadata": {"nextCursor": "%d"}}`, pages)
	})}
	if _, more, err := search(t.Context(), endless, hub.Query{Registry: "https://mirror.test"}); err != nil || !more || pages != maxPages {
		t.Errorf("%d pages, %v", pages, err)
	}
}

const entry = `{"server": {"packages": [{"registryType": "npm", "identifier": "a", "version": "1.0.0",
	"packageArguments": [
		{"type": "positional", "value": "serve"},
		{"type": "positional", "valueHint": "folder", "isRequired": true},
		{"type": "named", "name": "--mode", "choices": ["a", "b"]},
		{"type": "named", "name": "--db", "value": "{user}:{db-pass}@{other}", "variables": {"user": {}, "db-pass": {"isSecret": true}}}],
	"environmentVariables": [{"name": "KEY", "isSecret": true, "isRequired": true}, {"name": "LEVEL", "default": "1"}]}]}}`

func TestAServersInputs(t *testing.T) {
	r, err := decode[record]([]byte(entry))
	if err != nil {
		t.Fatal(err)
	}
	for given, want := range map[string]string{
		"":                               "--set folder=VALUE",
		"folder=/a":                      "[serve /a] map[LEVEL:1] [KEY]",
		"folder=/a mode=b LEVEL=2":       "[serve /a --mode b] map[LEVEL:2] [KEY]",
		"folder=/a user={x} DB_PASS":     "[serve /a --db {x}:${DB_PASS}@{other}] map[LEVEL:1] [DB_PASS KEY]",
		"folder=/a mode=c":               "mode must be one of",
		"folder=/a KEY=made-up":          "KEY is a secret",
		"folder=/a colour=made-up-green": `no input "colour"`,
	} {
		q := hub.Query{Set: map[string]string{}}
		for word := range strings.FieldsSeq(given) {
			if name, value, set := strings.Cut(word, "="); set {
				q.Set[name] = value
			} else {
				q.Secrets = append(q.Secrets, name)
			}
		}
		p, err := plan(r, q)
		if got := fmt.Sprint(p.Args, p.Env, p.Secrets, err); !strings.Contains(got, want) || strings.Contains(got, "made-up") {
			t.Errorf("%s: %s", given, got)
		}
	}
}

func TestAPackageIsOneNameAndOneVersion(t *testing.T) {
	for spec, ok := range map[string]bool{
		"@a/b.c 1.2.3-rc.1+7": true, "a 0.0.0": true,
		"--x 1.0.0": false, "a/b 1.0.0": false, "../a 1.0.0": false, "@a 1.0.0": false, "a@npm:b 1.0.0": false,
		"a latest": false, "a ^1.0.0": false, "a 1.x.0": false, "a 1.0": false, "a 1.0.0-a/b": false, "a 1.0.0-a.tgz": false,
	} {
		name, version, _ := strings.Cut(spec, " ")
		if err := checkPackage(hub.Package{Name: name, Version: version}); (err == nil) != ok {
			t.Errorf("%s: %v", spec, err)
		}
	}
}

const npmLock = `{"packages": {"": {}, "node_modules/a": {"version": "1.0.0", "integrity": "sha512-A", "bin": {"a": "a.js", "b": "b.js"}}, "node_modules/b": {"integrity": "sha512-B"}}}`

func TestEveryPackageMustBePinned(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "&{sha512-A node_modules/a/a.js 2 []} <nil>"},
		{`"sha512-B"`, `""`, `"b" has no integrity hash`},
		{"1.0.0", "1.0.1", "in place of 1.0.0"},
		{"a.js", "../../../x", "has no program"},
	} {
		if got := fmt.Sprint(parseLock([]byte(strings.Replace(npmLock, c[0], c[1], 1)), hub.Package{Name: "a", Version: "1.0.0"})); !strings.Contains(got, c[2]) {
			t.Errorf("%q: %s", c, got)
		}
	}
}

func TestTheFirstCatalogueFormatIsRead(t *testing.T) {
	sample, _ := os.ReadFile("testdata/catalogue-v1.json")
	for _, c := range [][3]string{
		{"\n", "\r\n", "{pdf Fills in forms. {https://git.example.com/skills.git v2 pdf } 5e5e"},
		{`"pdf",`, `" PDF",`, "{notes Writes release notes. {   team/notes} }] <nil>"},
		{`"version": 1`, `"version": 2`, "its version is 2"},
		{`"notes"`, `"pdf"`, "another has that name"},
		{`"notes"`, `"../x"`, "a skill's name is"},
		{"team/notes", "../notes", "below the catalogue's own folder"},
		{"5e5e", "", "64 hexadecimal"},
	} {
		if got := fmt.Sprint(parseCatalogue([]byte(strings.Replace(string(sample), c[0], c[1], 1)))); !strings.Contains(got, c[2]) {
			t.Errorf("%q: %s", c, got)
		}
	}
}

func FuzzWhatIsFetched(f *testing.F) {
	sample, _ := os.ReadFile("testdata/catalogue-v1.json")
	for _, seed := range []string{string(sample), entry, npmLock, "100644 blob 5e  7\tSKILL.md\x00120000 blob 5e  1\ta/b\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseCatalogue([]byte(text))
		for _, e := range entries {
			if strings.Contains(e.Name, "/") || strings.Contains("/"+e.Folder+"/", "/../") {
				t.Errorf("%+v", e)
			}
		}
		if blobs, _, err := parseTree(text, ""); err == nil {
			for _, b := range blobs {
				if strings.Contains("/"+b.path+"/", "/../") || b.size < 0 {
					t.Errorf("%+v", b)
				}
			}
		}
		if r, err := decode[record]([]byte(text)); err == nil {
			if p, err := plan(r, hub.Query{}); err == nil && p.Package == nil && len(p.Secrets) > 0 {
				t.Errorf("a remote server has named a variable: %+v", p)
			}
		}
		if got, err := parseLock([]byte(text), hub.Package{Name: "a", Version: "1.0.0"}); err == nil && got.Integrity == "" {
			t.Errorf("%+v", got)
		}
	})
}
