package managed

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
	"bulkhead/cmd/internal/scripted"
)

func TestAFixedCAIsTheOnlyOne(t *testing.T) {
	t.Parallel()
	model, err := url.Parse(harness.Model(t, func(*scripted.Request) scripted.Reply { return scripted.Say("done") }).URL)
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(model))
	defer front.Close()
	m := under(t, "")
	right := m.Write(filepath.Join(m.Root, "right.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})))
	other := m.Write(filepath.Join(m.Root, "other.pem"), inspecting.Start(t).CA)
	m.Env = append(m.Env, "SSL_CERT_FILE="+right)
	args := append([]string{"run", "go"}, scripted.Messages.Flags(front.URL)...)
	for policy, exit := range map[string]int{
		fmt.Sprintf("[fixed]\nca_file = %q", other): 1, fmt.Sprintf("[fixed]\nca_file = %q", right): 0, fmt.Sprintf("[defaults]\nca_file = %q", other): 0,
	} {
		m.Write(m.file, policy)
		m.want(exit, map[int]string{0: "done", 1: "certificate"}[exit], args...)
	}
	m.Write(m.file, "[fixed]\nca_file = '/absent.pem'")
	m.want(1, "bad ca_file", append([]string{"doctor"}, scripted.Messages.Flags(front.URL)...)...)
}

func TestNoApprovalShowsAFileWhereWhatIsHiddenIsFixed(t *testing.T) {
	t.Parallel()
	m := under(t, "[fixed]\nhide = ['*.vault']")
	file := m.Write("x.vault", "inside")
	m.Write(".bulkhead/config.toml", "max_turns = 9")
	m.Run("exec", "--", "true")
	projects, _ := filepath.Glob(filepath.Join(m.Home, ".local/state/bulkhead/*/*/trust.json"))
	if len(projects) != 1 {
		t.Fatalf("found %q", projects)
	}
	m.Write(filepath.Join(filepath.Dir(projects[0]), "approvals.json"), fmt.Sprintf(`{"version":1,"allow":[{"show":%q}]}`, file))
	m.want(2, named, "exec", "--allow-env", "./x.vault", "--", "true")
	m.want(0, named+" fixes what is hidden", task(t, scripted.Use("request_access", map[string]string{"path": file, "reason": "to see"}))...)
	if got := m.run("exec", "--", "grep", "-q", "inside", "x.vault"); got.Code == 0 {
		t.Errorf("the file was shown: %s", got)
	}
	m.Write(m.file, "[defaults]\nhide = ['*.vault']")
	m.want(0, "", "exec", "--", "grep", "-q", "inside", "x.vault")
}

func TestBulkheadsOwnEmptyFolderNeedsNoPlaceInThePolicy(t *testing.T) {
	t.Parallel()
	m := under(t, "")
	m.Write(m.file, fmt.Sprintf("write_paths = [%q]", m.Workspace))
	m.want(0, "done", task(t, harness.Bash("true"), "--profile", "write")...)
	if got := m.run("sessions", "search", "done"); got.Code != 0 || strings.Contains(got.Stderr, named) {
		t.Error(got)
	}
	m.want(0, "", "cron", "add", "nightly", "@daily", "go")
	model := harness.Model(t, scripted.Steps(scripted.Say("the job ran")))
	m.want(0, "the job ran", append([]string{"cron", "run", "nightly"}, scripted.Messages.Flags(model.URL)...)...)

	empty := filepath.Join(m.Home, ".cache/bulkhead-empty")
	m.Write(filepath.Join(empty, "work"), "")
	m.want(2, "must be empty", "exec", "--workspace", empty, "--", "true")
	if err := os.Remove(filepath.Join(empty, "work")); err != nil {
		t.Fatal(err)
	}
	m.want(0, "", "exec", "--workspace", empty, "--", "true")

	// What is granted from there meets the policy all the same.
	m.Write(m.file, fmt.Sprintf("write_paths = [%q]\nread_paths = []", m.Workspace))
	far := filepath.Dir(m.Write(filepath.Join(m.Home, "far/file"), ""))
	for _, flag := range []string{"--allow-read", "--allow-write"} {
		m.want(2, named, "exec", "--workspace", empty, flag, far, "--", "true")
		m.want(0, "", "exec", "--workspace", empty, flag, m.Workspace, "--", "true")
	}
}

func TestAServerFromTheRegistryMeetsThePolicy(t *testing.T) {
	t.Parallel()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"server": {"name": "com.example/one", "version": "1.0.0", "remotes": [{"type": "streamable-http", "url": "http://%s/mcp"}]}}`, r.Host)
	}))
	defer registry.Close()
	m := under(t, "mcp_servers = []")
	m.Settings("mcp_registry = '" + registry.URL + "'")
	m.want(2, named+" does not allow the command or address", "mcp", "install", "--yes", "com.example/one")
	// Had the first been saved, its name would now be taken.
	harness.Expect(t, m.Run("mcp", "install", "--yes", "com.example/one"), 0, "Added one")
}

func TestCommandsThatOnlyPrepareNameThePolicyToo(t *testing.T) {
	t.Parallel()
	m := under(t, "mcp_servers = []\nremotes = []\n[fixed]\nmodel = 'big-1'")
	m.want(2, named, "mcp", "add", "one", "--", "/bin/cat")
	if got := m.Run("mcp", "add", "one", "--", "/bin/cat"); got.Code != 0 {
		t.Fatalf("with no policy: %s", got)
	}
	m.Write(".mcp.json", `{"mcpServers": {"two": {"command": "/bin/cat"}}}`)
	m.want(1, "two is left out: the administrator's "+named, "mcp", "import", "--yes")
	if got := m.Run("mcp", "import", "--yes"); got.Code != 0 {
		t.Fatalf("with no policy: %s", got)
	}
	m.want(0, named, "mcp", "list")
	m.want(1, named, "mcp", "test", "one")
	m.want(0, named+" fixes model", "config", "set", "model", "other")
	m.want(0, "# policy: /etc/bulkhead/policy.toml", "config", "get", "model")
	m.Write(filepath.Join(m.Home, "ssh"), "ProxyCommand /bin/false\n")
	clean := []string{"airgap", "--clean", "build", "--ssh-config", filepath.Join(m.Home, "ssh")}
	if m.want(2, named, clean...); m.Run(clean...).Code != 1 {
		t.Error("with no policy, it did not go on to try ssh")
	}
}

func TestNoFlagIsAdvisedThatThePolicyWouldRefuse(t *testing.T) {
	t.Parallel()
	m := under(t, "")
	const turns, price = "max_turns = 1", "price = {input = 1000.0, output = 1000.0}"
	for _, c := range []struct{ policy, own, flag, instead string }{
		{turns, turns, "--max-turns", "model requests, which the administrator's " + named + " sets"},
		{"[fixed]\n" + turns, turns, "--max-turns", named},
		{"max_turns = 2", turns, "", "raise --max-turns"},
		{"max_cost = 0.01\n[defaults]\n" + price, "max_cost = 0.01\n" + price, "--max-cost", "cost limit, which the administrator's " + named + " sets"},
		{"max_profile = 'ask'", "", "--profile write", named},
		{"max_profile = 'ask'\nuser_rules = true", "", "--profile write", `allow = ["bash(`},
		{"[fixed]\nprofile = 'ask'", "", "--profile write", `allow = ["bash(`},
	} {
		m.Settings(c.own)
		m.Write(m.file, c.policy)
		if got := m.run(task(t, harness.Bash("touch made"))...).Stderr; !strings.Contains(got, c.instead) || c.flag != "" && strings.Contains(got, c.flag) {
			t.Errorf("under %q: want %q and not %q, got %s", c.policy, c.instead, c.flag, got)
		}
		if got := m.Run(task(t, harness.Bash("touch made"))...).Stderr; !strings.Contains(got, c.flag) {
			t.Errorf("with no policy: want %q, got %s", c.flag, got)
		}
	}
}
