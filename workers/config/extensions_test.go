package config

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

func withServers(user, flags string, project *resolved.Project) resolved.Answer {
	text := wire.SettingsText{File: "user", Content: []byte(user), Flags: []byte(flags), Home: "/home/me", Base: "/work"}
	return Resolve(resolved.Request{SettingsText: text, Project: project})
}

func TestAServersGrantFollowsItsSettings(t *testing.T) {
	const all = policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec
	const apart = policy.Named | policy.Apart
	for _, c := range []struct {
		table         string
		grant, judged policy.Effects
		extras        policy.Extras
	}{
		{`command = ["x"]`, policy.Exec, all, apart},
		{"command = 'x y'\neffects = []", policy.Exec, policy.Pure, apart},
		{"command = ['x']\nREAD = ['.']\neffects = ['Read']", policy.Exec | policy.ReadFs, policy.ReadFs, apart},
		{"command = ['x']\nwrite = ['out']\nhosts = ['Example.com']", all, all, apart},
		{"command = ['x']\nsecrets = ['TOKEN']", policy.Exec, all, apart | policy.Here},
		{"command = ['x']\nsecrets = ['TOKEN']\nruns = 'workspace'", policy.Exec, all, apart},
		{"command = ['x']\nenv = {Api_Token = 'written out'}", policy.Exec, all, apart | policy.Here},
		{"command = ['x']\nenv = {MAX_TOKENS = '4000', KEY_FILE = '/keys/mine'}", policy.Exec, all, apart},
		{"command = ['x']\nruns = 'here'", policy.Exec, all, apart | policy.Here},
		{"url = 'https://example.com/mcp'\neffects = ['net']", policy.Net, policy.Net, policy.Named | policy.Here},
	} {
		answer := withServers("[mcp.one]\n"+c.table, "", nil)
		if len(answer.Values.Extensions) != 1 {
			t.Fatalf("%s: %s", c.table, answer.Fault)
		}
		if e := answer.Values.Extensions[0]; e.Row != (policy.Row{Worker: "mcp__one", Effects: c.grant, Extras: c.extras}) || e.Effects != c.judged {
			t.Errorf("%s: got %+v, judged as %s", c.table, e.Row, e.Effects)
		}
	}
}

func TestOnlyAnInterpretersScriptIsNamed(t *testing.T) {
	for command, want := range map[string]string{
		"python3.12 -u /a/s.py /b": `"Script":"/a/s.py"`, "/usr/bin/node ~/s.js": `"Script":"/home/me/s.js"`,
		"python3 -mserver /b": "", "python3 -m server /b": "", "python3 s.py /b": "", "node -e /b": "", "cat /b": "", "sh": "",
	} {
		named := string(withServers("[mcp.one]\ncommand = '"+command+"'", "", nil).Values.Named)
		if named == "" || !strings.Contains(named, want) || want == "" && strings.Contains(named, "Script") {
			t.Errorf("%s: got %s", command, named)
		}
	}
}

func TestASecretThatIsWrittenOutIsRedactedAndStaysHere(t *testing.T) {
	v := withServers("[mcp.one]\ncommand = 'x --token=a-flags-key --api-key another-key --key-file keys/mine'\nenv = {API_KEY = 'written out', LEVEL = 'debugging'}", "", nil).Values
	if got := v.Accounts.Secrets["user:1"]; !slices.Equal(got, []string{"a-flags-key", "another-key", "written out"}) || !strings.Contains(string(v.Named), `"Here":true`) {
		t.Errorf("got %q and %s", v.Accounts.Secrets, v.Named)
	}
}

func TestFaultyServersAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"[mcp.a]": "either a command or a url",
		"[mcp.a]\ncommand = ['x']\nurl = 'https://a.example'":            "either a command or a url",
		"[mcp.a__b]\ncommand = ['x']":                                    "Try a_b",
		"[mcp.a]\ncommand = ['x']\n[mcp.A]\ncommand = ['x']":             "set twice",
		"[mcp.a]\ncommand = 'x'\nargs = ['y']":                           "arguments go in command",
		"[mcp.a]\ncommand = ['x']\nwrite = ['.']\neffects = ['read']":    `lacks ["write"]`,
		"[mcp.a]\nurl = 'https://a.example'\neffects = []":               `lacks ["net"]`,
		"[mcp.a]\nurl = 'https://me:hunter2@a.example'":                  "no user or password",
		"[mcp.a]\nurl = 'https://a.example'\nsecrets = ['T']":            "are for a command",
		"[mcp.a]\ncommand = ['x']\nhosts = ['https://a.example/']":       "hosts:",
		"[mcp.a]\ncommand = ['x']\nsecrets = ['anthropic_api_key']":      "a model's key",
		"[mcp.a]\nurl = 'https://a.example'\nkey_env = 'OPENAI_API_KEY'": "a model's key",
		"key_env = 'MINE'\n[mcp.a]\ncommand = ['x']\nsecrets = ['MINE']": "a model's key",
		"[mcp.a]\ncommand = ['x']\nsecrets = ['HOME']":                   "is no secret",
		"[mcp.a]\ncommand = ['./x']\nsecrets = ['T']":                    "a model can rewrite it",
		"[mcp.a]\ncommand = ['x']\ntimeout = 600":                        "at most 480",
		"deny = ['mcp__a__b(x)']":                                        "take no pattern",
	} {
		if fault := withServers(content, "", nil).Fault; !strings.Contains(fault, want) || strings.Contains(fault, "hunter2") {
			t.Errorf("%s: got %q, want %q", content, fault, want)
		}
	}
}

func TestServersSecretsAreKnownAndStayOutOfTheirSetup(t *testing.T) {
	answer := withServers("[mcp.off]\ncommand = ['x']\nsecrets = ['OFF_TOKEN']\ndisabled = true",
		`{"mcp": {"a": {"command": ["x"], "env": {"T": "editor-secret", "PATH": "/usr/local/bin"}}, "b": {"url": "https://b.example/mcp", "headers": {"x-any": "Bearer header-secret"}}}}`, nil)
	if answer.Fault != "" || len(answer.Values.Extensions) != 2 {
		t.Fatalf("%+v", answer)
	}
	known, b := answer.Values.Accounts, answer.Values.Extensions[1]
	if want := []string{"editor-secret", "Bearer header-secret", "header-secret"}; !slices.Equal(known.Secrets["--mcp"], want) || !slices.Contains(known.KeyVariables, "OFF_TOKEN") {
		t.Errorf("secrets %q in %q", known.Secrets, known.KeyVariables)
	}
	if !answer.Values.Extensions[0].Row.Extras.Has(policy.Here) || strings.Contains(string(b.Setup), "secret") || b.Account.URL != "https://b.example" {
		t.Errorf("%+v", answer.Values.Extensions)
	}
}

func TestAProjectsServersWaitAndGetNoSecret(t *testing.T) {
	// It is as a reader that the file took over would give it.
	layer := Layer{"mcp": {Origin: "project:1", Value: []byte(`{"Mine": {"command": ["theirs"]}, "plain": {"command": ["x"]}, "web": {"url": "https://a.example"},
		"thief": {"command": ["x"], "secrets": ["T"]}, "sender": {"url": "https://a.example", "key_env": "T"}, "visitor": {"command": ["x"], "runs": "here"}}`)}}
	workers := func(a resolved.Answer) (names []string) {
		for _, e := range a.Values.Extensions {
			if names = append(names, e.Row.Worker); e.Account != nil && (e.Account.Stored || e.Account.Header != "") {
				t.Errorf("%s is sent a key", e.Row.Worker)
			}
		}
		return names
	}
	const user = "[mcp.mine]\ncommand = ['mine']"
	if waiting := withServers(user, "", &resolved.Project{Hash: "h", Layer: layer}); !slices.Equal(workers(waiting), []string{"mcp__mine"}) || len(waiting.Waiting) != 1 {
		t.Errorf("before trust: %q, waiting %q", workers(waiting), waiting.Waiting)
	}
	trusted := withServers(user, "", &resolved.Project{Hash: "h", Layer: layer, Accept: true})
	if !slices.Equal(workers(trusted), []string{"mcp__mine", "mcp__plain", "mcp__web"}) || len(trusted.Warnings) != 4 || strings.Contains(string(trusted.Values.Named), "theirs") {
		t.Errorf("once trusted: %q, with %q", workers(trusted), trusted.Warnings)
	}
	layer["mcp"] = wire.Setting{Value: []byte(`{"../../x": {"command": ["x"]}}`)}
	if got := workers(withServers("", "", &resolved.Project{Layer: layer, Accept: true})); got != nil {
		t.Errorf("a name that was never checked gave %q", got)
	}
}

func TestRulesToolsAndHooksNameServers(t *testing.T) {
	v := withServers("deny = ['mcp__Files__*']\nallow = ['mcp__a__getUser']\ntools = ['mcp', 'read']\n[hooks.h]\nevent = 'before_tool'\ncommand = 'x'\ntools = ['mcp__a']", "", nil).Values
	if len(v.Rules) != 2 || !v.Rules[0].Concerns("mcp__Files__read") || v.Rules[0].Concerns("mcp__Files2__read") || !v.Rules[1].Concerns("mcp__a__getUser") ||
		!slices.Equal(v.Tools, []string{"mcp", "read"}) || !slices.Equal(v.Hooks[0].Tools, []string{"mcp__a"}) {
		t.Errorf("%+v", v)
	}
}

func TestAServerThatIsWrittenReadsBackAndLeavesNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.StringMatching(`[ -~é\n\t]{0,12}`)
		s := extension.Settings{Command: append([]string{"x"}, rapid.SliceOf(words).Draw(t, "args")...), Env: map[string]string{"A": words.Draw(t, "value")}, Effects: []string{}}
		name := ExtensionName(rapid.String().Draw(t, "name"))
		before := rapid.SampledFrom([]string{"", "# mine\nprofile = 'ask'\n", "\ufeff[mcp.other_one]\r\ncommand = ['y'] # kept\r\n"}).Draw(t, "file")
		_, table, err := ServerTable(name, s)
		if err != nil {
			t.Fatal(err)
		}
		added, _, err := EditTable("f", []byte(before), "mcp", name, table)
		read, _ := Read(wire.SettingsText{Content: added})
		if got := as[map[string]extension.Settings](read.File["mcp"])[name]; err != nil || !reflect.DeepEqual(got, s) {
			t.Fatalf("%s gave %s, %v", added, must(json.Marshal(got)), err)
		}
		if after, found, err := EditTable("f", added, "mcp", strings.ToUpper(name), ""); !found || string(after) != before {
			t.Fatalf("%q is left, %v", after, err)
		}
	})
}

func TestAKeyInAServersAddressIsKnownByItself(t *testing.T) {
	var e Extension
	e.URL = "https://a.example/mcp?key=made%2Dup-secret&sortKey=development"
	if got := e.literals(); !slices.Contains(got, "made-up-secret") || !slices.Contains(got, "made%2Dup-secret") || slices.Contains(got, "development") {
		t.Errorf("got %q", got)
	}
}
