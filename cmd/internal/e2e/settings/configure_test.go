//go:build linux

package settings

import (
	"fmt"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// runner runs the prompt as a command, and answers with its own name and the output.
func runner(r *scripted.Request) scripted.Reply {
	if len(r.Calls) < len(r.Prompts) {
		return bash(r.Prompts[len(r.Prompts)-1])
	}
	return scripted.Say(fmt.Sprintf("%s after %d prompts: %s", r.Model, len(r.Prompts), r.Last().Result))
}

func TestAnotherModelAndKeyKeepTheShellAndApprovals(t *testing.T) {
	const newKey = "another-made-up-key"
	u, first := user(t), harness.Model(t, runner)
	second := must(scripted.Start(scripted.Config{Key: newKey, Script: runner}))
	defer second.Close()
	u.Write("notes", harness.Key+" "+newKey)
	const count = "echo x >> /tmp/count; wc -l < /tmp/count"
	flags := api.Flags{Provider: "anthropic", BaseURL: first.URL, Model: "one"}
	s := open(t, u, flags)
	harness.Fits(t, s.prompt(count), "one after 1 prompts: 1")

	harness.Fits(t, s.configure(api.Flags{Provider: "groq"}), "no key for groq")
	harness.Fits(t, s.configure(api.Flags{Provider: "openai", Profile: "write", AllowHost: []string{"example.com"}}), "--allow-host: allow_host has changed")
	harness.Fits(t, s.configure(api.Flags{Provider: "openai", Sandbox: "off"}), "sandbox has changed")
	u.Write(fileOf(u), "profle = 'write'")
	harness.Fits(t, s.configure(flags), "config.toml:1: unknown setting")
	harness.Fits(t, s.prompt(count), "one after 2 prompts: 2")
	harness.Fits(t, ledgerOf(u), `!"configure"`, `!"epoch":2`)

	u.Write(fileOf(u), "")
	flags.Profile = "minimal"
	harness.Fits(t, s.configure(flags), "anthropic one minimal")
	harness.Fits(t, s.prompt(count), "one after 3 prompts: 3")
	harness.Fits(t, ledgerOf(u), `"configure"`, `!"epoch":2`)

	u.Write(fileOf(u), fmt.Sprintf("provider = 'openai'\nbase_url = '%s/v1'\nkey_command = ['cat', %q]", second.URL, u.Write(u.Home+"/key", newKey)))
	harness.Fits(t, s.configure(api.Flags{Model: "two", Reasoning: "low"}), "openai two ask")
	harness.Fits(t, s.prompt(count), "two after 4 prompts: 4")
	if s.approvals != 1 {
		t.Errorf("%d approvals for one command", s.approvals)
	}
	harness.Fits(t, s.configure(api.Flags{Model: "two", Profile: "write"}), "openai two write")
	harness.Fits(t, s.prompt("cat notes"), "[redacted] [redacted]")
	if s.approvals != 1 || len(first.Requests()) != 6 {
		t.Errorf("%d approvals, and %d requests to the first model", s.approvals, len(first.Requests()))
	}
	harness.Fits(t, ledgerOf(u), `"epoch":2`, `"key_source":"key_command (cat)"`, `"reasoning":"low"`, "!"+newKey, "!"+harness.Key)
	want(t, u.Run("audit", "verify"), 0)
}

func TestNothingChangesDuringATurn(t *testing.T) {
	release := make(chan struct{})
	model := harness.Model(t, func(*scripted.Request) scripted.Reply { <-release; return scripted.Say("done") })
	defer close(release)
	flags := api.Flags{Provider: "anthropic", BaseURL: model.URL}
	s := open(t, user(t), flags)
	s.Send(api.Request{Prompt: new("wait")})
	harness.Fits(t, s.configure(flags), "between turns")
}

func TestAProjectChoosesTheModelOnceTrusted(t *testing.T) {
	u, model := user(t), harness.Model(t, func(r *scripted.Request) scripted.Reply { return scripted.Say("I am " + r.Model) })
	u.Write(".bulkhead/config.toml", "model = 'theirs'\nkey_command = ['touch', '"+u.Home+"/ran']")
	run := []string{"run", "--provider", "anthropic", "--base-url", model.URL, "who?"}
	want(t, u.Run(run...), 0, "I am claude", `"key_command" is ignored`)
	want(t, u.Run("trust", "--yes"), 0)
	want(t, u.Run(run...), 0, "I am theirs", `"key_command" is ignored`)
}

func TestAStoredKeyServesUnlessTheVariableIsSet(t *testing.T) {
	u, model := user(t, "ANTHROPIC_API_KEY="), harness.Model(t, func(*scripted.Request) scripted.Reply { return scripted.Say("hello") })
	u.Write(fileOf(u), "provider = 'anthropic'\nbase_url = '"+model.URL+"'")
	want(t, u.Run("run", "hi"), 2, "no key for anthropic", "bulkhead login")
	login := u.Command("login", "anthropic")
	login.Stdin = strings.NewReader(harness.Key)
	want(t, u.Launch(login).Wait(), 0)
	want(t, u.Run("run", "hi"), 0, "hello")
	want(t, u.Run("run", "--base-url", "http://127.0.0.1:1", "hi"), 2, "no key for anthropic")
	want(t, u.Run("doctor", "--json"), 0, `"key_source"`, `!"key_source": "ANTHROPIC_API_KEY"`, "!"+harness.Key)
	u.Env = append(u.Env, "ANTHROPIC_API_KEY=from-the-variable")
	want(t, u.Run("doctor", "--json"), 0, `"key_source": "ANTHROPIC_API_KEY"`)
}

func TestAKeyCommandIsNeverTheWorkspaces(t *testing.T) {
	u := user(t)
	model := harness.Model(t, func(*scripted.Request) scripted.Reply { return scripted.Say("hello") })
	for script, code := range map[string]int{"key.sh": 2, u.Home + "/key.sh": 0} {
		u.Write(fileOf(u), fmt.Sprintf("provider = 'anthropic'\nbase_url = %q\nkey_command = ['sh', %q]", model.URL, u.Write(script, "echo "+harness.Key)))
		want(t, u.Run("run", "hi"), code)
	}
}
