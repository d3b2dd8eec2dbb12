package chat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/chattest"
)

func TestMessagesButtonsAndEdits(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.connect()
		r.Say("11", "hello")
		chat := r.Chat("11")
		if got, want := r.events()[0], (bots.Event{Chat: chat, Direct: true, User: "11", Name: "user11", Message: 1, Text: "hello"}); got.Message == 0 {
			r.Errorf("%+v has no number", got)
		} else if got.Message = 1; got != want {
			r.Errorf("got %+v", got)
		}
		var buttons []bots.Button
		for i := range bots.MaxButtons {
			buttons = append(buttons, bots.Button{Label: fmt.Sprint("b", i), Data: fmt.Sprint("d", i)})
		}
		id := r.post(bots.Post{Chat: chat, Text: "choose", Buttons: buttons}).ID
		for _, shown := range []string{"", "Not yours."} {
			receipt := r.Press("12", r.Messages(chat)[0], "b7")
			press := r.events()[0]
			if press.User != "12" || press.Text != "d7" || press.Chat != chat {
				r.Errorf("the press is %+v", press)
			}
			if answer := r.bot.do(r.Context(), bots.Ask{Ack: &bots.Ack{Receipt: press.Receipt, Text: shown}}); answer.Fault != nil || r.AwaitAck(receipt) != shown {
				r.Errorf("the answer to it: %v", answer.Fault)
			}
		}
		for range 2 { // the second changes nothing
			if answer := r.post(bots.Post{Chat: chat, ID: id, Text: "chosen"}); answer.Fault != nil || answer.ID != id {
				r.Errorf("the edit: %+v", answer)
			}
		}
		if all := r.Messages(chat); len(all) != 1 || all[0].Text != "chosen" || all[0].Buttons != nil {
			r.Errorf("the chat has %+v", all)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	onBoth(t, func(r *rig) {
		for i, text := range []string{
			"😀 @everyone @someone, <@123> <@&4> #tag $USD /stop :smile: <t:1:R>",
			"# *a* __b__ ~~c~~ ||d|| `e` <b>f</b> \\* [g](https://example.com/x)\n> h\n- i\n1. j",
			"see example.com, (https://example.com/?q=1). discord.gg/abc tg://resolve?domain=x",
			"```\n@here\n```",
			"ends with ``",
			strings.TrimSpace(strings.Repeat("@abcde ", 150)),
		} {
			for j, fixed := range []bool{false, true} {
				chat := fmt.Sprint(10 + 2*i + j)
				r.post(bots.Post{Chat: chat, ID: r.post(bots.Post{Chat: chat, Text: text + " .", Fixed: fixed}).ID, Text: text, Fixed: fixed})
				if m := r.Messages(chat)[0]; m.Text != text || m.Effects != nil {
					r.Errorf("%q is shown as %q, with %q", text, m.Text, m.Effects)
				}
			}
		}
	})
}

// The control for TestTextStaysText.
func TestTheServersFindWhatIsLeftLive(t *testing.T) {
	onBoth(t, func(r *rig) {
		address := r.URL + "/bot" + r.Token + "/sendMessage"
		if r.service() == bots.Discord {
			address = r.URL + "/api/v10/channels/5/messages"
		}
		const text = "@everyone https://example.com"
		header := http.Header{"Authorization": {"Bot " + r.Token}, "User-Agent": {"DiscordBot (test, 1)"}}
		_, err := exchange(r.Context(), &http.Client{}, http.MethodPost, address, header, map[string]string{"chat_id": "5", "text": text, "content": text})
		if found := r.Messages("5")[0].Effects; err != nil || !slices.Contains(found, "@everyone") || !slices.Contains(found, "preview") {
			r.Errorf("found %q, %v", found, err)
		}
	})
}

func TestAMessageThatFillsTheRoomIsTaken(t *testing.T) {
	onBoth(t, func(r *rig) {
		for i, sign := range "a😀*`" {
			for j, fixed := range []bool{false, true} {
				text := strings.Repeat(string(sign), r.service().Room()/r.service().Cost(sign))
				if answer := r.post(bots.Post{Chat: fmt.Sprint(10 + 2*i + j), Text: text, Fixed: fixed}); answer.Fault != nil {
					r.Errorf("%c: %v", sign, answer.Fault)
				}
			}
		}
	})
}

// The servers fail a test in which a request comes too early.
func TestLimitsAreKept(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.Fail(chattest.Send, chattest.Failure{Status: http.StatusTooManyRequests, Wait: time.Hour})
		for range 3 {
			answer := r.try(bots.Post{Chat: "1", Text: "a"})
			if r.fails(answer, bots.Limited, "limit"); answer.Fault.Wait < 50*time.Minute || answer.Fault.Wait > time.Hour {
				r.Errorf("it would wait %s", answer.Fault.Wait)
			}
		}
		id := r.post(bots.Post{Chat: "2", Text: "another chat is not held up"}).ID
		for i := range 5 {
			r.post(bots.Post{Chat: "2", ID: id, Text: fmt.Sprint(i)})
		}
		if all := r.Messages("2"); r.Count(chattest.Send) != 2 || len(all) != 1 || len(all[0].Earlier) != 5 {
			r.Errorf("after %d sends the chat has %+v", r.Count(chattest.Send), all)
		}
	})
}

func TestFailuresAreSortedAndHoldNoToken(t *testing.T) {
	onBoth(t, func(r *rig) {
		elsewhere := chattest.NewTelegram(r.T)
		r.Fail(chattest.Send, chattest.Failure{Status: http.StatusBadGateway}, chattest.Failure{Lost: true},
			chattest.Failure{Status: http.StatusTemporaryRedirect, Location: elsewhere.URL})
		r.fails(r.post(bots.Post{Chat: "1", Text: "a"}), bots.Passing, "[token]")
		r.fails(r.post(bots.Post{Chat: "2", Text: "a"}), bots.Passing, "EOF")
		if r.fails(r.post(bots.Post{Chat: "3", Text: "a"}), bots.Passing, "307"); elsewhere.Count(chattest.Any) != 0 {
			r.Error("a redirect was followed")
		}
		r.Block("4")
		r.fails(r.post(bots.Post{Chat: "4", Text: "a"}), bots.Refused, "403")
		r.fails(r.post(bots.Post{Chat: "5", ID: "1", Text: "a"}), bots.Gone, "")
		r.fails(r.post(bots.Post{Chat: "../5", Text: "a"}), bots.Refused, "not a chat's number")
	})
}

func TestARejectedTokenIsSentOnce(t *testing.T) {
	onBoth(t, func(r *rig) {
		for token, want := range map[string]string{"": "there is no token", `"` + r.Token + `"`: "characters", "1:a/../b": "characters"} {
			r.restart(token)
			r.fails(r.listen(), bots.Rejected, want)
		}
		r.restart(r.Token)
		r.Revoke()
		for range 3 {
			r.fails(r.listen(), bots.Rejected, "rejected the token")
			r.fails(r.try(bots.Post{Chat: "1", Text: "a"}), bots.Rejected, "Put the bot's token in BOT")
		}
		if n := r.Count(chattest.Any); n != 1 {
			r.Errorf("%d connections", n)
		}
	})
}

func TestANewWorkerGoesOnWhereTheLastStopped(t *testing.T) {
	onBoth(t, func(r *rig) {
		r.connect()
		r.Drop()
		r.Say("11", "one")
		r.Say("11", "two")
		r.restart(r.Token)
		r.hears("one", "two")
		r.Say("11", "three")
		r.hears("three")
	})
}

func TestPacesAllowTheirBurstAndNoMore(t *testing.T) {
	var l limits
	start, taken := time.Unix(1e9, 0), 0
	for at := time.Duration(0); at < time.Minute; at += 100 * time.Millisecond {
		if l.take(start.Add(at), pace{"a", time.Second, 2}, pace{key: "b"}) == nil {
			taken++
		}
	}
	if taken != 62 {
		t.Errorf("%d in a minute", taken)
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(`{"update_id":1,"callback_query":{"id":"1","from":{"id":2},"message":{"chat":{"id":3}}}}`)
	f.Add(`{"id":"1","type":3,"member":{"user":{"id":"2"}},"author":{"id":"3"}}`)
	f.Fuzz(func(t *testing.T, raw string) {
		var update telegramUpdate
		_ = json.Unmarshal([]byte(raw), &update)
		if e, ok := update.event(); ok && (!bots.IsID(e.Chat) || !bots.IsID(e.User)) {
			t.Errorf("%+v", e)
		}
		for _, name := range []string{"READY", "MESSAGE_CREATE", "INTERACTION_CREATE"} {
			if next := (place{Seq: 2}).after(payload[json.RawMessage]{Name: name, Data: []byte(raw), Seq: 3}); next.Seq != 3 || next.event != nil && next.event.User == "" {
				t.Errorf("%+v", next)
			}
		}
	})
}

func FuzzMarkup(f *testing.F) {
	f.Add("a @b\n😀 c.d ```", true)
	f.Fuzz(func(t *testing.T, text string, fixed bool) {
		cost, end := 0, 0
		for _, r := range text {
			cost += bots.Discord.Cost(r)
		}
		if extra := units(verbatim(text, fixed)) - cost; extra > 2000-bots.Discord.Room() {
			t.Errorf("it takes %d more than its cost", extra)
		}
		for _, e := range inert(text, fixed) {
			if e.Offset < end || e.Offset+e.Length > units(text) {
				t.Errorf("%+v overlaps, or lies outside", e)
			}
			end = e.Offset + e.Length
		}
	})
}
