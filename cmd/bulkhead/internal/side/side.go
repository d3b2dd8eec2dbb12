// Package side decides what to ask the side model, and what to make of its answers. It does
// no I/O: a surface sends the questions and goes on, and an answer that comes late is dropped.
// It trusts no answer. One can narrow the mode, and otherwise only shows as text.
package side

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

const (
	// narrateEvery is the least time between two narrations.
	narrateEvery = 10 * time.Second
	// latestCalls is how many a narration is about.
	latestCalls = 8
	// askRunes bounds each text in a question, and lineCells an answer.
	askRunes, lineCells = 2000, 160
	// titleRunes keeps a title within the 200 bytes of a session's name.
	titleRunes = 48
)

// Ask is a question to send. Its answer, or its failure, goes to Answered.
type Ask struct {
	relayed.SideAsk
	turn int
}

// Act is what an answer calls for. At most one field is set.
type Act struct {
	Mode, Title string
}

// Helper follows one session.
type Helper struct {
	// Chosen says that the user has chosen the mode, so that nothing is routed.
	Chosen bool
	// Narration is what the turn is doing, and Suggestion what the user may want next. Both are safe, and may be empty.
	Narration, Suggestion string

	turn   int
	prompt string
	// open lists the jobs that have no answer yet. No job is asked twice at once, so a model that hangs costs little.
	open []string
	// running is set during a turn, and settled once that has gone too far to be routed.
	running, settled bool
	// back is the mode to return to after a turn that was routed to chat.
	back     string
	calls    []string
	narrated time.Time
}

// Prompted begins a turn. The prompt has been sent already.
func (h *Helper) Prompted(session api.SessionInfo, prompt string) (asks []Ask) {
	*h = Helper{Chosen: h.Chosen, open: h.open, turn: h.turn + 1, prompt: head(prompt), running: true}
	if h.mayRoute(session) {
		asks = h.ask(session, relayed.SideRoute, h.prompt)
	}
	if session.Name == "" {
		asks = append(asks, h.ask(session, relayed.SideTitle, h.prompt)...)
	}
	return asks
}

// Choose notes that the user has set the mode.
func (h *Helper) Choose() { h.Chosen, h.back = true, "" }

// Lasting is the mode that outlasts the turn.
func (h *Helper) Lasting(session api.SessionInfo) string {
	if h.back != "" {
		return h.back
	}
	return session.Mode
}

// Hear takes an event of the session. mode, if any, is to be set before the next prompt.
func (h *Helper) Hear(session api.SessionInfo, e api.Event, now time.Time) (asks []Ask, mode string) {
	switch {
	case !h.running:
	case e.Type == api.EventMode:
		if h.settled = true; h.back != "" && e.Text != string(policy.ModeChat) {
			h.back = e.Text // the model entered plan mode, perhaps just before the route took effect
		}
	case e.Type == api.EventApproval:
		h.settled = true
	case e.Type == api.EventCall && !e.Call.Auto:
		row, builtIn := policy.Tool(e.Call.Tool)
		h.settled = h.settled || !builtIn || row.Effects&policy.ModeChat.Withholds() != 0
		h.calls = append(h.calls[max(0, len(h.calls)+1-latestCalls):], e.Call.Tool+" "+show.Clip(show.Subject(*e.Call, show.Root(session)), lineCells))
		if now.Sub(h.narrated) >= narrateEvery {
			h.narrated, asks = now, h.ask(session, relayed.SideNarrate, strings.Join(h.calls, "\n"))
		}
	case e.Type == api.EventDone:
		mode, h.back, h.running, h.Narration = h.back, "", false, ""
		if e.Done.Stop == wire.StopDone && e.Done.Text != "" {
			asks = h.ask(session, relayed.SideSuggest, "User: "+h.prompt+"\n\nAssistant: "+tail(e.Done.Text))
		}
	}
	return asks, mode
}

// Answered takes an answer, which is empty for a failure.
func (h *Helper) Answered(session api.SessionInfo, ask Ask, answer string) Act {
	h.open = slices.DeleteFunc(h.open, func(job string) bool { return job == ask.Job })
	line := show.Clip(show.Line(strings.Join(strings.Fields(answer), " ")), lineCells)
	switch mode := policy.Mode(strings.ToLower(line)); {
	case ask.Job == relayed.SideTitle && session.Name == "":
		return Act{Title: strings.TrimSpace(fmt.Sprintf("%.*s", titleRunes, line))}
	case ask.turn != h.turn:
	case ask.Job == relayed.SideSuggest:
		h.Suggestion = line
	case ask.Job == relayed.SideNarrate && h.running:
		h.Narration = line
	case ask.Job == relayed.SideRoute && h.mayRoute(session) && (mode == policy.ModeChat || mode == policy.ModePlan):
		if mode == policy.ModeChat {
			h.back = session.Mode
		}
		return Act{Mode: string(mode)}
	}
	return Act{}
}

// mayRoute holds only in agent mode, so that a route can never widen.
func (h *Helper) mayRoute(session api.SessionInfo) bool {
	return h.running && !h.settled && !h.Chosen && session.Mode == string(policy.ModeAgent)
}

func (h *Helper) ask(session api.SessionInfo, job, text string) []Ask {
	if !slices.Contains(session.SideJobs, job) || slices.Contains(h.open, job) {
		return nil
	}
	h.open = append(h.open, job)
	return []Ask{{relayed.SideAsk{Job: job, Text: text}, h.turn}}
}

func head(text string) string { return fmt.Sprintf("%.*s", askRunes, text) }

func tail(text string) string {
	runes := []rune(text)
	return string(runes[max(0, len(runes)-askRunes):])
}
