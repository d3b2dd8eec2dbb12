package cli

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

// invoke runs a command line in this process, beside which there is no supervisor.
func invoke(t *testing.T, args ...string) (status int, stdout, stderr string) {
	var files [3]*os.File
	for i := range files {
		file, err := os.CreateTemp(t.TempDir(), "")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		files[i] = file
	}
	status = Main(args, files[0], files[1], files[2])
	out, _ := os.ReadFile(files[1].Name())
	errOut, _ := os.ReadFile(files[2].Name())
	return status, string(out), string(errOut)
}

func TestBadUsage(t *testing.T) {
	for line, want := range map[string]string{
		"docter":                    "Did you mean `bulkhead doctor`?",
		"rnu":                       "Did you mean `bulkhead run`?",
		"Help":                      "Did you mean `bulkhead help`?",
		"version":                   "Did you mean `bulkhead --version`?",
		"polcy explain bash":        "Did you mean `bulkhead policy`?",
		"exce -- ls":                "Did you mean `bulkhead exec`?",
		"run --porfile write x":     "Did you mean --profile?",
		"run --output yaml x":       "use text, json or stream-json",
		"run --max-turns many x":    "use a whole number",
		"run --max-cost NaN x":      "US dollars",
		"run --resume a --new x":    "only one",
		"run --project= x":          "--workspace is empty",
		"run --allow-write= x":      "--allow-write is empty",
		"exec":                      "an argument is missing",
		"exec -- echo \xff":         "not UTF-8",
		"policy":                    "It has: check, explain.",
		"audit check":               `no subcommand "check"`,
		"completion csh":            "bash, fish",
		"doctor now":                `unexpected argument "now"`,
		"run --\x1b[2J-and-\u202e1": `--\x1b[2J-and-\u202e1`,
	} {
		if status, stdout, stderr := invoke(t, strings.Fields(line)...); status != 2 || stdout != "" || !strings.HasPrefix(stderr, "bulkhead: ") || !strings.Contains(stderr, want) {
			t.Errorf("%q: status %d, %q, %q", line, status, stdout, stderr)
		}
	}
}

func TestOrdinaryWordsArePrompts(t *testing.T) {
	for _, line := range []string{"hello", "test", "hi", "fun facts", "-- docter", "run docter"} {
		if status, _, stderr := invoke(t, strings.Fields(line)...); status != 1 || !strings.Contains(stderr, "bulkhead-supervisor") {
			t.Errorf("%q: status %d, %q", line, status, stderr)
		}
	}
}

func TestJSONIsPrintedOnFailureToo(t *testing.T) {
	for line, field := range map[string]string{"run --output json x": "usage", "--output json --bad": "session", "run --output stream-json x": "error", "doctor --json": "programs_problem"} {
		status, stdout, _ := invoke(t, strings.Fields(line)...)
		var object map[string]json.RawMessage
		if err := json.Unmarshal([]byte(stdout), &object); status == 0 || err != nil || object[field] == nil {
			t.Errorf("%q: status %d, %v, %q", line, status, err, stdout)
		}
	}
}

func TestVersionAndCompletions(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	if err := os.MkdirAll(filepath.Join(state, "bulkhead", "sessions", "s1"), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(state, "bulkhead", "sessions", "s1", "ledger.jsonl"), []byte("damaged\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"--version":                        "bulkhead version dev\n",
		"completion zsh":                   "#compdef bulkhead",
		"__complete run --profile m":       "minimal",
		"__complete exec --sandbox l":      "landlock",
		"__complete --provider o":          "ollama",
		"__complete run --reasoning l":     "low",
		"__complete run --output s":        "stream-json",
		"__complete --resume s":            "s1",
		"__complete audit verify s":        "s1",
		"__complete policy explain a":      "agent",
		"__complete doctor --workspace ./": ":16",
	} {
		if status, stdout, stderr := invoke(t, strings.Fields(line)...); status != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%q: status %d, %q, %q", line, status, stdout, stderr)
		}
	}
	for _, tool := range catalog.Tools() {
		if !slices.Contains(explainable(), tool.Name) {
			t.Errorf("%s is not completed", tool.Name)
		}
	}
}

func TestPrompt(t *testing.T) {
	for _, c := range []struct {
		args, input string
		typed       bool
		want        string
	}{
		{"fix it", "", false, "fix it"},
		{"fix it", "\ufeff  the log\r\n", false, "fix it\n\n  the log"},
		{"", "only input\n", false, "only input"},
		{"-", "caf\xe9", false, "standard input: line 1 is not UTF-8, so the model sees \uFFFD for some letters: caf\uFFFD"},
		{"", "a\r\nb\r\n", false, "a\nb"},
		{"", strings.Repeat("y", api.MaxPrompt), false, strings.Repeat("y", api.MaxPrompt)},
		{"fix it", "never read", true, "fix it"},
		{"", "one line\nnot this", true, "one line"},
		{"", " \n", false, "there is no prompt"},
		{"x", "\xff\xfeo\x00", false, "x\n\no"},
		{"x", "\x7fELF\x00", false, "the input is not text: it holds a NUL byte"},
		{"x", strings.Repeat("y", api.MaxPrompt), false, "the prompt and its input are over the limit of 2 MiB"},
		{"", strings.Repeat("y", 2*api.MaxPrompt), false, "the prompt and its input are over the limit of 2 MiB"},
	} {
		warned := ""
		in := promptInput{from: strings.NewReader(c.input), typed: c.typed, patience: time.Hour, say: func(string) {}, warn: func(s string) { warned = s + ": " }}
		got, err := in.prompt(t.Context(), strings.Fields(c.args))
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), "\n")
		}
		if got = warned + got; got != c.want {
			t.Errorf("%q with %.20q: got %.80q", c.args, c.input, got)
		}
	}
}

func TestSilentInputIsGivenUpOnOnlyWhenItIsOptional(t *testing.T) {
	for _, c := range []struct {
		args    string
		silence time.Duration
		want    string
	}{{"fix", 9 * time.Second, "fix\n\nlate end"}, {"fix", time.Hour, "fix"}, {"fix -", time.Hour, "fix\n\nlate end"}, {"", time.Hour, "late end"}} {
		synctest.Test(t, func(t *testing.T) {
			read, write := io.Pipe()
			go func() {
				time.Sleep(c.silence)
				_, _ = io.WriteString(write, "late")
				time.Sleep(time.Hour)
				_, _ = io.WriteString(write, " end")
				write.Close()
			}()
			warned := false
			in := promptInput{from: read, patience: 10 * time.Second, say: func(string) {}, warn: func(string) { warned = true }}
			if got, err := in.prompt(t.Context(), strings.Fields(c.args)); got != c.want || err != nil || warned != (got == "fix") {
				t.Errorf("%+v: got %q, %v, warned %v", c, got, err, warned)
			}
			time.Sleep(3 * time.Hour)
		})
	}
}

func TestStartingFolder(t *testing.T) {
	root := realPath(t.TempDir())
	sub := filepath.Join(root, "sub")
	if err := os.MkdirAll(filepath.Join(sub, "deeper"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(sub)
	for workspace, want := range map[string]string{"": sub, "..": sub, root: sub, "deeper": "", "missing": ""} {
		if got := startingFolder(workspace); got != want {
			t.Errorf("%q: got %q, want %q", workspace, got, want)
		}
	}
}
