package chat

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/bots"
)

func cost(service bots.Service, text string) (n int) {
	for _, r := range text {
		n += service.Cost(r)
	}
	return n
}

func TestSplitKeepsEverythingAndSettles(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		service, room := rapid.SampledFrom(bots.Services()).Draw(t, "service"), rapid.IntRange(4, 30).Draw(t, "room")
		texts := rapid.StringOf(rapid.SampledFrom([]rune("aa \n*é😀")))
		text, more := texts.Draw(t, "text"), texts.Draw(t, "more")
		parts := split(text, service, room)
		if strings.Join(parts, "") != text || slices.ContainsFunc(parts, func(p string) bool { return p == "" || !utf8.ValidString(p) || cost(service, p) > room }) {
			t.Fatalf("%q", parts)
		}
		if whole := max(0, len(parts)-1); !slices.Equal(split(text+more, service, room)[:whole], parts[:whole]) {
			t.Fatalf("more text changes %q", parts)
		}
	})
}

func TestHiddenCharactersShowAsText(t *testing.T) {
	const text = "a\x1b[2J\u202eb\u200f\u061c\tשל 👩\u200d💻\xff⇥a\u030a"
	if got, want := prose(text), `a\x1b[2J\u202eb\u200f\u061c    של 👩`+"\u200d"+`💻\xff⇥a`+"\u030a"; got != want {
		t.Errorf("prose gives %q", got)
	}
	if got, want := exact(text), `a\x1b[2J\u202eb\u200f\u061c⇥\u05e9\u05dc 👩\u200d💻\xff\u21e5a\u030a`; got != want {
		t.Errorf("exact gives %q", got)
	}
}

func FuzzText(f *testing.F) {
	f.Add("a\u202e\r\n\tb")
	f.Fuzz(func(t *testing.T, text string) {
		for _, safe := range []string{prose(text), exact(text)} {
			if !utf8.ValidString(safe) || strings.ContainsFunc(safe, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
				t.Errorf("%q", safe)
			}
		}
	})
}

func command(service bots.Service, text string) *card {
	args := must(json.Marshal(map[string]string{"command": text}))
	return newCard(service, api.Call{ID: "c1", Tool: "bash", Args: args, Reason: "it asks"}, api.Approval{}, api.SessionInfo{})
}

func TestACardHasAllOfTheCallOrTooManyParts(t *testing.T) {
	for _, service := range bots.Services() {
		for _, lines := range []int{1, 30, 250, 400} {
			c := command(service, strings.Repeat(strings.Repeat("語", 99)+"\n", lines)+"the end")
			if whole := strings.Join(c.parts, ""); strings.Count(whole, "語") != 99*lines || !strings.Contains(whole, "\n│ the end\n") {
				t.Errorf("%s: some of %d lines is missing", service, lines)
			}
			for _, outcome := range []string{"", "Allowed for this session."} {
				c.outcome = outcome
				for i, post := range c.posts() {
					if cost(service, post.Text) > service.Room() || (post.Buttons != nil) != (outcome == "" && i == len(c.parts)-1) {
						t.Errorf("%s: part %d costs %d and has %v", service, i, cost(service, post.Text), post.Buttons)
					}
				}
			}
		}
	}
}

// wall is a chat behind a worker that fails as it is told to. Its tests run on a clock of their own.
type wall struct {
	faults   []*bots.Fault
	messages []bots.Post
	requests int
	// mu is only for a test that looks while the page is painted.
	mu sync.Mutex
}

func (w *wall) ask(_ context.Context, ask bots.Ask) bots.Answer {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.requests++; len(w.faults) > 0 {
		fault := w.faults[0]
		if w.faults = w.faults[1:]; fault != nil {
			return bots.Answer{Fault: fault}
		}
	}
	at, err := strconv.Atoi(ask.Post.ID)
	if err != nil {
		w.messages, at = append(w.messages, bots.Post{}), len(w.messages)+1
	}
	w.messages[at-1] = *ask.Post
	return bots.Answer{ID: fmt.Sprint(at)}
}

// painted returns the texts that the chat has once write's page is finished.
func (w *wall) painted(t *testing.T, write func(*page)) (texts []string, err error) {
	synctest.Test(t, func(t *testing.T) {
		p := newPage(voice{bots.Discord, w.ask, slog.New(slog.DiscardHandler)}, "1")
		done := make(chan error)
		go func() { done <- p.paint(t.Context()) }()
		write(p)
		p.finish()
		err = <-done
	})
	for _, m := range w.messages {
		texts = append(texts, m.Text)
	}
	return texts, err
}

func TestAStreamIsEditedInPlaceOnceASecond(t *testing.T) {
	var w wall
	texts, err := w.painted(t, func(p *page) {
		for range 500 {
			p.stream("a")
			time.Sleep(10 * time.Millisecond)
		}
	})
	if err != nil || !slices.Equal(texts, []string{strings.Repeat("a", 500)}) || w.requests < 5 || w.requests > 7 {
		t.Errorf("%d requests gave %q, %v", w.requests, texts, err)
	}
}

func TestWithdrawnTextLeavesTheChat(t *testing.T) {
	var w wall
	texts, _ := w.painted(t, func(p *page) {
		p.line("kept")
		p.stream(strings.Repeat("wrong ", 500))
		time.Sleep(time.Minute)
		p.withdraw()
		p.stream("right")
	})
	if !slices.Equal(texts, []string{"kept\n\nright", "…"}) {
		t.Errorf("%q", texts)
	}
}

func TestAnAnswerOutlastsFaults(t *testing.T) {
	w := wall{faults: []*bots.Fault{{Kind: bots.Limited, Wait: time.Hour}, {Kind: bots.Passing}, nil, nil, {Kind: bots.Gone}}}
	texts, err := w.painted(t, func(p *page) {
		p.stream("one")
		time.Sleep(2 * time.Hour)
		p.stream(" two")
	})
	if err != nil || !slices.Equal(texts, []string{"one", "one two"}) { // the first is the one that was deleted
		t.Errorf("%q, %v", texts, err)
	}
	w = wall{faults: slices.Repeat([]*bots.Fault{{Kind: bots.Passing, Text: "down"}}, 100)}
	texts, err = w.painted(t, func(p *page) {
		p.line("during a long outage")
		time.Sleep(time.Hour)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.requests < maxTries || w.requests > 2*maxTries {
			t.Errorf("%d tries", w.requests)
		}
		w.faults = nil
		p.line("after it")
	})
	if err == nil || !slices.Equal(texts, []string{"during a long outage\nafter it"}) {
		t.Errorf("%q, %v", texts, err)
	}
}

func TestACardWithAPartMissingGetsNoButtons(t *testing.T) {
	for _, fault := range []*bots.Fault{nil, {Kind: bots.Refused}} {
		w, refused := wall{faults: []*bots.Fault{nil, fault}}, false
		_, _ = w.painted(t, func(p *page) {
			p.unshown = func(*card) { refused = true }
			p.add(command(bots.Discord, strings.Repeat("x", 5000)))
			synctest.Wait()
			if offered := p.waiting() != nil; offered != (fault == nil) || offered != (w.messages[len(w.messages)-1].Buttons != nil) || refused == offered {
				t.Errorf("with the fault %v: offered %v, refused %v", fault, offered, refused)
			}
		})
	}
}

func TestReconnectingBacksOffAndStopsAtARejectedToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries []time.Time
		l := &listener{folder: Folder(t.TempDir()), voice: voice{bots.Discord, func(context.Context, bots.Ask) bots.Answer {
			if tries = append(tries, time.Now()); len(tries) == 15 {
				return bots.Answer{Fault: &bots.Fault{Kind: bots.Rejected}}
			}
			return bots.Answer{Bot: "7", Fault: &bots.Fault{Kind: bots.Passing}} // each connection drops at once
		}, slog.New(slog.DiscardHandler)}}
		l.run(t.Context())
		for i := 1; i < len(tries); i++ {
			if wait, most := tries[i].Sub(tries[i-1]), min(time.Second/2<<(i-1), 2*time.Minute); wait > most || wait < most*3/4 {
				t.Errorf("pause %d is %s", i, wait)
			}
		}
		if len(tries) != 15 {
			t.Errorf("%d tries", len(tries))
		}
	})
}
