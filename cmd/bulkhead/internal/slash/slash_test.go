package slash

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"testing"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

func TestEveryCommandIsInHelpAndTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/commands.md")
	help := newFake(t).do("/help")
	for _, c := range builtIn() {
		if help.says("/" + c.Name + " "); err != nil || !strings.Contains(string(manual), "| `/"+c.Name) {
			t.Errorf("/%s is not in docs/commands.md: %v", c.Name, err)
		}
	}
}

func TestTyposAndPrompts(t *testing.T) {
	f := newFake(t)
	f.do("/EXIT").says("EXIT")
	f.do("/exti", "/exit").says("There is no /exti", "EXIT")
	f.do("/exti").lacks("EXIT")
	f.do("/thme light", "/theme").says("THEME light")
	f.do("/status returns 500", "Send it").says(`PROMPT "/status returns 500"`)
	f.do("/frobnicate").says("ERROR there is no command /frobnicate")
	f.do("/new is broken").says("ERROR /new takes no arguments").lacks("REOPEN")
	for _, prompt := range []string{"/etc/hosts is wrong", "/net is down", "/orders returns 500", "/index.html", "/"} {
		f.do(prompt).says(`PROMPT "` + prompt + `"`)
	}
}

func TestDuringATurn(t *testing.T) {
	f := newFake(t)
	f.state.Busy = true
	for _, name := range strings.Fields("new clear model autonomy resume fork rename diff undo redo checkpoints login logout health") {
		if f.do("/"+name).says("ERROR", "during a turn"); Anytime("/" + name) {
			t.Error(name)
		}
	}
	if f.do("/cost").says("$0.0000"); !Anytime("/cost") {
		t.Error("/cost must wait")
	}
}

func TestCommandsThatNeedOnlyTheSurface(t *testing.T) {
	f := newFake(t)
	f.do("/new").says(`REOPEN ""`).lacks("CLEAR")
	f.do("/clear").says("CLEAR\nREOPEN")
	f.do("/quit").says("EXIT")
	f.do("/init in French").says("PROMPT \"Write AGENTS.md", `in French"`)
	f.do("/theme", "light").says("THEME light")
	f.do("/theme pink").says("ERROR", "dark, light").lacks("THEME")
	f.do("/sessions").says("no session")
	f.do("/resume").says("ERROR", "no other session")
	f.do("/fork").says("ERROR", "nothing to copy")
	f.state.Usage = wire.Usage{Requests: 3, InputTokens: 1_234_005, Cost: 0.5}
	f.state.Latest, f.state.Turns = wire.Usage{InputTokens: 100, CacheReadTokens: 150, Window: 1000}, 2
	f.state.Calls = map[string]int{"bash": 1, "read": 4}
	f.do("/stats").says("2, in 3 requests", "250 of 1,000 tokens (25%)", "read 4, bash 1", "1,234,005", "$0.5000")
	f.state.Usage.Unpriced = true
	f.do("/cost").says("over $0.5000")
}

func TestCopy(t *testing.T) {
	f := newFake(t)
	f.do("/copy").says("ERROR", "no answer")
	f.state.Answer = "hi\x1b[201~"
	f.do("/copy").says(`COPY "hi\\x1b[201~"`)
	f.do("/copy code").says("ERROR", "no code block")
	f.state.Answer = "```go\r\na()\r\n```\r\n1. then\n   ````\n   b\n    ```\n   ````\n"
	f.do("/copy code", "a()").says(`COPY "a()"`)
	f.do("/copy code", "b").says("COPY \"b\\n ```\"")
}

func TestModelProfileAndKeys(t *testing.T) {
	f := newFake(t)
	var refusal error
	f.serve = func(r api.Request, _ api.EventType) (api.Event, error) {
		info, flags := f.state.Session, r.Configure
		f.note("CONFIGURE %s %s url=%s hosts=%s", flags.Provider, flags.Model, flags.BaseURL, flags.AllowHost)
		info.Provider, info.Model, info.Profile = cmp.Or(flags.Provider, info.Provider), flags.Model, strings.Replace(flags.Profile, "write", "ask", 1)
		return api.Event{Session: &info}, refusal
	}
	f.state.Flags = api.Flags{Provider: "anthropic", BaseURL: "https://gateway.test", AllowHost: []string{"a.test"}}
	f.do("/model", "claude-").says("CONFIGURE anthropic claude-", "url=https://gateway.test hosts=[a.test]")
	f.do("/model", "Another model", " org/x:7b ").says("The model is org/x:7b")
	f.do("/model", "Another model", "").lacks("CONFIGURE")
	f.do("/login").says("RUN [login anthropic --base-url https://gateway.test]\nCONFIGURE", "read its key again")
	f.do("/login openai --key").says("RUN [login openai --key]", "/model openai")
	f.do("/login sk-made-up").says("ERROR", "never the key").lacks("sk-made-up")
	f.do("/model", "Another provider", "openai", "gpt-").says("CONFIGURE openai gpt-", "url= ")
	f.do("/model Ollama qwen3").says("qwen3, from ollama")
	f.do("/model a b").says("ERROR").lacks("CONFIGURE")
	f.do("/autonomy", "minimal").says("The profile is minimal.")
	f.do("/profile write").says("The profile is ask: the project's")
	f.do("/logout --all").says("RUN [logout --all]\nCONFIGURE", "goes on")
	refusal = errors.New("there is no key")
	f.do("/logout").says("RUN [logout ollama]", "still holds the key")
	f.do("/model x").says("ERROR there is no key")
}

func TestPermissions(t *testing.T) {
	f := newFake(t)
	f.serve = func(r api.Request, _ api.EventType) (api.Event, error) {
		if r.Forget != nil {
			f.note("FORGET %s", *r.Forget)
		}
		return api.Event{Status: &api.Status{
			Workers: []api.WorkerStatus{{Name: "shell"}},
			Rules:   []api.RuleStatus{{Text: "go test", Origin: "saved"}, {Text: "host a.test", Origin: "allow_hosts"}},
		}}, nil
	}
	f.do("/permissions").says("saved        go test\nallow_hosts  host a.test")
	f.do("/permissions forget", "go test").says("FORGET go test")
	f.do("/permissions forget go test").says("FORGET go test")
	f.do("/permissions forget host a.test").says("ERROR").lacks("FORGET")
	f.do("/permissions allow all").says("ERROR")
	f.do("/sandbox").says("WORKERS [{shell")
}

func TestACommandThatIsLeftOutIsNamed(t *testing.T) {
	_, warnings := withCustom(map[string]string{"mine": ""}, map[string]string{"my fix": "", "help": "", "Dup": "", "dup": "", "mine": ""})
	if got := strings.Join(warnings, "\n"); len(warnings) != 3 || !strings.Contains(got, `"my fix"`) || !strings.Contains(got, `"help"`) || !strings.Contains(got, `"dup"`) {
		t.Error(got)
	}
	if fields, body := frontMatter("---\rdescription: d\r---\rtext\r"); fields["description"] != "d" || body != "text" {
		t.Errorf("with CR alone: %q, %q", fields, body)
	}
}

func TestCustomCommands(t *testing.T) {
	f := newFake(t)
	for name, text := range map[string]string{
		"Fix.MD":       "\ufeff---\r\ndescription: \"Fix: one\"\r\nmodel: other\r\n---\r\n\r\nFix $1 in $2$3, for $10 or \\$1.\r\nAll: $ARGUMENTS\r\n",
		"the\u0301.md": "\xff\xfeo\x00\r\x00\n\x00k\x00",
		"latin.md":     "caf\xe9",
		"both.md":      "# Mine\nbody",
		"folded.md":    "---\nDescription: >-\n  two\n  lines\n---\nx",
		"undo.md":      "no", "bad name.md": "no", "big.md": strings.Repeat("x", relayed.MaxCommand+1), "empty.md": "", "notes.txt": "no",
	} {
		write(t, f.home, ".config/bulkhead/commands/"+name, text)
	}
	f.serve = func(api.Request, api.EventType) (api.Event, error) {
		return api.Event{Files: &relayed.Listing{Warnings: []string{"huge.md was left out"}, Commands: map[string]string{
			"both": "theirs", "EXIT": "stay", "quit": "stay", "run": "!!touch x", "grow": strings.Repeat("$ARGUMENTS", 5000), "a\x1b": "no",
		}}}, nil
	}
	f.do("/help").says("(yours) Fix: one", "(yours) Mine", "(yours) two lines", "(project) !!touch x",
		"undo.md is left out: a built-in", "bad name.md is left out", "big.md is left out: it is over the limit of 256 KiB").lacks("stay")
	f.do(`/fix it's "$2 b"`).says(`PROMPT "Fix it's in $2 b, for $10 or $1.\nAll: it's \"$2 b\""`)
	f.do("/th\u00e9").says(`PROMPT "o\nk"`, "latin.md: line 1 is not UTF-8", "huge.md was left out")
	f.do("/both more").says(`PROMPT "# Mine\nbody\n\nmore"`)
	f.do("/run").says("the project's command", `PROMPT "!!touch x"`)
	f.do("/quit").says("EXIT")
	f.do("/empty").says("ERROR", "nothing to send")
	f.do("/grow "+strings.Repeat("x", 1000)).says("ERROR", "over 2 MiB")
}

func FuzzCommandText(f *testing.F) {
	f.Add("---\ndescription: 'a''b'\n---\n$1 $ARGUMENTS\n```\nx", `"a b" c`)
	f.Fuzz(func(t *testing.T, file, args string) {
		table := NewTable(nil, map[string]string{"mine": file, args: file})
		table.IsCommand("/" + args)
		codeBlocks(file)
		if got, err := expand("$ARGUMENTS", args); err == nil && got != args {
			t.Errorf("%q", got)
		}
		if c, _ := table.find("undo"); c.Origin != BuiltIn {
			t.Error("a built-in is shadowed")
		}
		_, _ = expand(file, args)
	})
}
