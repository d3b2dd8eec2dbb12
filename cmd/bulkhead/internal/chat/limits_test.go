package chat

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog/bots"
)

func TestMessagesKeepToTheirLimits(t *testing.T) {
	var told []string
	p := Pairing{Grant: Grant{Service: bots.Telegram}, Bot: "7", User: "1", Chat: "1", Paired: noon}
	c := &conversation{Pairing: p} // nothing takes from its queue
	l := &listener{folder: Folder(t.TempDir()), conversations: map[string]*conversation{p.User: c}}
	l.voice = voice{p.Service, func(_ context.Context, ask bots.Ask) bots.Answer {
		told = append(told, ask.Post.Text)
		return bots.Answer{ID: "1"}
	}, slog.New(slog.DiscardHandler)}
	must(0, l.folder.change(func(s *state) error { s.Pairings = []Pairing{p}; return nil }))
	var d desk
	send := func(size, queued, replies int) {
		t.Helper()
		must(0, l.hear(t.Context(), p.Bot, d.message(p.User, strings.Repeat("a", size))))
		if must(0, l.asides.Wait()); len(c.queue) != queued || len(told) != replies {
			t.Fatalf("after %d bytes, %d wait, and the sender was told %q", size, len(c.queue), told)
		}
	}
	send(maxText+1, 0, 0)
	for i := range maxQueued {
		send(maxText, i+1, 0)
	}
	if send(1, maxQueued, 1); !strings.Contains(told[0], "too many messages are waiting") {
		t.Error(told)
	}
}

func TestCodesAndPairingsKeepToTheirLimits(t *testing.T) {
	for want, s := range map[string]state{
		"16 codes are waiting": {Codes: slices.Repeat([]code{{Expires: noon.Add(CodeLife)}}, maxCodes-1)},
		"at most 256 users":    {Pairings: make([]Pairing, maxPairings-1)},
	} {
		folder := Folder(t.TempDir())
		must(0, folder.change(func(kept *state) error { kept.Codes, kept.Pairings = s.Codes, s.Pairings; return nil }))
		must(folder.Offer(Grant{}, noon))
		if _, err := folder.Offer(Grant{}, noon); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
}
