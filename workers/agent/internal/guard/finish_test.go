package guard

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog/relayed"
)

func encoded(a args) string {
	data, _ := json.Marshal(a)
	return string(data)
}

func bash(line, output string, failed bool) Call {
	return Call{Tool: "bash", Args: encoded(args{Command: line}), Result: output, Failed: failed}
}

func edit(path string) Call { return Call{Tool: "edit", Args: encoded(args{Path: path})} }

func after(calls ...Call) (w Work) {
	for _, call := range calls {
		w = w.After(call)
	}
	return w
}

func TestWhatIsACheck(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"go test ./...", "make", "cd sub && npm test", "CI=1 timeout 60 cargo test", "./check.sh", "python3 -m pytest -q",
			"go vet ./... 2>&1 | tail -5", "(cd a; make check)", `"$GO" build`, "source venv/bin/activate && pytest", "go test ./... > out.txt",
		},
		false: {
			"", "ls -la", "git diff | head", "cat a.go; echo tested", "go mod tidy", "npm install", "gofmt -w .", "make clean", "command -v go",
			"source venv/bin/activate", "echo 'go test'", "# go test", "go test 'unclosed", "/bin/ls", "go test " + strings.Repeat("a", maxCommand),
		},
	} {
		for _, line := range lines {
			if got := !after(edit("a.go"), bash(line, "ok", false)).unchecked(); got != want {
				t.Errorf("%.60q is a check: %v", line, got)
			}
		}
	}
}

func TestAHiddenStatusIsReadFromTheOutput(t *testing.T) {
	for hidden, lines := range map[bool][]string{
		true:  {"go test | tail", "go test || true", "go test; echo $?", "go test; go vet", "go test | ./pretty", "! go test", "go test &", "(go test; ls) && ls"},
		false: {"go test", "ls; go test", "go vet && go test && echo ok", "echo | go test", "(cd a; go test)"},
	} {
		for _, line := range lines {
			if got := after(edit("a.go"), bash(line, "--- FAIL: TestA", false)).unchecked(); got != hidden {
				t.Errorf("%q hides its status: %v", line, got)
			}
			if after(edit("a.go"), bash(line, "ok, 0 failed", false)).unchecked() || !after(edit("a.go"), bash(line, "ok", true)).unchecked() {
				t.Errorf("%q is misjudged", line)
			}
		}
	}
}

func TestCommandsThatChangeCode(t *testing.T) {
	for line, want := range map[string]string{
		"cat > a.go <<'EOF'\npackage a\nEOF":          "a.go",
		"cat <<'EOF' >\"a b.py\"\nx\nEOF":             "a b.py",
		"cat > a.go <<'EOF'\npackage a\nEOF\ngo test": "",
		"sed -i 's/a/b/' a.go b.go":                   "a.go,b.go",
		"perl -pi -e s/a/b/ a.rs":                     "a.rs",
		"sed -i s/a/b/ a.go && go test":               "",
		"go test && echo // >> a.go":                  "a.go",
		"./generate > a.go":                           "a.go",
		"echo x | tee a.ts; mv a.c b.c; rm c.c":       "a.ts,b.c,c.c",
		"sed -n 1,9p a.go > notes.txt":                "",
		"cp a.go /tmp/a.go; cat < a.go":               "",
	} {
		if got := strings.Join(after(bash(line, "", false)).changed, ","); got != want {
			t.Errorf("%q leaves %q unchecked, want %q", line, got, want)
		}
	}
	if after(bash("echo > a.go", "refused: no", true)).unchecked() {
		t.Error("a command that never ran changed a file")
	}
	if !after(bash("ls", "refused: no", true)).Refused || after(bash("ls", "refused: in plan mode nothing is changed or run", true)).Refused {
		t.Error("a refusal holds after the plan is approved, unless it was the mode's")
	}
}

func TestFinish(t *testing.T) {
	const a = "No check has passed since a.go changed"
	passes, job := bash("go test", "ok", false), Call{Tool: "bash", Args: encoded(args{Command: "go test", Background: true}), Result: "[job 1: running]"}
	ended := Call{Tool: "job_output", Result: "[job 1: exit status 0]"}
	tasks := []relayed.Task{{Text: "one", State: relayed.TaskDone}, {Text: "two\nlines", State: relayed.TaskActive}}
	for name, test := range map[string]struct {
		Ending
		want     string
		sendBack bool
	}{
		"nothing done":       {Ending{MayRun: true}, "", false},
		"unchecked":          {Ending{Work: after(edit("a.go")), MayRun: true}, a + ".", true},
		"checked":            {Ending{Work: after(edit("a.go"), passes), MayRun: true}, "", false},
		"checked too early":  {Ending{Work: after(edit("b.go"), passes, edit("a.go")), MayRun: true}, a + ".", true},
		"failing":            {Ending{Work: after(edit("a.go"), bash("go test", "", true)), MayRun: true}, a + "; `go test` failed.", true},
		"prose":              {Ending{Work: after(edit("README.md")), MayRun: true}, "", false},
		"capitals":           {Ending{Work: after(edit("A.PY")), MayRun: true}, "No check has passed since A.PY changed.", true},
		"a failed edit":      {Ending{Work: after(Call{Tool: "edit", Args: edit("a.go").Args, Failed: true}), MayRun: true}, "", false},
		"diagnostics":        {Ending{Work: after(edit("a.go"), Call{Tool: "diagnostics", Args: "{}"}), MayRun: true}, "", false},
		"only a baseline":    {Ending{Work: after(edit("a.go"), Call{Tool: "diagnostics", Args: `{"stage":"before"}`}), MayRun: true}, a + ".", true},
		"a job that runs":    {Ending{Work: after(edit("a.go"), job), MayRun: true}, a + ".", true},
		"a job that passed":  {Ending{Work: after(edit("a.go"), job, ended), MayRun: true}, "", false},
		"a job begun before": {Ending{Work: after(job, edit("a.go"), ended), MayRun: true}, a + ".", true},
		"no shell":           {Ending{Work: after(edit("a.go"))}, a + "; commands were not allowed.", false},
		"refused":            {Ending{Work: after(edit("a.go"), bash("go test", "the user refused this call", true)), MayRun: true}, a + "; commands were not allowed.", false},
		"said it cannot":     {Ending{Work: after(edit("a.go")), MayRun: true, SentBack: 1, Idle: true}, a + ".", false},
		"a second time":      {Ending{Work: after(edit("a.go")), MayRun: true, SentBack: 1}, a + ".", true},
		"never a third":      {Ending{Work: after(edit("a.go")), MayRun: true, SentBack: 2}, a + ".", false},
		"open tasks":         {Ending{Work: after(Call{Tool: "todo"}), Tasks: tasks}, "Tasks are still open: two lines.", true},
		"another turn's":     {Ending{Tasks: tasks}, "", false},
		"a subagent's": {Ending{Work: after(Call{Tool: "task", Result: "Done.\n[not verified] " + a + "."}), MayRun: true},
			"No check has passed since a subagent's files changed.", true},
	} {
		if got, sendBack := Finish(test.Ending); strings.Join(got, " ") != test.want || sendBack != test.sendBack {
			t.Errorf("%s: %q, send back: %v", name, got, sendBack)
		}
	}
}

// Work is a value, and its report stays short however much was changed.
func TestWorkIsUncheckedFromAChangeToAPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w Work
		want := false
		for _, n := range rapid.SliceOf(rapid.IntRange(-3, 30)).Draw(t, "steps") {
			before, names := w, slices.Clone(w.changed)
			switch n {
			case -3:
				w, want = w.After(bash("make test", "", false)), false
			case -2, -1:
				w = w.After(bash([]string{"make test", "ls"}[n+2], "", n == -2))
			default:
				w, want = w.After(edit(fmt.Sprint(n, strings.Repeat("long/", 99), "f.go"))), true
			}
			found, _ := Finish(Ending{Work: w})
			if w.unchecked() != want || (len(found) == 1) != want || len(fmt.Sprint(found)) > 1200 || !slices.Equal(before.changed, names) {
				t.Fatalf("%+v gives %q", w, found)
			}
		}
	})
}

func FuzzCommand(f *testing.F) {
	for _, line := range []string{"go test | tail", "(a; b) && ! c &", "cat >a.go <<E\n$(x)\nE", "cp", "sed -i", `"" >""`, "x=1", "command"} {
		f.Add(line, "FAIL")
	}
	f.Fuzz(func(t *testing.T, line, output string) {
		NewRound([]Call{bash(line, output, false)})
		after(edit("a.go"), bash(line, output, false))
		if !after(edit("a.go"), bash(line, output, true)).unchecked() {
			t.Fatal("a command that failed is a passing check")
		}
	})
}
