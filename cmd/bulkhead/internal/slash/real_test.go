//go:build unix

package slash

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

func TestMain(m *testing.M) { harness.Main(m) }

// live is a fake surface in front of a real supervisor. Its model runs each prompt that starts with $ in the shell.
type live struct {
	*fake
	user  *harness.User
	model *scripted.Server
	stop  func()
}

func newLive(t *testing.T, u *harness.User) *live {
	u.NeedSandbox("auto")
	l := &live{fake: &fake{t: t, home: u.Home}, user: u, stop: func() {}}
	l.useHome()
	ran := map[string]bool{}
	l.model = harness.Model(t, func(r *scripted.Request) scripted.Reply {
		_, command, found := strings.Cut(r.Prompts[len(r.Prompts)-1], "$ ")
		if !found || ran[command] {
			return scripted.Say("Done.")
		}
		ran[command] = true
		return scripted.Do(scripted.Use("bash", catalog.BashArgs{Command: command}))
	})
	l.state.Flags = api.Flags{Provider: "anthropic", Model: "scripted", BaseURL: l.model.URL, Profile: "write"}
	l.reopen = l.start
	t.Cleanup(func() { l.stop() })
	if err := l.start(api.Open{}); err != nil {
		t.Fatal(err)
	}
	return l
}

func (l *live) start(which api.Open) error {
	l.stop()
	cmd := l.user.Program(filepath.Join(harness.Bin(l.t), "bulkhead-supervisor"))
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	l.stop = func() { in.Close(); _ = cmd.Wait() }
	requests, events := json.NewEncoder(in), json.NewDecoder(out)
	l.serve = func(r api.Request, answer api.EventType) (api.Event, error) {
		if r.Files { // as the client does
			e, err := l.serve(api.Request{Consult: &api.Consult{Service: wire.ToolListing}}, api.EventConsulted)
			if err == nil {
				e.Files, err = relayed.Unpack[*relayed.Listing](e.Consulted.Data)
			}
			return e, err
		}
		for err := requests.Encode(r); ; {
			var e api.Event
			if err == nil {
				err = events.Decode(&e)
			}
			switch {
			case err != nil || e.Type == answer:
				return e, err
			case e.Type == api.EventError:
				return e, e.Error
			case e.Type == api.EventApproval:
				err = requests.Encode(api.Request{Answer: &api.Answer{Call: e.Call.ID, Choice: api.Always}})
			}
		}
	}
	if err := requests.Encode(l.user.Hello(api.Owner, l.state.Flags)); err != nil {
		return err
	}
	_, err := l.Request(l.t.Context(), api.Request{Open: &which}, api.EventSession)
	return err
}

func (l *live) turn(prompt string) scripted.Request {
	l.t.Helper()
	if _, err := l.serve(api.Request{Prompt: &prompt}, api.EventDone); err != nil {
		l.t.Fatal(err)
	}
	l.state.Turns++
	all := l.model.Requests()
	return all[len(all)-1]
}

// holds takes names and their content, which is empty for a missing file.
func (l *live) holds(files ...string) {
	l.t.Helper()
	for i := 0; i < len(files); i += 2 {
		if got, err := os.ReadFile(filepath.Join(l.user.Workspace, files[i])); string(got) != files[i+1] || (err != nil) != (files[i+1] == "") {
			l.t.Fatalf("%s holds %q (%v), not %q", files[i], got, err, files[i+1])
		}
	}
}

func TestUndoInAnOpenSession(t *testing.T) {
	for name, user := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			u := user(t)
			u.Write("a", "old\n")
			l := newLive(t, u)
			l.do("/checkpoints").says("no checkpoints")
			l.do("/undo").says("ERROR", "nothing to undo")
			l.do("/diff").says("ERROR", "left to review")
			l.turn("$ echo new >a; echo b >'b b'")
			l.do("/undo").says("Went back to before turn 1").lacks("ASK")
			l.holds("a", "old\n", "b b", "")
			l.do("/redo").says("Went back to before undo")
			l.holds("a", "new\n", "b b", "b\n")
			l.do(`/undo @"b b"`).says("remove  b b")
			u.Write("a", "mine\n")
			l.do("/undo", "No").says("1 file changed since", "Nothing was changed")
			l.do("/undo").says("Nothing was changed")
			l.holds("a", "mine\n")
			l.do("/undo", "Yes").says("revert  a")
			l.holds("a", "old\n")
			l.do("/redo").says("Went back")
			l.holds("a", "mine\n")
			l.turn("$ echo again >a; echo c >c")
			u.Write("c", "mine\n")
			l.do("/undo", "Keep").says("leave   c")
			l.holds("a", "mine\n", "c", "mine\n")
			l.do("/checkpoints").says("undone", "echo again")
			l.do("/undo 99").says("ERROR", "/checkpoints shows")
			l.stop()
			if r := u.Run("audit", "verify"); r.Code != 0 {
				t.Error(r)
			}
		})
	}
}

func TestReview(t *testing.T) {
	u := harness.New(t)
	lines := func(first, last string) string { return first + strings.Repeat("\nsame", 20) + "\n" + last + "\n" }
	u.Write("a", lines("one", "two"))
	u.Write("c gone", "c\n")
	l := newLive(t, u)
	l.turn(`$ sed -i 's/one/ONE/; s/two/TWO/' a; printf '\0' >b.bin; rm 'c gone'; echo d >d; echo e >.envrc`)
	l.do("/diff", "Revert", "Revert").says(".envrc can run by itself", "Nothing was reverted")
	l.do("/diff", "Show").says("+++ b/.envrc", "-one\n+ONE", "-two\n+TWO", "added b.bin", "+++ /dev/null", "Nothing was reverted")
	l.holds(".envrc", "e\n")
	l.do("/diff", "Revert", "Keep", "Revert", "Revert", "Revert", "Keep all").says("a (3 of 6)", "restore c gone")
	l.holds(".envrc", "", "a", lines("ONE", "two"), "b.bin", "", "c gone", "c\n", "d", "d\n")
	l.do("/diff a", "Revert the whole").says("revert  a").lacks("later edits")
	l.holds("a", lines("one", "two"), "d", "d\n")
	l.do("/undo").says("remove  d")
}

func TestSettingsAndRulesInAnOpenSession(t *testing.T) {
	u := harness.New(t)
	u.Write(".bulkhead/commands/audit.md", "Audit $1")
	l := newLive(t, u)
	l.do("/audit auth").says(`PROMPT "Audit auth"`)
	l.do("/model other").says("The model is other, from anthropic.")
	l.do("/profile sleepy").says("ERROR", "sleepy")
	l.do("/profile ask").says("The profile is ask.")
	if asked := l.turn("$ touch made"); asked.Model != "other" {
		t.Error(asked.Model)
	}
	l.do("/permissions").says("saved", "touch")
	l.do("/permissions forget", "").says("Forgot")
	l.do("/permissions").says("No rule")
	l.do("/sandbox").says("shell")
	l.do("/health").says(u.Workspace, "other", "memories: ")
	l.do("/login").says("read its key again")
	l.turn("and on")
}

func TestSessions(t *testing.T) {
	u := harness.New(t)
	l := newLive(t, u)
	first := l.state.Session.ID
	remembers := func(want ...string) {
		t.Helper()
		if got := l.turn(want[len(want)-1]).Prompts; len(got) != len(want) || !strings.Contains(got[0], want[0]) {
			t.Fatalf("the model has %q, not %q", got, want)
		}
	}
	remembers("oak")
	l.do("/rename", "my trees").says("named my trees")
	l.do("/fork branch").says("a copy of session "+first, "named branch")
	remembers("oak", "elm")
	l.do("/new").says("REOPEN")
	remembers("ash")
	l.do("/sessions").says(fmt.Sprintf("* %s", l.state.Session.ID), "my trees", "branch", "ash")
	l.do("/resume branch").says("REOPEN")
	remembers("oak", "elm", "fir")
	l.do("/resume branch").says("ERROR that is this session")
	l.do("/resume nothing").says("ERROR").lacks("REOPEN")
	l.do("/resume", "my trees").says(first)
	remembers("oak", "yew")

	l.do("/export").says("Wrote " + u.Workspace + "/bulkhead-" + first)
	l.do("/export ~/all of it.json").says("Wrote")
	if text := u.Read(filepath.Join(u.Home, "all of it.json")); !json.Valid([]byte(text)) || !strings.Contains(text, "yew") {
		t.Error(text)
	}
	l.do("/export ~/all of it.json").says("ERROR", "exists")
	if err := os.Symlink(u.Home, filepath.Join(u.Workspace, "docs")); err != nil {
		t.Fatal(err)
	}
	l.do("/export docs/a.md").says("ERROR cannot export")
	l.do("/export a.md").says("Wrote")
}
