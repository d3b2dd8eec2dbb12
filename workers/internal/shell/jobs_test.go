//go:build unix

package shell

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// desk is one worker, called as a model calls it.
type desk struct {
	*fixture
	tools []sdk.Tool
}

func newDesk(t *testing.T) desk {
	d := desk{setUp(t), Worker().Tools}
	t.Cleanup(func() {
		for n := range mostKept + 4 {
			d.use("job_stop", fmt.Sprintf(`{"job":%d}`, n))
		}
	})
	return d
}

func (d desk) use(tool, args string) wire.Result {
	at := slices.IndexFunc(d.tools, func(t sdk.Tool) bool { return t.Name() == tool })
	return d.tools[at].Run(d.Context(), sdk.Call{Call: wire.Call{Args: json.RawMessage(args), Scope: d.scope}})
}

func (d desk) says(tool, args string, wants ...string) string {
	d.Helper()
	text := d.use(tool, args).Text
	for _, want := range wants {
		if !strings.Contains(text, want) {
			d.Fatalf("%s %s: no %q in\n%s", tool, args, want, text)
		}
	}
	return text
}

func (d desk) background(line string) {
	d.Helper()
	d.says("bash", fmt.Sprintf(`{"background":true,"command":%q}`, line), "Started job")
}

func TestAJobIsPolledFedAndEnds(t *testing.T) {
	d := newDesk(t)
	d.says("job_output", `{}`, "no jobs")
	d.background(`printf '\033[1mName: \033[m'; read name; echo "hello $name" >&2; wc -c; exit 3`)
	d.says("job_output", `{"job":1,"for_text":"Name: "}`, "Name: \n[job 1: running]")
	d.says("job_output", `{"job":1}`, "(no new output)")
	d.says("job_output", `{"job":1,"for_text":"never","wait":0.05}`, "has not come")
	d.says("job_input", `{"job":1,"keys":["enter"]}`, "no terminal")
	d.says("job_input", `{"job":1,"text":"oak\n","for_text":"hello"}`, "hello oak")
	if got := d.use("job_input", `{"job":1,"text":"12345","eof":true,"for_exit":true}`); !got.IsError || strings.TrimSpace(got.Text) != "5\n[job 1: exit status 3]" {
		t.Errorf("%+v", got)
	}
	d.says("job_input", `{"job":1,"text":"x"}`, "has ended")
	d.says("job_output", `{}`, "job 1: exit status 3: ")
	d.says("job_output", `{"job":2}`, "no job 2")
}

func TestStopEndsAllThatAJobStarted(t *testing.T) {
	d := newDesk(t)
	for n, line := range []string{
		`trap '' TERM; sleep 900 & echo $! up; wait`,
		`set -m; sleep 900 & echo $! up; wait`,
		`sleep 900 & echo $! up`,
	} {
		d.background(line)
		pid := firstNumber(t, d.says("job_output", fmt.Sprintf(`{"job":%d,"for_text":"up"}`, n+1)))
		if gone(pid) {
			t.Fatalf("%s: it never ran", line)
		}
		d.says("job_stop", fmt.Sprintf(`{"job":%d}`, n+1), "stopped")
		eventually(t, "the end of "+line, func() bool { return gone(pid) })
	}
}

func TestJobsAreLimitedAndOldOnesForgotten(t *testing.T) {
	d := newDesk(t)
	for range mostRunning {
		d.background("exec sleep 900")
	}
	d.says("terminal", `{"command":"true"}`, "16 jobs are running")
	d.says("job_stop", `{"job":2}`, "stopped")
	for n := mostRunning + 1; n <= mostKept+1; n++ {
		d.background("true")
		d.says("job_output", fmt.Sprintf(`{"job":%d,"for_exit":true}`, n), "exit status 0")
	}
	d.says("job_output", `{"job":2}`, "no job 2")
	d.says("job_output", `{"job":1}`, "running")
}

func TestAJobsLogIsCappedAndKeepsTheEnd(t *testing.T) {
	d := newDesk(t)
	d.background("yes a line of output | head -c 50000000; echo; echo the end")
	if text := d.says("job_output", `{"job":1,"for_exit":true,"wait":80}`, "end of 50000009 new bytes", "the end\n[job 1"); len(text) > 30_000 {
		t.Errorf("%d bytes", len(text))
	}
	logs, _ := filepath.Glob(d.scope.Scratch + "/*")
	var total int64
	for _, name := range logs {
		info, _ := os.Stat(name)
		total += info.Size()
	}
	if total < logPart || total > 2*logPart+1<<20 {
		t.Errorf("%d bytes in %q", total, logs)
	}
}

func TestATerminalHasKeysSizeAndJobControl(t *testing.T) {
	d := newDesk(t)
	d.says("terminal", `{"command":"true","rows":9999}`, "2 to 200 rows")
	d.says("terminal", `{"command":"PS1='ready> ' bash --norc","for_text":"ready> "}`, "30 rows and 120 columns; cursor at row 1, column 8")
	d.says("job_input", `{"job":1,"text":"touch no\n","keys":["hyper"]}`, "no key named")
	d.says("job_input", `{"job":1,"text":"sleep 0.5; echo $((6*7))\n","for_text":"ready> "}`, "\n42\nready>")
	d.says("job_input", `{"job":1,"rows":10,"cols":50,"text":"stty size\n","for_text":"10 50"}`, "\n10 50\n")
	d.says("job_input", `{"job":1,"text":"echo ac","keys":["left","b","ctrl+e","enter"],"for_text":"\nabc"}`, "\nabc\n")
	d.says("job_input", `{"job":1,"text":"seq 101 130\n","for_text":"\n130"}`, "[scrolled off]", "\n101\n", "\n130\n")
	d.says("job_input", `{"job":1,"text":"sh -c 'echo $$ is u\"\"p; exec sleep 900' | tee pid\n","for_text":"is up"}`, "is up")
	d.says("job_input", `{"job":1,"keys":["ctrl+z"],"for_text":"Stopped"}`, "Stopped")
	pid := firstNumber(t, d.run("test ! -e no && cat pid").Text)
	d.says("job_stop", `{"job":1}`, "[job 1: stopped]")
	eventually(t, "the stopped process to end", func() bool { return gone(pid) })
}

func TestCommandsTakeTheEnvironmentOfTheMomentAndOthersKeepTheirChildren(t *testing.T) {
	d := newDesk(t)
	d.background("sleep 900")
	t.Setenv("SET_LATER", "oak")
	d.says("bash", `{"command":"echo $SET_LATER"}`, "oak")
	d.says("terminal", `{"command":"echo $SET_LATER","for_exit":true}`, "oak", "exit status 0")
	other := exec.Command("sh", "-c", "exit 7")
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	d.says("bash", `{"command":"sleep 0.1; echo done"}`, "done")
	if err := other.Wait(); other.ProcessState.ExitCode() != 7 {
		t.Error(err)
	}
}

func TestWholeLinesLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var in, out []byte
		w := &wholeLines{send: func(p []byte) error { out = append(out, p...); return nil }}
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 20_000), 0, 8).Draw(t, "sizes") {
			piece := strings.Repeat(rapid.SampledFrom([]string{"x", "a line\n", "word "}).Draw(t, "text"), size)[:size]
			in = append(in, piece...)
			_, _ = w.Write([]byte(piece))
		}
		if w.flush(); string(in) != string(out) {
			t.Fatalf("%d bytes in, %d out", len(in), len(out))
		}
	})
}
