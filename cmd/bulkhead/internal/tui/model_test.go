package tui

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func (d *driver) prompts() string {
	var all []string
	for _, r := range d.sent() {
		if r.Prompt != nil {
			all = append(all, *r.Prompt)
		}
	}
	return strings.Join(all, " ")
}

func TestNothingTicksWhileIdleOrWhileACardWaits(t *testing.T) {
	d := working(t)
	d.wait(time.Second)
	if len(d.pending) != 1 {
		t.Errorf("a turn has %d timers", len(d.pending))
	}
	for _, event := range []api.Event{approval("1", "ls"), {Type: api.EventSettled, Call: &api.Call{ID: "1"}}, over(wire.StopDone)} {
		d.events(event)
		if d.wait(time.Second); event.Type != api.EventSettled && len(d.pending) > 0 {
			t.Errorf("still ticking after %s", event.Type)
		}
	}
}

func TestARetryWithdrawsText(t *testing.T) {
	retry := api.Event{Type: api.EventRetry, Retry: &wire.Retry{Reason: "cut", Attempt: 1}}
	d := working(t)
	d.events(text("wrong\n\nalso wr"), retry, text("right"), over(wire.StopDone))
	contains(t, d.transcriptText(), "wr", false)
	expect(t, d.session.answer, "right")

	d = working(t)
	d.events(text(strings.Repeat("- wrong\n", 50)), retry)
	contains(t, d.transcriptText(), "withdrawn", true)
	contains(t, d.live(), "wrong", false)
}

func TestQueuedMessagesGoInOrderOrAreTakenBack(t *testing.T) {
	d := working(t)
	for _, message := range []string{"one", "two", "three"} {
		d.prompt(message)
	}
	d.press(tea.KeyUp)
	contains(t, d.live(), "> three", true)
	expect(t, d.prompts(), "go")
	d.events(over(wire.StopDone))
	expect(t, d.prompts(), "go one")
	d.events(over(wire.StopFailed))
	expect(t, d.prompts(), "go one")
	contains(t, d.live(), "> two\n  three", true)
}

func TestARefusedPromptComesBack(t *testing.T) {
	d := working(t)
	d.tell(composer.WantFiles{})
	d.events(api.Event{Type: api.EventError, Error: &api.Error{Message: "cannot attach it"}})
	contains(t, d.transcriptText(), "cannot attach it", true)
	contains(t, d.live(), "> go", true)
	contains(t, d.live(), "Working", false)
}

func TestAPromptThatWouldEndTheSupervisorComesBack(t *testing.T) {
	for count, sent := range map[int]bool{3: true, 4: false} {
		d := drive(t, 80, 24, Look{}, info())
		s := composer.Submission{Text: "see"}
		for n := range count {
			name := "Image " + strconv.Itoa(n)
			s.Text, s.Attach = s.Text+" ["+name+"]", append(s.Attach, api.Attachment{Name: name, Image: make([]byte, 3<<20)})
		}
		d.tell(s)
		contains(t, d.prompts(), "see", sent)
		contains(t, d.transcriptText(), "too large", !sent)
		contains(t, d.live(), "> "+s.Text, !sent)
	}
}

func TestAPromptThatADeadSupervisorNeverAnsweredComesBack(t *testing.T) {
	for _, heard := range []bool{false, true} {
		d := working(t)
		if heard {
			d.events(text("on it"))
		}
		d.tell(diedMsg{d.session.link, errors.New("gone")})
		contains(t, d.live(), "> go", !heard)
		d.prompt("again")
		sent := d.sent()
		if open := sent[len(sent)-1].Open; open == nil || (open.Resume == "s1") != heard {
			t.Errorf("heard is %v, and it opens %+v", heard, open)
		}
	}
}

func TestAForkIsNotShownAsResumed(t *testing.T) {
	for which, shown := range map[api.Open]bool{{Resume: "s1", Fork: true}: false, {Resume: "s2"}: true} {
		d, next := working(t), info()
		d.events(text("hi"), over(wire.StopDone))
		next.ID, next.Resumed = "s2", true
		d.open(which)
		d.events(api.Event{Type: api.EventSession, Session: &next})
		contains(t, d.transcriptText(), "Resumed", shown)
		if slices.Contains(d.done, effect(loadPast{d.session.link, "s2"})) != shown || !shown && d.session.turns != 1 {
			t.Errorf("%+v: %d turns, after %+v", which, d.session.turns, d.done)
		}
	}
}

func TestACommandRunsOutsideOnlyAtOnceAndOnceRecorded(t *testing.T) {
	outside := composer.Submission{Kind: composer.Outside, Text: "make up"}
	recorded, failed := api.Event{Type: api.EventRecorded}, api.Event{Type: api.EventError, Error: &api.Error{Message: "disk full"}}
	for name, c := range map[string]struct {
		look Look
		act  func(*driver)
		runs bool
	}{
		"recorded":        {act: func(d *driver) { d.tell(outside); d.events(recorded) }, runs: true},
		"not recorded":    {act: func(d *driver) { d.tell(outside); d.events(failed, recorded) }},
		"supervisor died": {act: func(d *driver) { d.tell(outside); d.tell(diedMsg{d.session.link, errors.New("gone")}) }},
		"during a turn":   {act: func(d *driver) { d.prompt("go"); d.tell(outside); d.events(over(wire.StopDone)); d.events(recorded) }},
		"from the model":  {act: func(d *driver) { d.prompt("go"); d.events(text("!!make up\n"), over(wire.StopDone), recorded) }},
		"maybe pasted":    {look: Look{Dumb: true}, act: func(d *driver) { d.tell(outside); d.write("y"); d.wait(time.Minute); d.events(recorded) }},
		"turned off since": {act: func(d *driver) {
			d.noOutside = func() error { return errors.New("it is turned off") }
			d.tell(outside)
			d.events(recorded)
		}},
		"then vouched for": {look: Look{Dumb: true}, act: func(d *driver) { d.tell(outside); d.alone("y"); d.events(recorded) }, runs: true},
	} {
		d := drive(t, 80, 24, c.look, info())
		c.act(d)
		if runs := slices.ContainsFunc(d.done, func(e effect) bool { _, ok := e.(runUnboxed); return ok }); runs != c.runs {
			t.Errorf("%s: runs is %v", name, runs)
		}
	}
}

func TestCtrlCClearsThenInterruptsThenLeaves(t *testing.T) {
	d := working(t)
	d.write("draft")
	d.ctrl('c')
	contains(t, d.live(), "draft", false)
	interrupted := func() bool { return slices.ContainsFunc(d.sent(), func(r api.Request) bool { return r.Interrupt }) }
	if interrupted() {
		t.Error("clearing interrupted")
	}
	if d.ctrl('c'); !interrupted() {
		t.Error("not interrupted")
	}
	if d.ctrl('c'); d.ended {
		t.Error("left without a warning")
	}
	if d.ctrl('c'); !d.ended {
		t.Error("a turn that does not stop holds the user")
	}
}

func TestTypingDoesNotAnswerAPickerThatOpensMeanwhile(t *testing.T) {
	d, picked := working(t), false
	d.write("sa")
	d.pick("Overwrite?", []slash.Choice{{Key: 'y', Label: "Yes"}}, func(int, error) { picked = true })
	if d.write("y"); picked {
		t.Fatal("typing picked")
	}
	if d.alone("y"); !picked {
		t.Fatal("a key by itself did not pick")
	}
	contains(t, d.live(), "> say\n", true)
}

func TestCtrlOUnfolds(t *testing.T) {
	d := working(t)
	d.events(api.Event{Type: api.EventReasoning, Text: "first\nhidden thought"}, api.Event{Type: api.EventUsage, Usage: &wire.Usage{}})
	d.events(ran(call("1", "bash", map[string]string{"command": "ls"}), "hidden output\n2\n3\n4\n5")...)
	contains(t, d.transcriptText(), "hidden", false)
	d.ctrl('o')
	contains(t, d.transcriptText(), "hidden thought", true)
	contains(t, d.transcriptText(), "hidden output", true)
}

func TestEventsThatWaitArriveTogetherAndInOrder(t *testing.T) {
	events := make(chan api.Event, 1000)
	var want, got string
	for n := range cap(events) {
		piece := string(rune('a' + n%26))
		want += piece
		events <- text(piece)
	}
	close(events)
	batches := 0
	coalesce(events, func(batch []api.Event) {
		batches++
		for _, e := range batch {
			got += e.Text
		}
	})
	if expect(t, got, want); batches > 100 {
		t.Errorf("%d batches", batches)
	}
}
