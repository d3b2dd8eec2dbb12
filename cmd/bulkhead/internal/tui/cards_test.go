package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"bulkhead/supervisor/api"
)

func TestAKeyByItselfAnswers(t *testing.T) {
	for key, want := range map[string]string{"y": "1:once", "Y": "1:once", "s": "1:session", "a": "1:always", "n": "1:no", "x": ""} {
		d := working(t)
		d.events(approval("1", "go test"))
		d.alone(key)
		expect(t, d.answers(), want)
	}
}

func TestTypingNeverAnswersAndIsNeverLost(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		d := working(t)
		typed := rapid.StringOfN(rapid.SampledFrom([]rune("ysant")), 2, 30, -1).Draw(r, "typed")
		cardAt := rapid.IntRange(0, len(typed)).Draw(r, "card")
		for i := range len(typed) + 1 {
			if i == cardAt {
				d.events(approval("1", "go test"))
			}
			gap := pauseTime
			if i == 0 {
				gap = 5 * time.Second
			} else if i == 1 && cardAt == 0 {
				gap = wordTime
			}
			d.wait(time.Duration(rapid.Int64Range(0, int64(gap)-1).Draw(r, "gap")))
			d.write(typed[i:min(i+1, len(typed))])
		}
		d.wait(time.Minute)
		if d.answers() != "" || !strings.Contains(d.live(), "> "+typed) {
			r.Fatalf("answers %q:\n%s", d.answers(), d.live())
		}
	})
}

func TestWhatCameTooEarlyOrWasPastedDoesNotAnswer(t *testing.T) {
	for name, act := range map[string]func(*driver){
		"as it appears": func(d *driver) { d.wait(sightTime - 1); d.write("y") },
		"pasted":        func(d *driver) { d.wait(time.Second); d.tell(tea.PasteMsg{Content: "y"}) },
		"a later line":  func(d *driver) { d.wait(time.Second); d.write("ok"); d.press(tea.KeyEnter); d.write("y") },
		"painted late":  func(d *driver) { d.painted(d.clock.Add(time.Second)); d.wait(time.Second); d.write("y") },
		"editor closed": func(d *driver) { d.wait(time.Second); d.tell(reclaimedMsg{}); d.write("y") },
	} {
		t.Run(name, func(t *testing.T) {
			d := working(t)
			d.events(approval("1", "go test"))
			act(d)
			d.wait(time.Minute)
			expect(t, d.answers(), "")
			contains(t, d.live(), "> y", true)
			d.alone("y")
			expect(t, d.answers(), "1:once")
		})
	}
}

func TestCardsQueueAndAKeyForAWithdrawnOneAnswersNoOther(t *testing.T) {
	d := working(t)
	d.events(approval("1", "first"), approval("2", "second"), approval("3", "third"))
	contains(t, d.live(), "2 more questions", true)
	d.wait(time.Second)
	d.write("y")
	d.events(api.Event{Type: api.EventSettled, Call: &api.Call{ID: "1"}})
	d.wait(time.Minute)
	contains(t, d.transcriptText(), "Not answered: bash first", true)
	d.alone("n")
	d.events(api.Event{Type: api.EventCall, Call: call("3", "bash", nil)})
	d.alone("y")
	expect(t, d.answers(), "2:no")
}

func tallCommand() string {
	var lines []string
	for n := range 100 {
		lines = append(lines, fmt.Sprintf("step-%03d", n))
	}
	return strings.Join(lines, "\n")
}

func TestATallCardIsShownWholeBeforeItCanBeAllowed(t *testing.T) {
	for name, c := range map[string]struct {
		rows int
		next func(*driver)
	}{
		"paged":     {24, func(d *driver) { d.press(tea.KeyPgDown) }},
		"printed":   {24, func(d *driver) { d.ctrl('o') }},
		"tiny pane": {6, nil},
	} {
		t.Run(name, func(t *testing.T) {
			d := working(t)
			d.height = c.rows
			d.events(approval("1", tallCommand()))
			seen := d.live()
			for !d.cards[0].read {
				for _, key := range []string{"y", "s", "a"} {
					d.alone(key)
				}
				if d.answers() != "" {
					t.Fatalf("allowed unread:\n%s", seen)
				}
				c.next(d)
				seen += d.live()
			}
			for line := range strings.SplitSeq(tallCommand(), "\n") {
				contains(t, seen+d.transcriptText(), line, true)
			}
			d.alone("y")
			expect(t, d.answers(), "1:once")
		})
	}
}
