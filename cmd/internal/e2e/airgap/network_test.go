//go:build linux

package airgap

import (
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/registry"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/sdk/wire"
)

func serve(t *testing.T, listener net.Listener, handler http.Handler) (url string) {
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

// onLoopback serves on the laptop, at an address that is not the sandbox's own localhost.
func (l *laptop) onLoopback(handler http.Handler) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	harness.Must(l.t, err)
	return serve(l.t, listener, handler)
}

func (l *laptop) here(script string) string {
	l.t.Helper()
	return wantExit(l.t, l.Launch(l.Program("/bin/sh", "-ec", script)).Wait(), 0).Stdout
}

// fetchEach has each client fetch from $URL, and prints a line on how that went.
const fetchEach = `cd "$(mktemp -d)"
try() { if bash -ec "$2" >&2; then echo "$1 fetched"; else echo "$1 failed"; fi; }
printf 'module app\n\ngo 1.21\n\nrequire example.test/seven v1.0.0\n' >go.mod
echo '{"dependencies":{"@company/seven":"1.0.0"}}' >package.json
echo '{"lockfileVersion":3,"packages":{"":'"$(cat package.json)"',
	"node_modules/@company/seven":{"version":"1.0.0","resolved":"'$URL'/npm/seven-1.0.0.tgz"}}}' >package-lock.json
try go 'GOPROXY=$URL/go GOSUMDB=off go mod download; grep 7 "$(go env GOMODCACHE)/example.test/seven@v1.0.0/seven.go"'
try npm 'npm ci --no-audit --no-update-notifier --fetch-retries 0; grep 7 node_modules/@company/seven/index.js'
try pip 'pip install --disable-pip-version-check --retries 0 --trusted-host 127.0.0.2 --target deps --index-url $URL/pypi seven; grep 7 deps/seven.py'
try git 'git clone -q $URL/shop.git; grep hello shop/README'
try curl 'curl -fsS $URL/hello | grep hello'
try socks 'curl -fsS --noproxy "" --proxy "socks5h://${HTTP_PROXY#*://}" $URL/hello | grep hello'`

func TestClientsOnTheHostReachWhatTheLaptopsRulesAllow(t *testing.T) {
	for name, place := range map[string]func(*laptop, http.Handler) string{"an address": (*laptop).onLoopback, "a name with TLS": (*laptop).behindCompany} {
		t.Run(name, func(t *testing.T) {
			l := newLaptop(t, sshtest.Options{})
			l.needOnHost("go", "npm", "pip", "curl")
			l.here("git init -q shop.git; cd shop.git; echo hello >README; git add .; git commit -qm one")
			var url string
			var requests atomic.Int64
			routes := http.NewServeMux()
			routes.Handle("/", registry.Handler(t, func() string { return url }))
			routes.Handle("/shop.git/", &cgi.Handler{Path: harness.Need(t, "git"), Args: []string{"http-backend"},
				Env: []string{"GIT_PROJECT_ROOT=" + l.Workspace, "GIT_HTTP_EXPORT_ALL=1"}})
			url = place(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				requests.Add(1)
				routes.ServeHTTP(w, r)
			}))
			_, host, _ := strings.Cut(url, "://")
			script := "export URL=" + url + "\n" + fetchEach
			const each = "go %[1]s\nnpm %[1]s\npip %[1]s\ngit %[1]s\ncurl %[1]s\nsocks %[1]s\n"

			wantExit(t, l.shell(script), 0, fmt.Sprintf(each, "failed"), "refused a connection to "+host, "--allow-host "+host)
			if n := requests.Load(); n > 0 {
				t.Errorf("%d requests came with no rule", n)
			}
			wantExit(t, l.shell(script, "--allow-host", host), 0, fmt.Sprintf(each, "fetched"))
		})
	}
}

func TestTheHostCannotUseTheModelUnlessItIsLent(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.needOnHost("curl")
	ask := func(url string) string {
		return `curl -sS --noproxy '' -H 'anthropic-version: 2023-06-01' --json '{"model":"scripted","max_tokens":9,"stream":true,` +
			`"messages":[{"role":"user","content":"from the host"}]}' ` + url
	}
	var model *scripted.Server
	model = harness.Model(t, func(r *scripted.Request) scripted.Reply {
		switch {
		case strings.Contains(r.Prompts[0], "from the host"):
			return scripted.Say("Answered")
		case len(r.Calls) == 0:
			return scripted.Do(harness.Bash(ask("http://"+wire.GatewayHost+"/anthropic")), harness.Bash(ask(model.URL+"/v1/messages")))
		}
		return scripted.Say("Done.")
	})
	l.task(model, "go").Wait()
	wantResults(t, model, "refused", "refused a connection")
	if n := len(model.Requests()); n != 2 {
		t.Errorf("the model had %d requests, of which the agent made 2", n)
	}
	lent := append(scripted.Messages.Flags(model.URL), "--credential", "anthropic")
	wantNone(t, wantExit(t, l.shell("env; "+ask("$ANTHROPIC_BASE_URL/v1/messages"), lent...), 0, "message_stop").Stdout, harness.Key, "[redacted]")
}

func TestARuleForTheRemotesSideReachesAServerThere(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.needOnHost("curl")
	says := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, text) }
	}
	// The same address has a server on each machine.
	url := l.onLoopback(says("the laptop's server"))
	address := strings.TrimPrefix(url, "http://")
	serve(t, l.host.Listen(t, address), says("the host's server"))
	fetch := "curl -fsS --noproxy '' " + url
	wantExit(t, l.shell(fetch), 22, "refused a connection to "+address)
	wantExit(t, l.shell(fetch, "--allow-host", address), 0, "the laptop's server")
	wantExit(t, l.shell(fetch, "--allow-from-remote", address), 0, "the host's server")

	l.host.RunAs(t, sshtest.Root, "echo 127.0.0.2 mirror.test >>/etc/hosts")
	mirror := strings.Replace(address, "127.0.0.2", "mirror.test", 1)
	wantExit(t, l.shell("curl -fsS http://"+mirror, "--allow-from-remote", mirror), 0, "the host's server")
}

func TestTheSSHAgentIsAbsentUnlessGranted(t *testing.T) {
	// Both ends would forward it to a plain ssh.
	l := newLaptop(t, sshtest.Options{Forwarding: true, Client: []string{"ForwardAgent yes", "IdentityAgent SSH_AUTH_SOCK"}})
	socket := l.Root + "/agent"
	l.Launch(l.Program(harness.Need(t, "ssh-agent"), "-D", "-a", socket))
	harness.Eventually(t, "the agent", func() bool { _, err := os.Stat(socket); return err == nil })
	l.Env = append(l.Env, "SSH_AUTH_SOCK="+socket)
	l.here("ssh-keygen -qt ed25519 -N '' -C ada-at-laptop -f ~/id; ssh-add -q ~/id")
	harness.Has(t, l.here("ssh -F "+l.host.Config+" "+l.host.Alias+" 'ssh-add -l; env'"), "ada-at-laptop", "SSH_AUTH_SOCK=/")
	l.awaitIdleHost()

	running := l.remote("exec", "--", "bash", "-c", pause+"; ssh-add -l")
	l.await("waiting")
	for _, p := range l.host.Processes() {
		environment, _ := os.ReadFile(l.host.Path(fmt.Sprintf("/proc/%d/environ", p.PID))) // it may have ended
		wantNone(t, string(environment), "SSH_AUTH_SOCK=/")
	}
	l.put("go", "")
	wantNone(t, wantExit(t, running.Wait(), 2).String(), "ada-at-laptop")
	wantExit(t, l.shell("ssh-add -l", "--allow-ssh-agent"), 0, "ada-at-laptop", "your ssh-agent is lent")
}
