//go:build linux

package network

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

const token = "made-up-token-5be07c31"

func TestGitPushWithNoTokenInside(t *testing.T) {
	for _, backend := range []string{"auto", "landlock"} {
		t.Run(backend, func(t *testing.T) { testGitPush(t, backend) })
	}
}

func testGitPush(t *testing.T, sandbox string) {
	u := newUser(t)
	u.NeedSandbox(sandbox)
	u.Env = append(u.Env, "BULKHEAD_SANDBOX="+sandbox)
	git := harness.Need(t, "git")
	company := behindCompany(t, u, "[credentials.forge]\nurl = 'https://git.corp.test/shop.git'\nenv = 'FORGE_TOKEN'\nuser = 'me'")
	u.Env = append(u.Env, "FORGE_TOKEN="+token)
	forge := harness.New(t)
	forge.Sh("git init -q --bare shop.git; git init -q --bare other.git")
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + forge.Workspace, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"}}
	company.Handle("git.corp.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.TransferEncoding = nil // cgi refuses chunks, and git reads to the end
		backend.ServeHTTP(w, r)
	}))
	// A pack of this size is sent in chunks.
	head := u.Sh("git init -q; head -c 3000000 /dev/urandom >big; git add big; git -c user.name=a -c user.email=a@a.test commit -qm one; git rev-parse HEAD")
	push := func(repository string) string {
		return "git push https://git.corp.test/" + repository + " HEAD:refs/heads/topic"
	}

	if r := shell(u, push("shop.git"), "--allow-host", "git.corp.test"); r.Code == 0 {
		t.Errorf("with no grant: %s", r)
	}
	if r := shell(u, push("other.git"), "--credential", "forge", "--allow-host", "git.corp.test"); r.Code == 0 {
		t.Errorf("to another path: %s", r)
	}
	harness.Has(t, shell(u, push("other.git"), "--credential", "forge").Stderr, "--allow-host git.corp.test:443")
	// The token is looked for in capitals, which redaction would not hide, and also as its header spells it.
	r := shell(u, push("shop.git")+" && env | tr a-z A-Z", "--credential", "forge")
	for _, form := range []string{token, base64.StdEncoding.EncodeToString([]byte("me:" + token))} {
		if strings.Contains(r.Stdout, strings.ToUpper(form)) {
			t.Errorf("the token is in the sandbox: %s", r)
		}
	}
	if r.Code != 0 || forge.Sh("git -C shop.git rev-parse topic") != head {
		t.Error(r)
	}
}

func TestNpmCiFromAPrivateRegistry(t *testing.T) {
	u := newUser(t)
	harness.Need(t, "npm")
	company := behindCompany(t, u, "[credentials.npm]\nurl = 'https://npm.corp.test/'\nenv = 'NPM_TOKEN'")
	u.Env = append(u.Env, "NPM_TOKEN="+token)
	u.Write(filepath.Join(u.Root, "package/package.json"), `{"name": "@corp/greet", "version": "1.0.0"}`)
	u.Write(filepath.Join(u.Root, "package/index.js"), `console.log("installed")`)
	tarball := u.Sh("tar -C .. -cz package")
	sum := sha512.Sum512([]byte(tarball))
	company.Handle("npm.corp.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, tarball)
	}))
	const wants = `"dependencies": {"@corp/greet": "1.0.0"}`
	lock := fmt.Sprintf(`{"lockfileVersion": 3, "packages": {"": {%s}, "node_modules/@corp/greet": {"version": "1.0.0",
"resolved": "https://npm.corp.test/@corp/greet/-/greet-1.0.0.tgz", "integrity": "sha512-%s"}}}`, wants, base64.StdEncoding.EncodeToString(sum[:]))
	u.Write("package.json", "{"+wants+"}")
	u.Write("package-lock.json", lock)
	u.Write(".npmrc", "@corp:registry=https://npm.corp.test/\n//npm.corp.test/:_authToken=${NPM_TOKEN}\naudit=false\nupdate-notifier=false\nfetch-retries=0\n")

	const script = `npm ci && node -e 'require("@corp/greet")'`
	harness.Has(t, shell(u, script, "--allow-host", "npm.corp.test").Stderr, "E401")
	if r := shell(u, script, "--credential", "npm"); !strings.Contains(r.Stdout, "installed") || u.Read("package-lock.json") != lock {
		t.Error(r)
	}
}

func TestAnotherAgentUsesAProvidersKey(t *testing.T) {
	u := newUser(t)
	company := behindCompany(t, u, "")
	u.Env = append(u.Env, "ANTHROPIC_BASE_URL=https://llm.corp.test")
	company.Handle("llm.corp.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, r.URL.Path, r.Header.Get("X-Api-Key") == harness.Key)
	}))
	r := shell(u, `curl -fsS -d {} -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages; echo $ANTHROPIC_API_KEY`, "--credential", "anthropic")
	if all := connections(t, u); r.Stdout != "/v1/messages true\nbulkhead-adds-the-real-key\n" || len(all) != 2 || all[1].Credential != "anthropic" || all[1].Sent != 2 {
		t.Errorf("%s\nthe ledger has %v", r, all)
	}
	if r := shell(u, "true", "--credential", "antropic"); r.Code == 0 || !strings.Contains(r.Stderr, "no credential named") {
		t.Error(r)
	}
}

func TestCredentialForAPlainLocalOrigin(t *testing.T) {
	u := newUser(t)
	host := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, r.Header.Get("X-Token") == token) }))
	u.Settings("[credentials.local]\nurl = 'http://" + host + "'\nenv = 'TOKEN'\nheader = 'X-Token'")
	u.Env = append(u.Env, "TOKEN="+token)
	if r := shell(u, everyWay("http://"+host), "--credential", "local"); r.Stdout != "true\ntrue\ntrue\n" {
		t.Error(r)
	}
}
