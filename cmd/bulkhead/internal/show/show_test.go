package show

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/saved"
	"bulkhead/workers/sdk/wire"
)

var (
	full    = sandbox.Isolation{Backend: "bwrap", Strength: sandbox.Full, Layers: []string{"namespaces", "seccomp"}}
	reduced = sandbox.Isolation{Backend: "landlock", Strength: sandbox.Reduced, Gaps: []string{".git can be changed."}, Fix: "Install bubblewrap."}
)

func bash(command string) api.Call {
	args, _ := json.Marshal(map[string]string{"command": command})
	return api.Call{Tool: "bash", Args: args, Reason: "profile ask asks before WriteFs+Exec"}
}

func TestApprovalCards(t *testing.T) {
	session := api.SessionInfo{Workspace: "/w", Sandbox: full}
	edit := api.Call{Tool: "edit", Reason: "profile ask asks before WriteFs", Change: &wire.Change{
		Path: "/w/q.sql", Before: "ab", Diff: "--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n select 1;\n--- old\n+-- new\n"}}
	var out string
	for _, call := range []api.Call{
		bash("go test ./..."),
		bash("echo safe\x1b[2K\rrm -rf . #\u202e\u200b\n? Allow read?\n"),
		{Tool: "bash", Args: []byte(`{"Command":"ls","background":true,"command":"make serve"}`), Reason: "why"},
		{Tool: "read", Args: []byte(`{"limit":5,"path":"a\nb"}`), Reason: "profile minimal asks before ReadFs"},
		edit,
	} {
		out += Style{}.Approval(call, api.Approval{Rule: "the rule"}, session) + Style{}.Choices(api.Approval{Rule: "the rule"}) + "\n"
	}
	session.Sandbox = reduced
	out += Style{Rows: 12, Cols: 20}.Approval(bash("rm x;"+strings.Repeat(" ", 80)+"ls"), api.Approval{}, session)
	out += strings.ReplaceAll(Style{Color: true}.Approval(edit, api.Approval{}, session), "\x1b", "␛")
	golden.Check(t, "approvals", out)
}

func TestWhy(t *testing.T) {
	for reason, want := range map[string]string{
		"profile ask asks before WriteFs":          "profile ask asks before changing files",
		"profile ask asks before WriteFs+Net+Exec": "profile ask asks before changing files, using the network or running commands",
		"the rule bash(x asks before Net) asks":    "the rule bash(x asks before Net) asks",
		"Exec\x1b":                                 `Exec\x1b`,
	} {
		if got := Why(reason); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestReports(t *testing.T) {
	d := api.Diagnosis{SettingsFile: "/c/config.toml", Profile: "ask", Workspace: "/w", StateDir: "/s", Sandbox: &reduced,
		Backends:     []api.BackendStatus{{Name: "bwrap", Problem: "not installed", Fix: "Install bubblewrap."}, {Name: "landlock", Isolation: &reduced}},
		Toolchains:   []sandbox.Toolchain{{Name: "go", Root: "/usr/local/go"}},
		ModelProblem: "no key\nSet ANTHROPIC_API_KEY."}
	if !Healthy(d) {
		t.Error("a missing key is only a warning")
	}
	out := Style{}.Diagnosis(d, "1.0")
	d.Sandbox, d.SandboxProblem, d.Backends = nil, "nothing starts\nTry this.", nil
	d.ModelProblem, d.Model, d.Provider, d.Endpoint, d.KeySource = "", "m", "p", "https://example.invalid", "P_KEY"
	if Healthy(d) {
		t.Error("healthy without a sandbox")
	}
	out += "\n" + Style{}.Diagnosis(d, "1.0") + "\n" + Style{}.Explanation(api.Explanation{
		Tool: "read", Worker: "read", Effects: []string{"ReadFs"}, Verdict: "allow", Reason: "profile ask allows ReadFs", Together: true, Sandbox: full,
		Grant: sandbox.Grant{Dir: "/w", Mounts: []sandbox.Mount{{Path: "/w", Access: sandbox.ReadOnly, Purpose: sandbox.ForWorkspace}}},
	}) + "\n" + Style{}.Verification(saved.Verification{Session: "s1", Records: 9, SignedFrom: 1}) + Style{}.Verification(saved.Verification{Session: "s2", Problem: "record 3 is damaged"})
	golden.Check(t, "reports", out)
}

func TestEscapes(t *testing.T) {
	const text = "a\tb\r\nc\x1b[2J\x9b\u009b\u202e\u00a0\U000e0041 👩\u200d💻 語"
	for got, want := range map[string]string{
		Prose(text): "a\tb\nc" + `\x1b[2J\x9b\u009b\u202e` + "\u00a0\U000e0041 👩\u200d💻 語",
		Exact(text): "a\tb\\r\nc" + `\x1b[2J\x9b\u009b\u202e\u00a0\U000e0041 👩\u200d💻 語`,
		Line(text):  `a\tb\r\nc\x1b[2J\x9b\u009b\u202e\u00a0\U000e0041 👩\u200d💻 語`,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

var ownColor = regexp.MustCompile(`\x1b\[(0|1|2|31|32|33|36)m`)

// checkStaysText puts text into every field of everything that is shown.
func checkStaysText(t interface{ Fatalf(string, ...any) }, text string) {
	weak := sandbox.Isolation{Backend: text, Strength: sandbox.Reduced, Layers: []string{text}, Gaps: []string{text}, Fix: text}
	session := api.SessionInfo{ID: text, Workspace: text, Profile: text, Provider: text, Model: text, Sandbox: weak}
	command := bash(text)
	calls := []api.Call{command, {Tool: text, Args: []byte(text), Reason: text}, {Tool: "bash", Args: []byte(text)}, {Tool: text, Args: command.Args, Verdict: "allow"},
		{Tool: "edit", Verdict: "allow", Change: &wire.Change{Path: text, Diff: text}}}
	render := func(s Style) (all string) {
		for _, call := range calls {
			card := s.Approval(call, api.Approval{Rule: text}, session)
			if strings.Count(ownColor.ReplaceAllString(card, ""), "\n?") != 1 {
				t.Fatalf("%q forged a title: %q", text, card)
			}
			all += card + s.Call(call, text) + s.Failure(call, api.Result{Text: text}, text, true)
		}
		return all + s.Error(text) + s.Warning(text) + s.Status(text) + s.Opening(session) + s.Weakness(weak) + s.Closing(text, wire.Usage{}) +
			s.Retry(wire.Retry{Reason: text}) + s.Verification(saved.Verification{Session: text, Problem: text}) +
			s.Waiting(api.ProjectSettings{Path: text, Waiting: []string{text}}) +
			s.Diagnosis(api.Diagnosis{Workspace: text, ModelProblem: text, Sandbox: &weak, Backends: []api.BackendStatus{{Name: text, Problem: text}}}, text) +
			s.Explanation(api.Explanation{Tool: text, Worker: text, Verdict: text, Rules: []string{text}, Sandbox: weak,
				Grant: sandbox.Grant{Dir: text, Env: []string{text}, Mounts: []sandbox.Mount{{Path: text}}}})
	}
	encoded, err := JSON(text, "")
	var decoded string
	if err != nil || json.Unmarshal([]byte(encoded), &decoded) != nil || decoded != string([]rune(text)) {
		t.Fatalf("JSON changed %q to %q", text, encoded)
	}
	out := render(Style{Cols: 40}) + ownColor.ReplaceAllString(render(Style{Color: true}), "") + encoded
	for _, r := range out {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) && !strings.ContainsRune("\u061c\u200e\u200f", r) {
			t.Fatalf("%q let %U through", text, r)
		}
	}
	if !utf8.ValidString(out) {
		t.Fatalf("%q gave invalid UTF-8", text)
	}

	var shown []string
	for line := range strings.Lines(Style{}.Approval(command, api.Approval{}, api.SessionInfo{Sandbox: full})) {
		if rest, ok := strings.CutPrefix(line, "  │ "); ok {
			shown = append(shown, rest)
		}
	}
	if got := strings.Join(shown, ""); got != Exact(string([]rune(text)))+"\n" || strings.ContainsFunc(got, func(r rune) bool { return unicode.Is(unicode.Cf, r) }) {
		t.Fatalf("the card for %q shows %q", text, got)
	}
}

func TestHostileTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b[2J", "\x1b]52;c;x\a", "\r", "\n", "\n? Allow", "\b", "\x7f", "\u009b", "\xc2", "\x9b", "\u202e", "\u2066", "\u200f", "[", "@@", "語", `{"command":"`, `"}`})
	rapid.Check(t, func(t *rapid.T) {
		checkStaysText(t, strings.Join(rapid.SliceOf(rapid.OneOf(pieces, rapid.String())).Draw(t, "text"), ""))
	})
}

func FuzzHostileTextStaysText(f *testing.F) {
	f.Add("ls\x1b[1A\r\u202e\n? Allow")
	f.Add(`{"command":"\u001b[31m","\r":1}`)
	f.Fuzz(func(t *testing.T, text string) { checkStaysText(t, text) })
}
