//go:build linux

package jobs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestAModelDrivesRealProgramsOnATerminal(t *testing.T) {
	u := user(t, harness.Ordinary, "python3", "vim", "nano", "less", "git")
	play(t, u, "",
		step{"terminal", `{"command":"python3 -q","for_text":">>>"}`, ">>>"},
		step{"job_input", `{"job":1,"text":"6*7\n","for_text":"42"}`, "\n42\n"},
		step{"job_input", `{"job":1,"eof":true,"for_exit":true}`, "exit status 0"},
		step{"terminal", `{"command":"vim -u NONE -N a.txt","rows":8,"for_text":"[New"}`, "\n~\n"},
		step{"job_input", `{"job":2,"text":"ioak\nelm","keys":["escape","k","A","!","escape"],"for_text":"oak!"}`, "oak!\nelm"},
		step{"job_input", `{"job":2,"text":":wq\n","for_exit":true}`, "exit status 0"},
		step{"terminal", `{"command":"nano b.txt","rows":10,"for_text":"Exit"}`, "GNU nano"},
		step{"job_input", `{"job":3,"text":"ash\nyew","keys":["ctrl+o","enter","ctrl+x"],"for_exit":true}`, "exit status 0"},
		step{"terminal", `{"command":"seq 500 | less","rows":6,"for_text":"5"}`, "\n1\n2\n"},
		step{"job_input", `{"job":4,"keys":["G"],"for_text":"(END)"}`, "500\n(END)"},
		step{"job_stop", `{"job":4}`, "stopped"},
		step{"terminal", `{"command":"cd $TMPDIR; git init -q r; cd r; echo 1 >f; git add f; echo 2 >f; git add -p; git show :f","for_text":"Stage this hunk"}`, "-1\n+2"},
		step{"job_input", `{"job":5,"text":"y\n","for_exit":true}`, "\n2\n[job 5: exit status 0]"},
		step{"job_output", `{}`, "job 4: stopped, on a terminal"},
	)
	if u.Read("a.txt") != "oak!\nelm\n" || u.Read("b.txt") != "ash\nyew\n" {
		t.Errorf("%q, %q", u.Read("a.txt"), u.Read("b.txt"))
	}
}

func TestNoJobOutlivesTheSession(t *testing.T) {
	for _, backend := range []string{"bwrap", "landlock", "off"} {
		t.Run(backend, func(t *testing.T) {
			u := user(t, harness.New)
			if backend != "off" {
				u.NeedSandbox(backend)
			}
			mark := filepath.Base(u.Root)
			command := `"command":"trap '' HUP TERM; setsid sh -c 'echo up; sleep 900; : ` + mark + `' & wait"`
			play(t, u, "--sandbox "+backend,
				step{"bash", `{"background":true,` + command + `}`, "job 1"},
				step{"job_output", `{"job":1,"for_text":"up"}`, "up\n[job 1: running]"},
				step{"terminal", `{"for_text":"up",` + command + `}`, "up\n[job 2: running]"})
			lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, name := range lines {
				if line, _ := os.ReadFile(name); strings.Contains(string(line), ": "+mark) {
					t.Errorf("%q is left", line)
				}
			}
		})
	}
}

func TestExecRedactsSecretsWhereverBuffersEnd(t *testing.T) {
	u := user(t, harness.New)
	u.Write("keys", strings.Repeat("key="+harness.Key+" \n", 100_000))
	if r := u.Run("exec", "--", "cat", "keys"); r.Code != 0 || strings.Contains(r.Stdout, "made-up") || strings.Count(r.Stdout, "key=") != 100_000 {
		t.Errorf("status %d, %d keys shown: %s", r.Code, strings.Count(r.Stdout, "made-up"), r.Stderr)
	}
}
