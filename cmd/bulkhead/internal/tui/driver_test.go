package tui

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// driver runs the model alone, on a clock of its own.
type driver struct {
	*model
	t       testing.TB
	clock   time.Time
	width   int
	height  int
	lines   []string
	done    []effect
	pending []time.Time
}

func info() api.SessionInfo {
	return api.SessionInfo{ID: "s1", Workspace: "/w/项目", Profile: "ask", Provider: "anthropic", Model: "model-1",
		Sandbox: sandbox.Isolation{Backend: "bwrap", Strength: sandbox.Full}}
}

func drive(t testing.TB, cols, rows int, look Look, session api.SessionInfo) *driver {
	m, err := newModel(Options{Version: "1.0", Look: look, NeedsSetup: func(error) bool { return false }})
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{model: m, t: t, clock: time.Unix(1e9, 0), width: cols, height: rows}
	d.tell(startMsg{})
	d.events(api.Event{Type: api.EventSession, Session: &session}, api.Event{Type: api.EventProject, Project: &api.ProjectSettings{}})
	return d
}

// working is in a turn, on 80 by 24 cells.
func working(t testing.TB) *driver {
	d := drive(t, 80, 24, Look{}, info())
	d.prompt("go")
	return d
}

func (d *driver) tell(msg tea.Msg) {
	lines, effects := d.step(msg, d.clock, d.width, d.height)
	d.lines, d.done = append(d.lines, lines...), append(d.done, effects...)
	for _, e := range effects {
		if after, ok := e.(wake); ok {
			d.pending = append(d.pending, d.clock.Add(time.Duration(after)))
		}
	}
}

// wait lets time pass, with the wake-ups that were asked for.
func (d *driver) wait(span time.Duration) {
	until := d.clock.Add(span)
	for {
		slices.SortFunc(d.pending, time.Time.Compare)
		if len(d.pending) == 0 || d.pending[0].After(until) {
			d.clock = until
			return
		}
		d.clock, d.pending = d.pending[0], d.pending[1:]
		d.tell(wakeMsg{})
	}
}

func (d *driver) events(events ...api.Event) { d.tell(eventsMsg{d.session.link, events}) }

func (d *driver) prompt(text string) { d.tell(composer.Submission{Text: text, Shown: text}) }

func (d *driver) write(text string) {
	for _, r := range text {
		d.tell(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

func (d *driver) press(code rune) { d.tell(tea.KeyPressMsg{Code: code}) }

func (d *driver) ctrl(code rune) { d.tell(tea.KeyPressMsg{Code: code, Mod: tea.ModCtrl}) }

// alone presses a key with a pause on both sides.
func (d *driver) alone(key string) {
	d.wait(time.Second)
	d.write(key)
	d.wait(time.Second)
}

func (d *driver) sent() (requests []api.Request) {
	for _, e := range d.done {
		if r, ok := e.(send); ok {
			requests = append(requests, api.Request(r))
		}
	}
	return requests
}

func (d *driver) answers() (all string) {
	for _, r := range d.sent() {
		if r.Answer != nil {
			all += r.Answer.Call + ":" + string(r.Answer.Choice) + " "
		}
	}
	return strings.TrimSpace(all)
}

func (d *driver) transcriptText() string { return ansi.Strip(strings.Join(d.lines, "\n")) }

func (d *driver) live() string { return ansi.Strip(strings.Join(d.frame().rows, "\n")) }

func call(id, tool string, args map[string]string) *api.Call {
	encoded, _ := json.Marshal(args)
	return &api.Call{ID: id, Tool: tool, Args: encoded, Verdict: "allow", Reason: "profile ask asks before commands"}
}

func approval(id, command string) api.Event {
	return api.Event{Type: api.EventApproval, Call: call(id, "bash", map[string]string{"command": command}), Approval: &api.Approval{Rule: "bash(go test)"}}
}

func ran(c *api.Call, result string) []api.Event {
	return []api.Event{{Type: api.EventCall, Call: c}, {Type: api.EventResult, Call: c, Result: &api.Result{Text: result}}}
}

func text(piece string) api.Event { return api.Event{Type: api.EventText, Text: piece} }

func over(stop wire.Stop) api.Event {
	return api.Event{Type: api.EventDone, Done: &api.Done{Done: wire.Done{Stop: stop}}}
}

func expect(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func contains(t testing.TB, got, want string, wanted bool) {
	t.Helper()
	if strings.Contains(got, want) != wanted {
		t.Errorf("want %q %v in:\n%s", want, wanted, got)
	}
}
