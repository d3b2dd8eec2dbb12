package trial

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t *testing.T, policy, cases string) error {
	t.Helper()
	files := []string{filepath.Join(t.TempDir(), "policy.toml"), filepath.Join(t.TempDir(), "cases.toml")}
	if err := errors.Join(os.WriteFile(files[0], []byte(policy), 0o600), os.WriteFile(files[1], []byte(cases), 0o600)); err != nil {
		t.Fatal(err)
	}
	return Run(io.Discard, files[0], files[1])
}

// Each case is denied by its key, and allowed by the wider one.
func TestACaseMeetsEachCap(t *testing.T) {
	for _, c := range [][3]string{
		{`tool = "read", path = "/home/me/.ssh/id"`, `read_paths = []`, `read_paths = ["/home/*"]`},
		{`tool = "edit", path = "/etc/passwd"`, `write_paths = ["/home"]`, `write_paths = ["/etc"]`},
		{`tool = "edit", path = "vendor/a"`, `deny = ["edit(/**/vendor/**)"]`, `deny = ["edit(/**/other/**)"]`},
		{`tool = "mcp__forge__push"`, `mcp_servers = []`, `plugins = []`},
		{`tool = "plugin__words__count"`, `plugins = []`, `mcp_servers = []`},
		{`server = "https://MCP.corp.example/a"`, `mcp_servers = ["https://other.example/*"]`, `mcp_servers = ["https://mcp.Corp.example/*"]`},
		{`server = "https://mcp.corp.example/a"`, `hosts = []`, `hosts = ["*.corp.example"]`},
		{`plugin = "/opt/words -v"`, `plugins = ["/opt/words"]`, `plugins = ["/opt/words *"]`},
		{`remote = "me@build-1"`, `remotes = ["test-*"]`, `remotes = ["build-*"]`},
		{`sandbox = "Reduced"`, `min_sandbox = "full"`, `hosts = []`},
		{`feature = "Hub"`, `disable = ["hub"]`, `disable = ["chat"]`},
	} {
		for policy, expect := range map[string]string{c[1]: "deny", c[2]: "allow"} {
			if err := check(t, policy, "case = [{"+c[0]+", expect = '"+expect+"'}]"); err != nil {
				t.Errorf("%s under %s: %v", c[0], policy, err)
			}
		}
	}
}

func TestAPolicyAtOddsWithItselfIsNotSound(t *testing.T) {
	const cases = "case = [{feature = 'hub', expect = 'allow'}]"
	for _, c := range [][3]string{
		{`providers = ["anthropic"]`, "[fixed]\nprovider = 'openai'", "the provider openai"},
		{`models = ["claude-*"]`, "[defaults]\nprovider = 'openai'\nmodel = 'big-1'", "the model big-1"},
		{`max_cost = 1`, "[defaults]\nprovider = 'openai'\nmodel = 'big-1'", "the price of big-1"},
		{`min_sandbox = "full"`, "[fixed]\nsandbox = 'off'", "full strength"},
		{`min_sandbox = "full"`, "[fixed]\nsandbox = 'landlock'", "full strength"},
		{`write_paths = ["/home/*/src"]`, "[defaults]\nallow_write = ['/home/me/p']", "changes to /home/me/p"},
		{`read_paths = ["/srv"]`, "[defaults]\nallow_read = ['/home/me/p']", "reading /home/me/p"},
		{`read_paths = ["/srv"]`, "[defaults]\ndocuments = ['/home/me/p']", "reading /home/me/p"},
		{`hosts = []`, "[defaults]\nallow_host = ['a.example']", "connections to a.example"},
		{`max_profile = "ask"`, "[defaults]\nprofile = 'write'", "at most profile"},
		{`mcp_servers = []`, "[defaults.mcp.a]\ncommand = ['/bin/a']", "mcp__a"},
	} {
		if err := check(t, c[0]+"\n"+c[1], cases); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s with %s: got %v", c[0], c[1], err)
		}
		if err := errors.Join(check(t, c[0], cases), check(t, c[1], cases)); err != nil {
			t.Errorf("%s apart from %s: %v", c[0], c[1], err)
		}
	}
}

func TestAMistakenCaseGetsNoVerdict(t *testing.T) {
	for _, c := range [][3]string{
		{`write = "~/src"`, `write = "/home/me/src"`, "absolute"},
		{`read = "home/me"`, `read = "/home/me"`, "absolute"},
		{`tool = "edit", path = "../../etc/passwd"`, `tool = "edit", path = "a/../b"`, "absolute"},
		{`tool = "edit", path = "~/.bashrc"`, `tool = "edit", path = "~draft"`, "absolute"},
		{`tool = "bash", path = "git push"`, `tool = "bash", command = "git push"`, "takes no path"},
		{`tool = "read", command = "cat a"`, `tool = "Read", path = "a"`, "takes no command"},
		{`tool = "edit", url = "https://a.example"`, `tool = "web_fetch", url = "https://a.example"`, "takes no url"},
		{`host = "a.example", path = "a"`, `host = "a.example"`, "goes with a tool"},
		{`feature = "hub", model = "a"`, `feature = "hub"`, "goes with a provider"},
	} {
		if err := check(t, "", "case = [{"+c[0]+", expect = 'allow'}]"); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v", c[0], err)
		}
		if err := check(t, "", "case = [{"+c[1]+", expect = 'allow'}]"); err != nil {
			t.Errorf("%s: %v", c[1], err)
		}
	}
}

func FuzzCases(f *testing.F) {
	dir := f.TempDir()
	policy, cases := filepath.Join(dir, "policy.toml"), filepath.Join(dir, "cases.toml")
	if err := os.WriteFile(policy, []byte("deny = ['bash(git push *)', 'read(/**/donn\u00e9es/**)']"), 0o600); err != nil {
		f.Fatal(err)
	}
	const sound = "\ufeff[[case]]\r\ntool = 'bash'\r\ncommand = \"\"\"\r\nmake\r\ngit push\"\"\"\r\nexpect = 'Deny'\r\n[[case]]\ntool = 'read'\npath = 'donne\u0301es/a'\nexpect = 'deny'"
	f.Add(sound)
	f.Add("case = [{host = 'a:1', expect = 'allow'}, {tool = 'web_fetch', url = '%', expect = 'ask'}, {write = '/', provider = 'openai'}]")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(cases, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err := Run(&out, policy, cases)
		if text == sound && err != nil || err == nil && strings.Contains("\n"+out.String(), "\nWRONG") || strings.ContainsAny(out.String(), "\x1b\r") {
			t.Fatalf("%v after %q", err, out.String())
		}
	})
}
