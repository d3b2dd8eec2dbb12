//go:build linux

package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/typescript"
)

func TestTheTypeScriptClientUsesTheTools(t *testing.T) {
	u := keyless(t)
	u.Write("trees.txt", "oak\n")
	r := u.Launch(u.Program("node", filepath.Join(typescript.Build(t), "agent.js"), filepath.Join(harness.Bin(t), "bulkhead"), "mcp", "serve", "--profile", "write")).Wait()
	if r.Code != 0 || r.Stdout != "passed\n" || r.Stderr != "" {
		t.Fatal(r)
	}
}

func TestAnotherAgentCanCallAndNeverApprove(t *testing.T) {
	u := keyless(t)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from the web") }))
	defer web.Close()
	host, secret := web.Listener.Addr().String(), u.Write(u.Home+"/secret.txt", "planted")

	asking := connect(t, u)
	harness.Has(t, asking.call("bash", "command", "touch made"), "error: refused", "--profile write", `allow = ["bash(touch`)
	harness.Has(t, asking.call("write", "path", "made", "content", ""), "error: refused", "--profile write")
	harness.Has(t, asking.call("read", "path", secret), "error: ", "--allow-read "+u.Home)
	harness.Has(t, asking.call("request_access", "path", secret), "failure: ", "unknown tool")
	writing := connect(t, u, "--profile", "write")
	harness.Has(t, writing.call("web_fetch", "url", web.URL), "error: ", "--allow-host "+host)
	if got := writing.call("bash", "command", "cat "+secret); strings.Contains(got, "planted") || u.Exists("made") {
		t.Errorf("a refused call ran: %s", got)
	}

	granted := connect(t, u, "--profile", "write", "--allow-read", secret, "--allow-host", host)
	harness.Has(t, granted.call("bash", "command", "touch made; cat "+secret), "ok: ", "planted")
	harness.Has(t, granted.call("read", "path", secret), "ok: ", "planted")
	harness.Has(t, granted.call("web_fetch", "url", web.URL), "ok: ", "from the web")
}

func TestRulesHooksAndTheListOfToolsHold(t *testing.T) {
	u := keyless(t)
	u.Settings("allow = ['bash(echo *)']\ndeny = ['read(private.txt)']\n" +
		"[hooks.guard]\nevent = 'before_tool'\ntools = ['bash']\ncommand = 'if grep -q forbidden; then echo not that >&2; exit 2; fi'\n")
	u.Write("private.txt", "private")
	u.Write("public.txt", "public")
	a := connect(t, u, "--tools", "bash,read")
	harness.Has(t, a.call("bash", "command", "echo fine"), "ok: fine")
	harness.Has(t, a.call("bash", "command", "echo forbidden"), "error: ", "the hook guard objects")
	harness.Has(t, a.call("read", "path", "private.txt"), "error: refused")
	harness.Has(t, a.call("read", "path", "public.txt"), "ok: ", "public")
	harness.Has(t, a.call("grep", "pattern", "p"), "unknown tool")
}

func TestItsCallsAreListedVerifiedAndUndone(t *testing.T) {
	u := keyless(t)
	u.Write("trees.txt", "oak\n")
	a := connect(t, u, "--profile", "write")
	harness.Has(t, a.call("edit", "path", "trees.txt", "old_string", "oak", "new_string", "ash"), "error: ", "has not been read")
	a.call("read", "path", "trees.txt")
	harness.Has(t, a.call("edit", "path", "trees.txt", "old_string", "oak", "new_string", "ash"), "ok: ")
	harness.Has(t, a.call("bash", "command", "rm trees.txt; echo x >.envrc"), "ok: ", "Tell the user to review .envrc")

	id := filepath.Base(filepath.Dir(u.Ledgers()[0]))
	harness.Has(t, u.Run("undo", "--list").Stdout, "edit trees.txt", "bash rm trees.txt")
	for _, content := range []string{"ash\n", "oak\n"} { // while the agent is still there
		if r := u.Run("undo"); r.Code != 0 || u.Read("trees.txt") != content || u.Exists(".envrc") {
			t.Fatal(r)
		}
	}
	if err := a.Close(); err != nil {
		t.Errorf("it did not end well: %v", err)
	}
	harness.Has(t, u.Run("sessions", "list").Stdout, id, "mcp serve")
	harness.Has(t, u.Run("sessions", "show", id).Stdout, "rm trees.txt")
	harness.Has(t, u.Run("audit", "verify", id).String(), "exit status 0")
}

func TestAWeakSandboxIsToldToTheAgent(t *testing.T) {
	a := connect(t, keyless(t), "--sandbox", "off")
	harness.Has(t, a.InitializeResult().Instructions, "the sandbox is off")
	harness.Has(t, a.call("list_dir"), "ok: ", "the sandbox is off")
}

func TestAnotherAgentWorksOverTheAirgap(t *testing.T) {
	u := keyless(t)
	host := sshtest.Start(t, sshtest.Options{})
	host.Write(t, "/srv/app/trees.txt", "oak\n")
	remote := []string{"--remote", host.Alias + ":/srv/app", "--ssh-config", host.Config}
	a := connect(t, u, append(remote, "--profile", "write")...)
	harness.Has(t, a.InitializeResult().Instructions, "/srv/app on "+host.Alias)
	harness.Has(t, a.call("bash", "command", "cat trees.txt; echo ash >trees.txt"), "ok: oak")
	harness.Has(t, host.Read(t, "/srv/app/trees.txt"), "ash")
	_ = a.Close()
	harness.Has(t, u.Run(append(remote, "undo")...).String(), "exit status 0")
	harness.Has(t, host.Read(t, "/srv/app/trees.txt"), "oak")
}
