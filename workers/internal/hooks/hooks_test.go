//go:build unix

package hooks

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

func try(t *testing.T, scope wire.Scope, hook wire.HookRun) (wire.HookVerdict, string) {
	if scope.Workspace == "" {
		scope.Workspace = t.TempDir()
	}
	got, err := run(t.Context(), sdk.Call{Call: wire.Call{Scope: scope}}, hook)
	if err != nil {
		return got, err.Error()
	}
	return got, ""
}

func command(line string) wire.HookRun {
	return wire.HookRun{Hook: wire.Hook{Event: wire.BeforeTurn, Command: line}}
}

func TestExitStatuses(t *testing.T) {
	type outcome struct {
		verdict wire.HookVerdict
		failure string
	}
	for line, want := range map[string]outcome{
		"true":                              {},
		"echo ' more'; echo aside >&2":      {verdict: wire.HookVerdict{Text: "more"}},
		`printf '\033[31mred\033[0m\r\nb'`:  {verdict: wire.HookVerdict{Text: "red\nb"}},
		`echo '{"block":true}'`:             {verdict: wire.HookVerdict{Text: `{"block":true}`}},
		"echo detail; echo why >&2; exit 2": {verdict: wire.HookVerdict{Block: true, Text: "why\ndetail"}},
		"exit 2":                            {verdict: wire.HookVerdict{Block: true, Text: "it gave no reason"}},
		"echo oops >&2; exit 1":             {failure: "exit status 1\noops"},
		"kill -9 $$":                        {failure: "ended by signal 9 SIGKILL"},
		"~/.agents/hooks/x":                 {failure: "~/.agents/hooks is missing, or is a link that is not followed"},
	} {
		if got, failure := try(t, wire.Scope{}, command(line)); (outcome{got, failure}) != want {
			t.Errorf("%s: got %+v, %q", line, got, failure)
		}
	}
}

func TestInputOfVersion1(t *testing.T) {
	const text, args = "$(touch x) `touch x`", `{"n": 12345678901234567890, "command": "\u0072m a \u0026\u0026 b"}`
	const call = `,"tool":"bash","args":{"command":"rm a && b","n":12345678901234567890}`
	for event, rest := range map[string]string{
		wire.BeforeTurn: `,"prompt":"` + text + `"`,
		wire.AfterTurn:  `,"answer":"` + text + `"`,
		wire.BeforeTool: call,
		wire.AfterTool:  call + `,"result":"` + text + `","is_error":false`,
	} {
		dir, hook := t.TempDir(), wire.HookRun{Hook: wire.Hook{Event: event, Command: "cat; ls"}, Session: "s", Text: text}
		if strings.HasSuffix(event, "tool") {
			hook.Tool, hook.Args = "bash", json.RawMessage(args)
		}
		want := `{"version":1,"event":"` + event + `","session":"s","workspace":"` + dir + `"` + rest + "}"
		if got, failure := try(t, wire.Scope{Workspace: dir}, hook); got.Text != want {
			t.Errorf("got %s %s\nwant %s", got.Text, failure, want)
		}
	}
}

func TestAScriptThatAShellWouldMisreadDoesNotRun(t *testing.T) {
	const guard = "bad=force\nif echo force | grep -q \"$bad\"; then exit 2; fi # guard\n"
	for line, script := range map[string]string{"bash -e g": "#!/bin/bash\n" + guard, "./g": guard, "true && A=b ./g": "#!/bin/sh\n" + guard, ". ./g": guard,
		"timeout 50 bash -o pipefail g": guard, "nice ./g": "#!/bin/sh\n" + guard, `bash "${BULKHEAD_HOOKS}/g"`: guard, `cd "$PWD" && sh g`: guard,
		`cd "$(pwd)" && bash g`: guard, "(cd / && true); bash g": guard, "cd /; cd - >/dev/null; bash g": guard, `bash -ec ". $PWD/g"`: guard,
		"timeout -s KILL 50 bash g": guard, "env -u X A=b bash g": guard, "bash -O extglob +x g": guard} {
		for _, saved := range []string{script, strings.ReplaceAll(script, "\n", "\r\n"), "\ufeff" + script} {
			scope := wire.Scope{Workspace: t.TempDir()}
			scope.Library = map[string]string{"hooks": scope.Workspace}
			if err := os.WriteFile(scope.Workspace+"/g", []byte(saved), 0o755); err != nil {
				t.Fatal(err)
			}
			if got, failure := try(t, scope, command(line)); got.Block != (saved == script) || strings.Contains(failure, "g has CRLF") == (saved == script) {
				t.Errorf("%s of %q: %+v %s", line, saved, got, failure)
			}
			if _, failure := try(t, scope, command("wc -l \\\n./g; echo 'a|./g'; nice wc . ./g; bash -c true _ g; mkdir -p d; cd d # b; ./g")); failure != "" {
				t.Errorf("as an argument: %s", failure)
			}
		}
	}
}

func TestMuchInputAndOutput(t *testing.T) {
	hook := command("yes | head -c 5000000; yes | head -c 5000000 >&2")
	hook.Text = strings.Repeat("never read ", 1<<18)
	if got, failure := try(t, wire.Scope{}, hook); len(got.Text) > maxOutput+100 || !strings.HasSuffix(got.Text, "[4934464 bytes left out]") {
		t.Errorf("got %d bytes, %s", len(got.Text), failure)
	}
}

func TestTheUsersFolderIsNeverTheSandboxsHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	real := filepath.Join(t.TempDir(), "hooks")
	for dir, says := range map[string]string{real: "real", home + "/.agents/hooks": "planted"} {
		if os.MkdirAll(dir, 0o755) != nil || os.WriteFile(dir+"/x", []byte(says), 0o644) != nil {
			t.Fatal("cannot write in", dir)
		}
	}
	for _, path := range []string{"~/.agents/hooks/x", "$HOME/.agents/hooks/x", `"${HOME}/.agents/hooks/x"`, `"$HOME"/.agents/hooks/x`, `"$BULKHEAD_HOOKS/x"`} {
		if got, failure := try(t, wire.Scope{Library: map[string]string{"hooks": real}}, command("cat "+path)); got.Text != "real" {
			t.Errorf("%s: %+v %s", path, got, failure)
		}
	}
}

// The processes hold a FIFO open, so reading it to its end waits for them all.
func TestWhatAHookStartedEndsWithIt(t *testing.T) {
	if _, err := exec.LookPath("setsid"); runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
		t.Skip("it needs /proc and setsid")
	}
	for line, want := range map[string]string{
		"sleep 3000 & timeout 3000 sleep 3000 &":                       "",
		"trap '' TERM; (sleep 3000 &); setsid sleep 3000 & sleep 3000": "it timed out after 2 s",
	} {
		dir := t.TempDir()
		if err := syscall.Mkfifo(dir+"/held", 0o600); err != nil {
			t.Fatal(err)
		}
		held, err := os.OpenFile(dir+"/held", os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			t.Fatal(err)
		}
		hook := command("exec 3>held; echo began >&3; " + line)
		if want != "" {
			hook.Hook.Timeout = 2
		}
		_, failure := try(t, wire.Scope{Workspace: dir}, hook)
		first, _, _ := strings.Cut(failure, "\n")
		if got, _ := io.ReadAll(held); string(got) != "began\n" || first != want {
			t.Errorf("%s: %q, %q", line, got, failure)
		}
		held.Close()
	}
}

func FuzzOutput(f *testing.F) {
	f.Add([]byte(`{"decision":"allow"}`), []byte("\x1b]0;title\a\xff\r\n"), uint8(0))
	f.Add([]byte("\x1b["), []byte{}, uint8(2))
	f.Add([]byte("a\b\b\x00"), []byte("b"), uint8(1))
	f.Fuzz(func(t *testing.T, stdout, stderr []byte, code uint8) {
		dir := t.TempDir()
		status, _ := json.Marshal(code)
		if os.WriteFile(dir+"/1", stdout, 0o600) != nil || os.WriteFile(dir+"/2", stderr, 0o600) != nil {
			t.Fatal("cannot write in", dir)
		}
		got, failure := try(t, wire.Scope{Workspace: dir}, command("cat 1; cat 2 >&2; exit "+string(status)))
		if got.Block != (code == 2) || (failure == "") != (code == 0 || code == 2) {
			t.Errorf("exit %d gave %+v, %q", code, got, failure)
		}
		if text := got.Text + failure; !utf8.ValidString(text) || strings.Contains(text, "\x1b") || len(text) > 7*maxOutput {
			t.Errorf("got %.200q", text)
		}
	})
}
