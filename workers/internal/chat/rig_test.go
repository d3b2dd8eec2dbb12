package chat

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/chattest"
)

// rig is a bot and its service, with a console's part played by the test.
type rig struct {
	*testing.T
	*chattest.Server
	bot    *bot
	cursor string
}

func newRig(t *testing.T, s *chattest.Server) *rig {
	r := &rig{T: t, Server: s}
	r.restart(s.Token + "\r\n")
	return r
}

func (r *rig) service() bots.Service { return bots.Service(r.Name) }

func (r *rig) restart(token string) {
	r.bot = newBot(r.service(), bots.Settings{URL: r.URL, TokenEnv: "BOT"}, token, &http.Transport{DisableKeepAlives: true})
}

func onBoth(t *testing.T, test func(r *rig)) {
	t.Parallel()
	t.Run("telegram", func(t *testing.T) { t.Parallel(); test(newRig(t, &chattest.NewTelegram(t).Server)) })
	t.Run("discord", func(t *testing.T) { t.Parallel(); test(newRig(t, &chattest.NewDiscord(t).Server)) })
}

func (r *rig) listen() bots.Answer {
	answer := r.bot.do(r.Context(), bots.Ask{Listen: &bots.Listen{Cursor: r.cursor}})
	if answer.Cursor != "" {
		r.cursor = answer.Cursor
	}
	return answer
}

func (r *rig) connect() {
	r.Helper()
	if answer := r.listen(); answer.Fault != nil || answer.Bot != chattest.BotID || answer.Name != "test_bot" {
		r.Fatalf("%+v %v", answer, answer.Fault)
	}
}

// events listens, through a few faults, until there are some.
func (r *rig) events() []bots.Event {
	r.Helper()
	for range 10 {
		if answer := r.listen(); answer.Events != nil {
			return answer.Events
		}
	}
	r.Fatal("no event came")
	return nil
}

func (r *rig) hears(want ...string) {
	r.Helper()
	var got []string
	for len(got) < len(want) {
		for _, e := range r.events() {
			got = append(got, e.Text)
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("heard %q, want %q", got, want)
	}
}

func (r *rig) try(p bots.Post) bots.Answer { return r.bot.do(r.Context(), bots.Ask{Post: &p}) }

// post waits as it is told to.
func (r *rig) post(p bots.Post) bots.Answer {
	for {
		answer := r.try(p)
		if answer.Fault == nil || answer.Fault.Kind != bots.Limited {
			return answer
		}
		time.Sleep(answer.Fault.Wait)
	}
}

func (r *rig) fails(answer bots.Answer, kind bots.FaultKind, text string) {
	r.Helper()
	if f := answer.Fault; f == nil || f.Kind != kind || !strings.Contains(f.Text, text) || strings.Contains(f.Text, r.Token[len(r.Token)-10:]) {
		r.Fatalf("want a fault of the kind %s with %q, got %#v", kind, text, f)
	}
}
