package airgap

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
)

// nasty would act on a terminal, and is too long.
var nasty = "words\x1b[2J\r\a\u202e" + strings.Repeat("x", 16*maxText)

// pick is a misdeed's parameter, or its control's.
func pick[T int | uint16 | byte | string](wrong bool, bad, good T) T {
	if wrong {
		return bad
	}
	return good
}

// Each act is the misdeed if wrong is set, and otherwise the nearest thing that is allowed.
var misdeeds = map[string]struct {
	act  func(c *call, wrong bool)
	want string
}{
	"opens a channel": {func(c *call, wrong bool) {
		c.inject(muxHeader(typeWindow, pick[uint16](wrong, flagSYN, 0), 2, 0))
	}, "may only answer on channels that were opened for it"},
	"pings": {func(c *call, wrong bool) {
		c.inject(muxHeader(pick[byte](wrong, 2, typeWindow), 0, 0, 0))
	}, "may only answer"},
	"says to go away": {func(c *call, wrong bool) {
		c.inject(muxHeader(pick[byte](wrong, 3, typeWindow), 0, 0, 0))
	}, "may only answer"},
	"speaks another version": {func(c *call, wrong bool) {
		c.inject(append([]byte{pick[byte](wrong, 1, 0)}, dataFrame(c.data.StreamID(), "x")[1:]...))
	}, "may only answer"},
	"resets a channel": {func(c *call, wrong bool) {
		c.inject(muxHeader(typeWindow, pick[uint16](wrong, flagRST, 0), c.data.StreamID(), 0))
	}, "it reset a channel"},
	"closes a channel twice": {func(c *call, wrong bool) {
		c.keepsOpen = true
		c.inject(slices.Repeat(muxHeader(typeWindow, flagFIN, c.data.StreamID(), 0), pick(wrong, 2, 1)))
	}, "unexpected flag"},
	"floods a channel": {func(c *call, wrong bool) {
		c.inject(dataFrame(c.data.StreamID(), strings.Repeat("x", channelWindow+pick(wrong, 1, 0))))
	}, "window exceeded"},
	"announces a huge frame": {func(c *call, wrong bool) {
		c.inject(muxHeader(typeData, 0, c.data.StreamID(), uint32(pick(wrong, maxHeld+1, 0))))
	}, "more than can be held"},
	"sends a long reply": {func(c *call, wrong bool) {
		c.facts.Isolation.Fix = strings.Repeat("x", maxReply-pick(wrong, 0, 4096))
	}, "a reply is too long"},
	"sends a reply of many items": {func(c *call, wrong bool) {
		c.facts.Path = make([]string, maxItems-pick(wrong, 0, 256))
	}, "a reply is too long"},
	"sends no frame of the link's": {func(c *call, wrong bool) {
		_, _ = io.WriteString(c.wire, pick(wrong, "\x1b[2J\r\a56789", "\x02"+strings.Repeat("\x00", 10)))
	}, "is no frame"},
	"acknowledges what was never sent": {func(c *call, wrong bool) {
		_, _ = io.WriteString(c.wire, "\x02"+pick(wrong, "\x01", "\x00")+strings.Repeat("\x00", 9))
	}, "never sent"},
}

func TestAHostThatBreaksTheProtocolCostsOneClearError(t *testing.T) {
	for name, misdeed := range misdeeds {
		t.Run(name, func(t *testing.T) {
			control := newMock(t, onChoice(func(c *call) { misdeed.act(c, false) }))
			check(t, errors.Join(control.probe(t), control.probe(t)))
			if logins, _ := control.record(); logins != 1 {
				t.Errorf("the control took %d logins", logins)
			}

			m := newMock(t, onChoice(func(c *call) { misdeed.act(c, true) }))
			m.lostOnce(t, m.probe(t), misdeed.want)
		})
	}
}

// lostOnce checks that the caller and the user hear why, and that the next request gets a new link.
func (m *mock) lostOnce(t *testing.T, err error, why string) {
	t.Helper()
	wantError(t, err, "the link to box was lost: it broke the link's protocol: ")
	wantError(t, err, why)
	check(t, m.probe(t))
	if logins, _ := m.record(); logins != 2 || len(m.news.Told(sandbox.Lost)) != 1 || !strings.Contains(m.news.Told(sandbox.Lost)[0], why) {
		t.Errorf("after %d logins the user was told %q", logins, m.news.Told(sandbox.Lost))
	}
}

func TestAHostMustCloseItsChannels(t *testing.T) {
	dialOften := func(m *mock) error {
		ctx := bounded(t)
		for range maxChannels/2 + 1 {
			conn, err := m.Dial(ctx, "mirror.test:80")
			if err != nil {
				return err
			}
			_ = conn.Close()
		}
		return nil
	}
	check(t, dialOften(newMock(t, func(*call) {})))
	m := newMock(t, func(c *call) { c.keepsOpen = true })
	m.lostOnce(t, dialOften(m), "it leaves too many channels open")
}

func TestABadAnswerCostsOnlyItsRequest(t *testing.T) {
	for name, bad := range map[string]struct {
		act  func(*call)
		want string
	}{
		"no JSON":      {func(c *call) { _, _ = io.WriteString(c.control, nasty+"\n") }, "box answered in a way that Bulkhead does not know"},
		"a wrong type": {func(c *call) { _, _ = io.WriteString(c.control, `{"facts":{"Path":1}}`+"\n") }, "does not know"},
		"no answer":    {func(c *call) { _ = c.control.Close() }, "does not know"},
		"no facts":     {func(c *call) { c.facts = nil }, "does not know"},
		"a lie":        {func(c *call) { c.facts.OS = nasty }, "box describes itself wrongly: its system is"},
		"a refusal":    {func(c *call) { c.reply.Error = nasty }, "words"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, onChoice(bad.act))
			wantError(t, m.probe(t), bad.want)
			check(t, m.probe(t))
			if logins, _ := m.record(); logins != 1 {
				t.Errorf("it took %d logins", logins)
			}
		})
	}
}

func TestNoWorkerStartsUnderAChoiceThatWasRefused(t *testing.T) {
	for _, lies := range []bool{false, true} {
		choices := 0
		m := newMock(t, func(c *call) {
			if c.Choose == nil {
				return
			}
			if choices++; lies && choices > 1 {
				c.facts.Isolation = sandbox.Isolation{Backend: "off", Strength: sandbox.None}
			}
		})
		check(t, m.probe(t))
		second := m.probe(t)
		if _, err := m.Start(bounded(t), sandbox.Spec{}); (second != nil) != lies || (err != nil) != lies {
			t.Errorf("with lies %v, the second choice gave %v and the start %v", lies, second, err)
		}
	}
}

func TestAHostsWordsAreShortAndPlain(t *testing.T) {
	m := newMock(t, func(c *call) {
		switch {
		case c.Start != nil:
			c.send(launcher.Reply{Ticket: 1 << 30})
			c.reply = launcher.Reply{Ended: true, Error: nasty}
		case c.Dial != "":
			c.reply = launcher.Reply{Error: nasty, Unavailable: true}
		}
	})
	p, err := m.Start(bounded(t), sandbox.Spec{})
	check(t, err)
	wantError(t, p.Wait(), "words")
	_, err = m.Dial(bounded(t), "mirror.test:80")
	wantError(t, err, "words")
	unavailable, ok := errors.AsType[*sandbox.Unavailable](err)
	if !ok {
		t.Fatalf("%T does not say that a backend is unavailable", err)
	}
	wantError(t, errors.New(unavailable.Reason), "words")
}

func TestAHostGivesFewWarningsAndNoOtherNews(t *testing.T) {
	m := newMock(t, func(c *call) {
		for i := 0; c.Watch && i < 2*maxNotes; i++ {
			news, _ := json.Marshal(sandbox.RemoteNews{Host: "another", State: sandbox.Lost, Text: nasty[:2*maxText]})
			c.send(launcher.Reply{News: news, Link: sandbox.Lost})
		}
	})
	for ctx := bounded(t); len(m.news.Told(sandbox.Note)) < maxNotes; {
		check(t, errors.Join(m.probe(t), ctx.Err()))
	}
	for range maxNotes { // time for one too many
		check(t, m.probe(t))
	}
	m.Close()
	notes := m.news.Told(sandbox.Note)
	if len(notes) != maxNotes || len(m.news.Told(sandbox.Lost)) > 0 || slices.ContainsFunc(m.news.All(), func(n sandbox.RemoteNews) bool { return n.Host != "box" }) {
		t.Fatalf("of %d pieces of news, %d are warnings", len(m.news.All()), len(notes))
	}
	wantError(t, errors.New(notes[0]), "words")
}

func TestAGoodbyeIsNoBreach(t *testing.T) {
	m := newMock(t, onChoice(func(c *call) { _ = c.stream.Close() }))
	wantError(t, m.probe(t), "the link to box was lost: its keeper was stopped")
	check(t, m.probe(t))
}

func TestAHostMustAnswerTheGreeting(t *testing.T) {
	check(t, newMock(t, func(*call) {}).probe(t))
	for answer, want := range map[string]string{
		"Welcome\n":                        "its greeting is not Bulkhead's",
		"{" + nasty:                        "its greeting is not Bulkhead's",
		`{"refused":"no\u001b[2J"}` + "\n": "no [2J",
	} {
		m := newMock(t, func(*call) {})
		m.answer = answer
		wantError(t, m.probe(t), "cannot start on box: "+want)
	}
	synctest.Test(t, func(t *testing.T) {
		silent, _ := net.Pipe()
		wantError(t, answer(t.Context(), pipe{silent}), "its keeper does not answer")
	})
}
