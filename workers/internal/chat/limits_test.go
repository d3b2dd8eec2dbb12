package chat

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/chattest"
)

// padded stands in for either service. Its answers go on with spaces, up to a size.
type padded int64

func (size padded) RoundTrip(*http.Request) (*http.Response, error) {
	body := io.MultiReader(strings.NewReader(`{"ok":true,"result":{"message_id":5},"id":"5"}`), size)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.LimitReader(body, int64(size)))}, nil
}

func (padded) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = ' '
	}
	return len(into), nil
}

func TestAnAnswerKeepsToItsLimit(t *testing.T) {
	for _, service := range []bots.Service{bots.Telegram, bots.Discord} {
		post := func(size padded) bots.Answer {
			return newBot(service, bots.Settings{URL: "https://chat.test"}, "1:made-up", size).do(t.Context(), bots.Ask{Post: &bots.Post{Chat: "1", Text: "a"}})
		}
		if got := post(maxBody); got.ID != "5" || got.Fault != nil {
			t.Errorf("%s, at the limit: %+v", service, got)
		}
		if got := post(1 << 60).Fault; got == nil || got.Kind != bots.Passing || !strings.Contains(got.Text, "over 8 MiB") {
			t.Errorf("%s, with no end: %+v", service, got)
		}
	}
}

func TestAnEventPastTheLimitCostsOneConnection(t *testing.T) {
	t.Parallel()
	s := chattest.NewDiscord(t)
	r := newRig(t, &s.Server)
	r.connect()
	tell := func(size int) { s.Tell(opAck, json.RawMessage(`"`+strings.Repeat("x", size)+`"`)) }
	tell(maxBody - 100)
	s.Say("11", "before")
	if answer := r.listen(); answer.Fault != nil || len(answer.Events) != 1 {
		t.Fatalf("under the limit: %+v", answer)
	}
	tell(maxBody)
	r.fails(r.listen(), bots.Passing, "over 8 MiB")
	s.Say("11", "after")
	r.hears("after")
}
