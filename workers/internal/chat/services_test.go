package chat

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/chattest"
)

func TestTelegramsUpdates(t *testing.T) {
	t.Parallel()
	s := chattest.NewTelegram(t)
	r := newRig(t, &s.Server)
	r.connect()
	s.Inject("message", json.RawMessage(`{"message_id":"odd"}`))
	s.Inject("edited_message", json.RawMessage(`{"message_id":1,"from":{"id":1},"chat":{"id":1,"type":"private"},"text":"edited"}`))
	s.Inject("message", json.RawMessage(`{"message_id":2,"from":{"id":1,"is_bot":true},"chat":{"id":1,"type":"private"},"text":"a bot's"}`))
	s.SayIn("-100", "11", "in a group")
	if events := r.events(); len(events) != 1 || events[0].Direct || events[0].Chat != "-100" {
		t.Errorf("%+v", events)
	}
	s.Fail(chattest.Listen, chattest.Failure{Status: http.StatusConflict})
	r.fails(r.listen(), bots.Passing, "webhook")

	quiet := make(chan bots.Answer)
	go func() { quiet <- r.listen() }()
	s.AwaitCount(chattest.Listen, 3)
	if s.EndPoll(); (<-quiet).Events != nil {
		t.Error("an update came twice")
	}
	s.Renumber()
	s.Say("11", "a week later")
	r.hears("a week later")
}

func TestDiscordsGatewayComesBack(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		trouble func(*chattest.Discord)
		resumes bool
	}{
		"dropped":             {func(s *chattest.Discord) { s.Drop() }, true},
		"asked to reconnect":  {func(s *chattest.Discord) { s.Tell(7, []byte("null")) }, true},
		"invalid, resumable":  {func(s *chattest.Discord) { s.Tell(9, []byte("true")) }, true},
		"unknown error":       {func(s *chattest.Discord) { s.Close(4000) }, true},
		"heartbeats unheard":  {func(s *chattest.Discord) { s.Deafen(); s.BeatEvery(time.Minute) }, true},
		"invalid":             {func(s *chattest.Discord) { s.Tell(9, []byte("false")) }, false},
		"timed out":           {func(s *chattest.Discord) { s.Close(4009) }, false},
		"forgotten meanwhile": {func(s *chattest.Discord) { s.Forget(); s.Drop() }, false},
		"its address is down": {func(s *chattest.Discord) {
			s.Fail(chattest.Listen, slices.Repeat([]chattest.Failure{{Status: http.StatusBadGateway}}, resumeTries)...)
			s.Drop()
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := chattest.NewDiscord(t)
			if name == "heartbeats unheard" {
				s.BeatEvery(300 * time.Millisecond)
			}
			r := newRig(t, &s.Server)
			r.connect()
			s.Say("11", "before")
			r.hears("before")
			c.trouble(s)
			r.fails(r.listen(), bots.Passing, "")
			if c.resumes {
				s.Say("11", "meanwhile")
				r.hears("meanwhile")
			} else {
				for range 5 {
					if r.listen().Fault == nil {
						break
					}
				}
			}
			s.Say("11", "after")
			if r.hears("after"); (s.Count(chattest.Identify) == 1) != c.resumes {
				t.Errorf("%d sessions", s.Count(chattest.Identify))
			}
		})
	}
}

func TestDiscordsOwnRules(t *testing.T) {
	t.Parallel()
	s := chattest.NewDiscord(t)
	r := newRig(t, &s.Server)
	s.LeaveStarts(spareStarts)
	r.fails(r.listen(), bots.Limited, "the day's connections")
	s.LeaveStarts(1000)
	r.connect()
	s.Tell(1, []byte("null"))
	s.AwaitCount(chattest.Heartbeat, 1)

	s.Fail(chattest.Send, chattest.Failure{Lost: true})
	again := bots.Post{Chat: "1", Key: "k", Text: "once"}
	r.fails(r.post(again), bots.Passing, "")
	if id, all := r.post(again).ID, s.Messages("1"); len(all) != 1 || all[0].ID != id {
		t.Errorf("a second try gave %q and %+v", id, all)
	}
	s.SayIn("77", "11", "in a server")
	s.Say("11", "not the bot's own, nor a server's")
	r.hears("not the bot's own, nor a server's")

	s.Fail(chattest.Send, chattest.Failure{Status: http.StatusTooManyRequests, Wait: time.Hour, Global: true})
	r.fails(r.try(bots.Post{Chat: "2", Text: "a"}), bots.Limited, "")
	r.fails(r.try(bots.Post{Chat: "3", Text: "a"}), bots.Limited, "")
	s.Close(4004)
	r.fails(r.listen(), bots.Rejected, "rejected the token")
}
