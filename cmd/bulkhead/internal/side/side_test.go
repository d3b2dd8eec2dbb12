package side

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

func session(mode string, jobs ...string) api.SessionInfo {
	return api.SessionInfo{Mode: mode, SideJobs: jobs}
}

func called(tool string) api.Event {
	return api.Event{Type: api.EventCall, Call: &api.Call{Tool: tool, Args: []byte(`{"path":"a.go"}`)}}
}

func over() api.Event {
	return api.Event{Type: api.EventDone, Done: &api.Done{Done: wire.Done{Stop: wire.StopDone, Text: "Done."}}}
}

func TestARouteOnlyNarrowsATurnThatHasDoneNothing(t *testing.T) {
	s := session("agent", relayed.SideRoute)
	hear := func(e api.Event) func(*Helper) { return func(h *Helper) { h.Hear(s, e, time.Now()) } }
	for name, c := range map[string]struct {
		meanwhile    func(*Helper)
		answer, want string
	}{
		"after a read":      {hear(called("read")), " Plan\n", "plan"},
		"chat":              {func(*Helper) {}, "chat", "chat"},
		"agent":             {func(*Helper) {}, "agent", ""},
		"nonsense":          {func(*Helper) {}, "chat or plan", ""},
		"after an edit":     {hear(called("edit")), "plan", ""},
		"after an approval": {hear(api.Event{Type: api.EventApproval}), "plan", ""},
		"after the turn":    {hear(over()), "plan", ""},
		"in the next turn":  {func(h *Helper) { h.Hear(s, over(), time.Now()); h.Prompted(s, "next") }, "plan", ""},
		"the user chose":    {(*Helper).Choose, "plan", ""},
	} {
		var h Helper
		ask := h.Prompted(s, "prompt")[0]
		c.meanwhile(&h)
		if got := h.Answered(s, ask, c.answer).Mode; got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The supervisor applies the route at any later moment, so the model may enter plan mode before or after it.
func TestNoOrderOfEventsLeadsOutOfPlanMode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h Helper
		s := session("agent", relayed.SideRoute)
		set := func(mode string) {
			if mode != "" {
				s.Mode = mode
				h.Hear(s, api.Event{Type: api.EventMode, Text: mode}, time.Time{})
			}
		}
		ask, route, planned := h.Prompted(s, "prompt")[0], "", false
		for _, step := range rapid.Permutation([]string{"answer", "apply", rapid.SampledFrom([]string{"plan", ""}).Draw(t, "model")}).Draw(t, "order") {
			switch step {
			case "answer":
				route = h.Answered(s, ask, rapid.SampledFrom([]string{"chat", "plan", "agent"}).Draw(t, "route")).Mode
				planned = planned || route == "plan"
			case "apply":
				set(route)
				route = ""
			case "plan":
				set("plan")
				planned = true
			}
		}
		set(route)
		_, back := h.Hear(s, over(), time.Time{})
		if set(back); s.Mode != map[bool]string{true: "plan", false: "agent"}[planned] {
			t.Fatalf("the mode is %s", s.Mode)
		}
	})
}

func TestAModelThatHangsIsAskedEachJobOnce(t *testing.T) {
	var h Helper
	s, asked := session("agent", "route", "title", "narrate", "suggest"), 0
	for turn := range 50 {
		asked += len(h.Prompted(s, "prompt"))
		for _, e := range []api.Event{called("read"), over()} {
			asks, _ := h.Hear(s, e, time.Unix(int64(turn)*60, 0))
			asked += len(asks)
		}
	}
	if none := new(Helper).Prompted(session("agent"), "prompt"); asked != 4 || none != nil {
		t.Errorf("%d questions, and with no side model %v", asked, none)
	}
}

func TestAnswersAreOneSafeLineAndOnlyForTheirMoment(t *testing.T) {
	var h Helper
	s, now := session("plan", "route", "title", "narrate", "suggest"), time.Now()
	title := h.Prompted(s, "prompt")[0]
	if got := h.Answered(s, title, strings.Repeat("🎉", 500)).Title; got == "" || len(got) > 200 {
		t.Errorf("the title has %d bytes", len(got))
	}
	if s.Name = "mine"; h.Answered(s, title, "theirs").Title != "" {
		t.Error("the user's name was replaced")
	}
	asks, _ := h.Hear(s, called("read"), now)
	if h.Answered(s, asks[0], "Reading\n\x1b[2J"); asks[0].Text != "read a.go" || h.Narration != `Reading \x1b[2J` {
		t.Errorf("%q gave %q", asks[0].Text, h.Narration)
	}
	if asks, _ = h.Hear(s, called("read"), now.Add(narrateEvery-1)); asks != nil {
		t.Error("it narrates too often")
	}
	asks, _ = h.Hear(s, over(), now)
	if h.Answered(s, asks[0], "commit it"); h.Suggestion != "commit it" || h.Narration != "" {
		t.Errorf("%+v", h)
	}
	h.Prompted(s, "next")
	if h.Answered(s, asks[0], "late"); h.Suggestion != "" {
		t.Errorf("a late suggestion was kept: %q", h.Suggestion)
	}
}
