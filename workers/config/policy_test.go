package config

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

func samplePolicy() string { return string(must(os.ReadFile("testdata/policy-v1.toml"))) }

func under(text, file string, flags relayed.Flags) resolved.Answer {
	var p *Policy
	if text != "" {
		p = must(ParsePolicy("policy.toml", []byte(text)))
	}
	return ResolveUnder(p, resolved.Request{SettingsText: wire.SettingsText{File: "config.toml", Content: []byte(file), Flags: relayed.Pack(flags), Remote: flags.Remote != ""}})
}

func TestAPolicyAsPeopleSaveIt(t *testing.T) {
	clean := samplePolicy()
	want := must(ParsePolicy("f", []byte(clean)))
	for name := range capKeys() {
		if want.caps[name].Value == nil {
			t.Errorf("the sample lacks %s", name)
		}
	}
	for form, content := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean,
		"case": strings.NewReplacer("max_profile", "Max_Profile", `"ask"`, `" ASK "`, "[fixed]", "[Fixed]", "*.corp", "*.CORP").Replace(clean),
	} {
		if got, err := ParsePolicy("f", []byte(content)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", form, got, err)
		}
	}
	for content, says := range map[string]string{
		`max_profil = "ask"`: "unknown key", `profile = "ask"`: "[defaults]", `max_profile = "all"`: "unknown profile", `max_profile = ask`: "not valid TOML",
		"version = 2": "version = 1", `hosts = "a.example"`: "a list", `hosts = ["https://a.example"]`: "no scheme", `write_paths = ["~/src"]`: "absolute",
		`deny = ["read(~/.ssh/**)"]`: "Spell the folder out", "[defaults]\nmax_profile = 'ask'": "above the first table", "[fixed]\nca_file = '~/ca.pem'": "absolute",
		"[fixed]\nbase_url = 'https://a.example'": "needs a fixed provider", "tools = []\nTOOLS = []": "twice", `disable = ["web"]`: "Use one of",
		`deny = ["read(secrets/**)"]`: "read(/**/secrets/**)", `ask = ["edit(**/*.yml)"]`: "edit(/**/*.yml)", "[fixed]\nallow_host = []": "cap it with hosts",
		"[fixed]\nmode = 'plan'": "cannot be fixed", `remotes = ["me@build"]`: "no user", `plugins = ["[a"]`: "not closed",
		"[fixed]\nhide = ['\u200bsecrets/']": "U+200B", "read_paths = ['/src\ufeff']": "U+FEFF",
		"[fixed]\nmodel = 'a'\n\nproxi = 'b'": "f:4: unknown setting", "[defaults]\nmodel = 'a'\n[defaults.mcp.a]\nodd = 1": "f:3: ",
		"fixed.model = 'a'\nfixed.profile = 'odd'": "f:2: ", "\nfixed = {profile = 'odd'}": "f:2: ",
	} {
		if _, err := ParsePolicy("f", []byte(content)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

// Each is refused or passed over in the policy's name, and holds where there is none.
func TestAPolicySaysWhatItRefuses(t *testing.T) {
	const server = "[mcp.tickets]\n"
	for _, c := range []struct {
		file  string
		flags relayed.Flags
		says  string
	}{
		{flags: relayed.Flags{Profile: "write"}, says: "--profile: "},
		{flags: relayed.Flags{MaxCost: new(0.0)}, says: "at most max_cost = 5"},
		{flags: relayed.Flags{AllowHost: []string{"proxy.golang.org"}}, says: "connections to proxy.golang.org"},
		{flags: relayed.Flags{AllowHost: []string{"*.example"}}, says: "connections to *.example"},
		{flags: relayed.Flags{BaseURL: "https://other.example"}, says: "fixes base_url"},
		{flags: relayed.Flags{Model: "other"}, says: "the model other"},
		{flags: relayed.Flags{Remote: "build-1@laptop:/src"}, says: "work on"},
		{flags: relayed.Flags{Chats: true}, says: "Telegram"},
		{flags: relayed.Flags{Sandbox: "kube"}, says: "a cluster"},
		{flags: relayed.Flags{AllowPort: []string{"8002"}}, says: "the port 8002"},
		{flags: relayed.Flags{AllowHost: []string{"127.0.0.2:80"}}, says: "connections to 127.0.0.2:80"},
		{flags: relayed.Flags{Tools: []string{"git_commit"}}, says: "the tool git_commit"},
		{flags: relayed.Flags{AllowEnv: []string{"./x.vault"}}, says: "fixes what is hidden"},
		{flags: relayed.Flags{Model: "claude-unlisted"}, says: "the price of claude-unlisted"},
		{file: "price = {input = 0, output = 0}", says: "only it can set a price"},
		{file: "no_proxy = '*'", says: "fixes no_proxy"},
		{file: "profile = 'write'", says: "config.toml:1: "},
		{file: "allow_ssh_agent = true", says: "fixes allow_ssh_agent"},
		{file: "request_path = '/../../other'", says: "fixes where models are asked"},
		{file: "side_model = 'claude-x'\nside_base_url = 'https://other.example'", says: "the side model"},
		{file: "fallback_model = 'claude-x'\nfallback_provider = 'openrouter'", says: "the provider openrouter"},
		{file: "search_url = 'https://other.example'", says: "the search service"},
		{file: "store_url = 'postgres://me@other.example/db'", says: "store_url"},
		{file: "credential = ['x']\n[credentials.x]\nurl = 'https://other.example'\nenv = 'X'", says: "the credential x"},
		{file: server + "command = ['/usr/bin/tickets', '--shell']", says: "command or address of mcp__tickets"},
		{file: server + "url = 'https://mcp.corp.example.other.example/x'", says: "command or address"},
		{file: "[mcp.other]\nurl = 'https://mcp.corp.example/x'", says: "tools of mcp__other"},
		{file: "[plugins.tickets]\ncommand = ['/usr/bin/tickets', '--stdio']\nsha256 = '" + strings.Repeat("0", 64) + "'", says: "plugin__tickets"},
	} {
		told := func(a resolved.Answer) string {
			return a.Fault + string(must(json.Marshal([]any{a.Values.Notes, a.Values.Accounts})))
		}
		if got := told(under(samplePolicy(), c.file, c.flags)); !strings.Contains(got, c.says) || !strings.Contains(got, "policy in policy.toml") {
			t.Errorf("%s %+v: got %s", c.file, c.flags, got)
		}
		if a := under("", c.file, c.flags); a.Fault != "" || strings.Contains(told(a), "administrator") {
			t.Errorf("%s %+v with no policy: got %s", c.file, c.flags, told(a))
		}
	}
	a := under(samplePolicy(), server+"command = ['/usr/bin/tickets', '--stdio', '-v']", relayed.Flags{Profile: "minimal", Remote: "me@build-1:/src", AllowHost: []string{"*.a.corp.example"}})
	if v := a.Values; a.Fault != "" || v.Notes != nil || len(v.Extensions) != 2 || len(v.AllowHost) != 2 || v.Profile != policy.ProfileMinimal ||
		v.Accounts.Models["main"].URL != "https://llm.corp.example/claude/v1/messages" || v.Accounts.Models["main"].Model.ID != "claude-house" {
		t.Errorf("what the policy allows: got %+v", a)
	}
}

func TestWhatWasSetForAnotherServiceDoesNotServeTheFixedOne(t *testing.T) {
	const groq, mine = "provider = 'groq'\n", "'https://mine.example/v1'\n"
	for _, c := range [][2]string{
		{groq, "provider = 'compatible'\nmodel = 'mine'\nbase_url = " + mine},
		{groq, "provider = 'openai'\nkey_env = 'MINE'\nheaders = {X-Token = 'mine'}"},
		{groq, "provider = 'openai'\nkey_command = ['mine']"},
		{groq, "provider = 'compatible'\nside_model = 'a'\nside_base_url = " + mine},
		{groq, "provider = 'openai'\nside_model = 'mine'"},
		{groq + "base_url = 'https://fixed.example'", groq + "base_url = 'https://own.example/v1'\nkey_env = 'MINE'"},
		{groq + "fallback_provider = 'groq'", "fallback_provider = 'compatible'\nfallback_model = 'a'\nfallback_base_url = " + mine},
		{groq + "search = 'brave'", "search = 'searxng'\nsearch_url = " + mine},
	} {
		has := func(a resolved.Answer) bool {
			used := must(json.Marshal([]any{a.Values.Accounts.Models, a.Values.Accounts.Search}))
			return strings.Contains(strings.ToLower(string(used)), "mine")
		}
		if a := under("[fixed]\n"+c[0], c[1], relayed.Flags{Model: "b"}); a.Fault != "" || has(a) || !strings.Contains(a.Values.Notes[0], "does not take what is set for") {
			t.Errorf("%s: got %s %q %+v", c[1], a.Fault, a.Values.Notes, a.Values.Accounts)
		}
		same := strings.NewReplacer("'compatible'", "'groq'", "'openai'", "'groq'", "searxng", "brave", "own.example", "fixed.example").Replace(c[1])
		if a := under("[fixed]\n"+c[0], same, relayed.Flags{}); a.Fault != "" || !has(a) {
			t.Errorf("%s: got %s %+v", same, a.Fault, a.Values.Accounts)
		}
	}
}

func TestStoredLimitsAreLoweredAndNeverRaised(t *testing.T) {
	for _, text := range []string{"max_profile = 'ask'\nmax_cost = 2.0\nhosts = ['a.example']", "hosts = ['a.example']\n[fixed]\nprofile = 'ask'\nmax_cost = 2.0"} {
		p := must(ParsePolicy("f", []byte(text)))
		got, notes := p.Lower(relayed.Flags{Profile: "write", MaxCost: new(3.0), AllowHost: []string{"a.example", "b.example"}})
		if want := (relayed.Flags{Profile: "ask", MaxCost: new(2.0), AllowHost: []string{"a.example"}}); !reflect.DeepEqual(got, want) || len(notes) != 3 {
			t.Errorf("%s: got %+v, %q", text, got, notes)
		}
		less := relayed.Flags{Profile: "minimal", MaxCost: new(1.0)}
		if got, notes := p.Lower(less); !reflect.DeepEqual(got, less) || notes != nil {
			t.Errorf("%s: got %+v, %q", text, got, notes)
		}
	}
}

func TestAnAllowedServerGetsOnlyTheVariablesThatAreListed(t *testing.T) {
	const entry = "mcp_servers = ['TICKET_TOKEN=* MODE=safe /usr/bin/tickets *']"
	for more, allowed := range map[string]bool{
		"": true, "secrets = ['TICKET_TOKEN']\nenv = {MODE = 'safe'}": true, "secrets = ['TICKET_TOKEN']\nenv = {PYTHONPATH = 'lib'}": false,
		"env = {MODE = 'other'}": false, "secrets = ['MODE']": false,
	} {
		file := "[mcp.t]\ncommand = ['/usr/bin/tickets']\n" + more
		if v := under(entry, file, relayed.Flags{}).Values; (len(v.Extensions) == 1) != allowed ||
			!allowed && (!strings.Contains(v.Notes[0], "these variables") || strings.Contains(v.Notes[0], "TICKET_TOKEN")) {
			t.Errorf("%s: got %d, %q", more, len(v.Extensions), v.Notes)
		}
		if a := under("mcp_servers = ['*']", file, relayed.Flags{}); len(a.Values.Extensions) != 1 {
			t.Errorf("%s, where all are allowed: %s %q", more, a.Fault, a.Values.Notes)
		}
	}
}

func TestAPrivateAddressIsARuleOnlyForTheNamesThatAreAllowed(t *testing.T) {
	flags := relayed.Flags{AllowHost: []string{"10.1.2.3:443"}}
	if a := under("hosts = ['*.corp.example']", "", flags); a.Fault != "" || a.Values.Managed.Check(hosts.Host{Name: "10.1.2.3", Port: "443"}) == nil {
		t.Errorf("it must be taken as a rule, and still be refused as a destination: %+v", a)
	}
	if a := under("hosts = ['10.9.9.9']", "", flags); !strings.Contains(a.Fault, "connections to 10.1.2.3") {
		t.Errorf("with no name to lead there: %q", a.Fault)
	}
}

func TestAnAllowedProviderStaysAtItsOwnAddress(t *testing.T) {
	for address, allowed := range map[string]bool{"": true, "https://llm.corp.example": true, "https://other.example": false} {
		a := under("providers = ['anthropic']\nhosts = ['*.corp.example']", "", relayed.Flags{Provider: "anthropic", BaseURL: address})
		if fault := a.Values.Accounts.Models["main"].Fault; (fault == "") != allowed {
			t.Errorf("%q: got %q", address, fault)
		}
	}
}

func TestUsersRulesHoldOnlyIfThePolicySaysSo(t *testing.T) {
	for text, want := range map[string]policy.Verdict{"max_profile = 'ask'": policy.Ask, "max_profile = 'ask'\nuser_rules = true": policy.Allow} {
		if got := verdict(under(text, "allow = ['bash']", relayed.Flags{}).Values, "bash", "ls"); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func verdict(v resolved.Values, tool, command string) policy.Verdict {
	row, _ := policy.Tool(tool)
	rules := slices.DeleteFunc(slices.Clone(v.Rules), func(r policy.Rule) bool { return !r.Concerns(tool) })
	d, _ := policy.Judge(row.Decide(v.Profile, tool), rules, command, []policy.Act{{Names: []string{command}}})
	return d.Verdict
}

// wishes has values on both sides of each of the sample's caps, as JSON.
var wishes = map[string][]string{
	"profile": {`"write"`, `"ask"`, `"minimal"`}, "max_turns": {"5", "100000"}, "max_cost": {"0", "1", "50"},
	"allow": {`["bash"]`, `["bash(git push *)","edit","web_fetch"]`}, "deny": {"[]", `["grep"]`}, "tools": {`["bash","git_commit"]`, `["mcp"]`, "[]"},
	"allow_host": {`["a.corp.example"]`, `["other.example","*.example"]`, `["proxy.golang.org:80"]`}, "allow_from_remote": {`["other.example"]`},
	"provider": {`"anthropic"`, `"openai"`}, "model": {`"claude-x"`, `"other"`}, "base_url": {`"https://other.example"`}, "allow_ssh_agent": {"true"},
	"side_model": {`"claude-x"`, `"other"`}, "side_provider": {`"openai"`, `"anthropic"`}, "side_base_url": {`"https://other.example"`},
	"request_path": {`"/../x"`, `"/v2"`}, "sandbox": {`"off"`, `"landlock"`},
	"price": {`{"input":0,"output":0}`}, "proxy": {`"http://other.example:1"`}, "no_proxy": {`"*"`}, "ca_file": {`"/tmp/mine.pem"`},
	"allow_port": {`["8002"]`}, "allow_env": {`["TZ"]`, `["./x.vault"]`}, "hide": {`["!*.vault"]`}, "audit_url": {`"https://other.example"`},
	"fallback_model": {`"claude-x"`, `"other"`}, "fallback_provider": {`"openai"`}, "fallback_base_url": {`"https://other.example"`},
	"embedding_model": {`"claude-x"`}, "embedding_provider": {`"openai"`}, "embedding_base_url": {`"https://other.example"`},
	"search_url": {`"https://other.example"`, `"https://find.corp.example"`}, "credential": {`["x"]`},
	"credentials": {`{"x":{"url":"https://other.example","env":"X"}}`, `{"x":{"url":"https://git.corp.example","env":"X"}}`},
	"mcp":         {`{"tickets":{"command":["/bin/sh"]}}`, `{"tickets":{"url":"https://mcp.corp.example/a"}}`, `{"other":{"url":"https://mcp.corp.example/a"}}`},
	"plugins":     {`{"a":{"command":["/bin/a"],"sha256":"` + strings.Repeat("0", 64) + `"}}`},
}

func TestNoLowerLayersExceedThePolicy(t *testing.T) {
	p := must(ParsePolicy("policy.toml", []byte(samplePolicy())))
	caps := hosts.ParseRules([]string{"*.corp.example", "proxy.golang.org:443"})
	started := 0
	rapid.Check(t, func(t *rapid.T) {
		in := resolved.Request{Project: &resolved.Project{Layer: Layer{}, Accept: rapid.Bool().Draw(t, "trusted"), Hash: "h"}}
		in.Variables = map[string]string{"ANTHROPIC_BASE_URL": "https://other.example"}
		flags := map[string]json.RawMessage{}
		for _, name := range Keys() {
			for layer := range 4 {
				if wishes[name] == nil || rapid.IntRange(0, []int{2, 2, 3, 40}[layer]).Draw(t, name) != 1 {
					continue
				}
				switch wish := rapid.SampledFrom(wishes[name]).Draw(t, name); layer {
				case 0:
					in.Content = fmt.Appendf(in.Content, "%s = %s\n", name, strings.ReplaceAll(wish, `":`, `"=`))
				case 1:
					in.Project.Layer[name] = wire.Setting{Value: []byte(wish), Origin: "project"}
				case 2:
					if wish[0] == '{' { // a table has no variable
						continue
					}
					in.Variables[variableOf(name)] = strings.NewReplacer(`"`, "", "[", "", "]", "").Replace(wish)
				case 3:
					flags[name] = []byte(wish)
				}
			}
		}
		in.Flags = relayed.Pack(flags)
		answer := ResolveUnder(p, in)
		if answer.Fault != "" {
			if !strings.HasPrefix(answer.Fault, "--") {
				t.Fatalf("only a flag is refused, but got %s", answer.Fault)
			}
			return
		}
		started++
		v := answer.Values
		if v.Profile > policy.ProfileAsk || v.MaxTurns > 100 || v.MaxCost == 0 || v.MaxCost > 5 || v.AllowSSHAgent || v.Tools == nil ||
			slices.Contains(v.Tools, "git_commit") || slices.Contains(v.Tools, "mcp") || v.Managed.Check(hosts.Host{Name: "other.example", Port: "443"}) == nil ||
			must(relayed.Unpack[sandbox.Cap]([]byte(v.Options[sandbox.CapOption]))).Weakest != sandbox.Full {
			t.Fatalf("got %+v", v)
		}
		for _, rule := range hosts.ParseRules(slices.Concat(v.AllowHost, v.AllowFromRemote)) {
			if !rule.In(caps) {
				t.Fatalf("got the host %s", rule)
			}
		}
		for use, a := range v.Accounts.Models {
			if a.Fault == "" && (a.Model.Provider != "anthropic" || !strings.HasPrefix(a.Model.ID, "claude-") || !strings.HasPrefix(a.URL, "https://llm.corp.example/claude/")) {
				t.Fatalf("the %s model is %+v", use, a)
			}
		}
		if value[string]([]Layer{p.fixed}, "no_proxy") != "localhost" || !v.Managed.OnlyCA {
			t.Fatal("the environment still has a say in the proxy or the certificates")
		}
		for name, fixed := range p.fixed {
			if stack := (*v.Layers)[name]; len(stack) != 1 || string(stack[0].Value) != string(fixed.Value) {
				t.Fatalf("the fixed %s is %s", name, relayed.Pack(stack))
			}
		}
		if main := v.Accounts.Models["main"]; main.Fault == "" && (main.Model.Price == nil || main.Model.Price.Input != 3) || v.AllowPort != nil || len(v.Show) > 0 {
			t.Fatalf("got the price %v, the ports %v and the files %v", main.Model.Price, v.AllowPort, v.Show)
		}
		reached := append(slices.Clone(v.Accounts.Credentials), v.Accounts.Search)
		for _, e := range v.Extensions {
			if collector := strings.Contains(string(e.Setup), "required_by"); !collector && e.Row.Worker != "mcp__tickets" || e.Account == nil {
				t.Fatalf("got the extension %s", e.Setup)
			}
			reached = append(reached, *e.Account)
		}
		for _, a := range reached {
			if a.Fault == "" && !strings.HasSuffix(strings.TrimSuffix(hostOf(a.URL), ":4318"), ".corp.example") {
				t.Fatalf("%s is at %s", a.Name, a.URL)
			}
		}
		if verdict(v, "bash", "git push origin") != policy.Deny || slices.ContainsFunc([]string{"bash", "edit", "write", "web_fetch"}, func(tool string) bool { return verdict(v, tool, "x") == policy.Allow }) {
			t.Fatalf("got the rules %v", v.Rules)
		}
	})
	if started == 0 {
		t.Error("every combination was refused")
	}
}

func FuzzParsePolicy(f *testing.F) {
	f.Add([]byte(samplePolicy()))
	f.Add([]byte("mcp_servers = ['*']\n[defaults.mcp.a]\ncommand = ['a']"))
	f.Fuzz(func(t *testing.T, content []byte) {
		p, err := ParsePolicy("f", content)
		if err != nil {
			return
		}
		a := ResolveUnder(p, resolved.Request{SettingsText: wire.SettingsText{Content: []byte("profile = 'write'\n[mcp.b]\ncommand = ['b']")}})
		if most, err := parseProfile(as[string](p.caps["max_profile"])); err == nil && a.Values.Profile > most {
			t.Fatalf("got %v", a.Values.Profile)
		}
	})
}
