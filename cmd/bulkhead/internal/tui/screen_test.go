package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"pgregory.net/rapid"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// held is the scrollback and the screen, without space at the ends.
func held(e *vt.Emulator) string {
	var all string
	for _, line := range e.Scrollback().Lines() {
		all += line.String() + "\n"
	}
	var lines []string
	for line := range strings.Lines(all + e.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

func TestTheTerminalHoldsTheTranscriptOnceAndThenTheFrame(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cols, rows := 20, rapid.IntRange(2, 12).Draw(r, "rows")
		e, s := vt.NewEmulator(cols, rows), &screen{}
		line := rapid.SampledFrom([]string{"a", "日本語 🎉", strings.Repeat("x", 20), "\x1b[1mbold\x1b[m"})
		var transcript []string
		for range 8 {
			finished := rapid.SliceOfN(line, 0, 30).Draw(r, "finished")
			live := frame{rows: rapid.SliceOfN(line, 1, rows).Draw(r, "live"), cursor: rapid.Bool().Draw(r, "cursor")}
			live.y = rapid.IntRange(0, len(live.rows)-1).Draw(r, "y")
			_, _ = e.WriteString(s.paint(finished, live, cols))
			transcript = append(transcript, finished...)
			if got, want := held(e), ansi.Strip(strings.Join(append(transcript, live.rows...), "\n")); got != want {
				r.Fatalf("got:\n%s\nwant:\n%s", got, want)
			}
			if again := s.paint(nil, live, cols); again != "" {
				r.Fatalf("an unchanged frame was drawn: %q", again)
			}
		}
		_, _ = e.WriteString(s.leave())
		if got := held(e); got != ansi.Strip(strings.Join(transcript, "\n")) {
			r.Fatalf("left behind:\n%s", got)
		}
	})
}

// story goes through each kind of screen, and calls shot at each.
func story(d *driver, shot func(name string)) {
	d.prompt("修复 the 测试 that fails 🎉, and tell me why it failed in the first place")
	d.events(api.Event{Type: api.EventReasoning, Text: "Look at the parser first.\nThen the test."}, text("I will read **both** files. 两个文件 🚀"),
		api.Event{Type: api.EventUsage, Usage: &wire.Usage{InputTokens: 42_000, Window: 200_000, Cost: 0.13}})
	d.events(ran(call("1", "read", map[string]string{"path": "解析.go"}), "")...)
	d.events(ran(call("2", "read", map[string]string{"path": "解析_test.go"}), "")...)
	d.events(approval("3", "go test ./... -run '测试🎉' \u202e&& echo done"), approval("4", tallCommand()))
	d.write("also 日本語")
	d.wait(time.Second)
	shot("an approval, over a draft")
	d.alone("y")
	shot("a tall card")
	d.alone("t")
	d.write("too long")
	d.press('\r')
	test := call("3", "bash", map[string]string{"command": "go test ./..."})
	d.events(api.Event{Type: api.EventCall, Call: test}, api.Event{Type: api.EventProgress, Call: test, Text: "ok  解析 ✅\n"})
	d.prompt("then commit 🙏")
	shot("working, with a message queued")
	d.events(api.Event{Type: api.EventResult, Call: test, Result: &api.Result{Text: "ok  解析 ✅"}}, text("Fixed:\n\n- `宽` counted as one cell\n- 🎉 too"))
	done := over(wire.StopInterrupted)
	done.Done.Changes = &api.Changes{Total: 1}
	d.events(done)
	d.pick("Which model?", []slash.Choice{{Label: "模型 one", Detail: "quick ⚡"}, {Label: "model two"}}, func(int, error) {})
	d.tell(wakeMsg{})
	shot("a picker")
}

func TestGoldenScreens(t *testing.T) {
	weak := info()
	weak.Sandbox = sandbox.Isolation{Backend: "landlock", Strength: sandbox.Reduced, Gaps: []string{"other processes are visible"}}
	for name, c := range map[string]struct {
		cols    int
		look    Look
		session api.SessionInfo
	}{
		"40": {40, Look{}, weak}, "80": {80, Look{}, info()}, "200": {200, Look{}, info()},
		"minimal": {80, Look{Minimal: true}, weak}, "accessible": {80, Look{Accessible: true}, weak},
	} {
		t.Run(name, func(t *testing.T) {
			golden.Check(t, "screens-"+name, film(t, drive(t, c.cols, 24, c.look, c.session), story))
		})
	}
}

// film returns each shot of a story as a terminal shows it.
func film(t *testing.T, d *driver, story func(*driver, func(string))) string {
	e := vt.NewEmulator(d.width, d.height)
	var p painter = &screen{}
	if d.look.plain() {
		p = &teletype{}
	}
	var shots strings.Builder
	story(d, func(name string) {
		for _, line := range append(d.frame().rows, d.lines...) {
			if ansi.StringWidth(line) > d.width && !d.look.plain() {
				t.Errorf("too wide: %q", line)
			}
		}
		_, _ = e.WriteString(p.paint(d.lines, d.frame(), d.width))
		d.lines = nil
		fmt.Fprintf(&shots, "=== %s\n", name)
		for line := range strings.Lines(e.String() + "\n") {
			shots.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
	})
	return shots.String()
}

func TestAFrameFitsAnyTerminal(t *testing.T) {
	for _, cols := range []int{1, 2, 7, 19, 500} {
		for _, rows := range []int{1, 2, 5, 13, 100} {
			d := drive(t, cols, rows, Look{}, info())
			story(d, func(name string) {
				if f := placed(d.frame(), cols); len(f.rows) > rows || f.y >= len(f.rows) || f.x >= cols {
					t.Errorf("%s on %d by %d: %+v", name, cols, rows, f)
				}
			})
		}
	}
}
