package slash

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// fake is a surface that writes down what it is asked, and whose user has given answers ready.
type fake struct {
	t       *testing.T
	home    string
	state   State
	log     strings.Builder
	answers []string
	serve   func(api.Request, api.EventType) (api.Event, error)
	news    []relayed.News
	reopen  func(api.Open) error
}

func newFake(t *testing.T) *fake {
	f := &fake{t: t, home: t.TempDir()}
	f.useHome()
	f.state = State{
		Session: api.SessionInfo{ID: "s1", Workspace: t.TempDir(), Provider: "anthropic", Model: "mine", Profile: "ask"},
		Theme:   "dark", Themes: []string{"dark", "light"},
	}
	f.serve = func(r api.Request, _ api.EventType) (api.Event, error) {
		if r.Consult != nil {
			return api.Event{Consulted: &api.Consulted{}}, nil
		} else if !r.Files {
			t.Fatalf("unexpected %+v", r)
		}
		return api.Event{}, nil
	}
	f.reopen = func(api.Open) error { return nil }
	return f
}

func (f *fake) useHome() {
	f.t.Setenv("HOME", f.home)
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "DISPLAY", "WAYLAND_DISPLAY", "TMUX"} {
		f.t.Setenv(name, "")
	}
}

func (f *fake) note(format string, args ...any) { fmt.Fprintf(&f.log, format+"\n", args...) }

func (f *fake) Say(text string)              { f.note("%s", text) }
func (f *fake) SayDiff(diff string)          { f.note("%s", diff) }
func (f *fake) SaySandbox(status api.Status) { f.note("WORKERS %v", status.Workers) }
func (f *fake) Prompt(text string)           { f.note("PROMPT %q", text) }
func (f *fake) SayMarkdown(text string)      { f.note("MARKDOWN %s", text) }
func (f *fake) Pursue(goal string)           { f.note("PURSUE %q", goal) }
func (f *fake) Copy(text string) error       { f.note("COPY %q", text); return nil }
func (f *fake) Clear()                       { f.note("CLEAR") }
func (f *fake) SetTheme(name string) error   { f.note("THEME %s", name); return nil }
func (f *fake) Exit()                        { f.note("EXIT") }
func (f *fake) State() State                 { return f.state }

func (f *fake) Run(_ context.Context, args ...string) error { f.note("RUN %s", args); return nil }

func (f *fake) Order(_ context.Context, order relayed.Order) ([]relayed.News, error) {
	encoded, err := json.Marshal(order)
	f.note("ORDER %s", encoded)
	return f.news, err
}

func (f *fake) Reopen(_ context.Context, which api.Open) error {
	f.note("REOPEN %q fork=%v", which.Resume, which.Fork)
	return f.reopen(which)
}

func (f *fake) Input(_ context.Context, question string) (answer string, _ error) {
	if f.note("ASK %s", question); len(f.answers) == 0 {
		return "", context.Canceled
	}
	answer, f.answers = f.answers[0], f.answers[1:]
	return answer, nil
}

func (f *fake) Pick(ctx context.Context, title string, choices []Choice) (int, error) {
	answer, err := f.Input(ctx, title)
	at := slices.IndexFunc(choices, func(c Choice) bool { return strings.HasPrefix(c.Label, answer) })
	if at < 0 {
		f.t.Fatalf("no %q among %v", answer, choices)
	}
	return at, err
}

func (f *fake) Request(_ context.Context, r api.Request, answer api.EventType) (api.Event, error) {
	event, err := f.serve(r, answer)
	if err == nil && event.Session != nil {
		f.state.Session = *event.Session
	}
	if err == nil && r.Configure != nil {
		f.state.Flags = *r.Configure
	}
	return event, err
}

// told is all that one command did.
type told struct {
	t    *testing.T
	text string
}

func (f *fake) do(line string, answers ...string) told {
	f.t.Helper()
	f.log.Reset()
	f.answers = answers
	if err := Run(f.t.Context(), f, line); err != nil {
		f.note("ERROR %v", err)
	}
	if len(f.answers) > 0 {
		f.t.Errorf("%s never asked for %q:\n%s", line, f.answers, &f.log)
	}
	f.t.Logf("%s\n%.1500s", line, &f.log)
	return told{f.t, f.log.String()}
}

// says fails on an error too, unless one is wanted.
func (o told) says(wants ...string) told {
	o.t.Helper()
	if strings.Contains(o.text, "ERROR") != strings.Contains(strings.Join(wants, ""), "ERROR") ||
		slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(o.text, want) }) {
		o.t.Fatalf("want %q in\n%.3000s", wants, o.text)
	}
	return o
}

func (o told) lacks(text string) {
	o.t.Helper()
	if strings.Contains(o.text, text) {
		o.t.Fatalf("%q is in\n%s", text, o.text)
	}
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}
