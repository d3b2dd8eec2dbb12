package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// The events that only a ledger has.
const (
	// EventPrompt has the user's prompt as its Text.
	EventPrompt api.EventType = "prompt"
	// EventNote has a line of Text about something else that was recorded, such as an undo.
	EventNote api.EventType = "note"
)

// SideModel is the Agent of the usage that the side model had, of which only the cost is known.
const SideModel = "side"

// noteRunes is how much of a record's body its note holds.
const noteRunes = 400

// Moment is an event, and when it was recorded.
type Moment struct {
	Time time.Time `json:"time"`
	api.Event
}

type prompt struct {
	Text     string `json:"text"`
	Attached []struct {
		Name string `json:"name"`
	} `json:"attached"`
}

// message holds what is shown of the agent's own record.
type message struct {
	Message struct {
		Answer struct {
			Thought string `json:"thought"`
			Parts   []struct {
				Text      string `json:"text"`
				Reasoning string `json:"reasoning"`
			} `json:"parts"`
		} `json:"answer"`
	} `json:"message"`
	Usage *wire.Usage `json:"usage"`
}

// reasoning is the readable part of any protocol's signed reasoning.
type reasoning struct {
	Thinking string   `json:"thinking"`
	Summary  []prompt `json:"summary"`
}

// Read returns all of a session, as the events that its console was sent.
func Read(id string) (Summary, []Moment, error) {
	s, file, err := open(id)
	if err != nil {
		return s, nil, err
	}
	defer file.Close()
	all, err := moments(file)
	if err != nil {
		err = fmt.Errorf("cannot read session %s: %w", s.ID, err)
	}
	return s, all, err
}

func moments(from io.Reader) (all []Moment, err error) {
	var later error
	tools := map[string]string{}
	err = eachLine(from, func(line []byte, _ int64) bool {
		r := decode[record](line)
		if later = r.readable(); later != nil {
			return false
		}
		for _, event := range r.events(tools) {
			all = append(all, Moment{r.Time, event})
		}
		return true
	})
	return withoutSilent(all), cmp.Or(err, later)
}

// events notes in tools the tool of each call, which its result does not repeat.
func (r record) events(tools map[string]string) []api.Event {
	if len(r.Body) == 0 {
		return nil
	}
	agent := subagent(r.Agent)
	switch r.Kind {
	case "prompt":
		if agent != "" { // its task call has the same words
			return nil
		}
		said := decode[prompt](r.Body)
		events := []api.Event{{Type: EventPrompt, Text: said.Text}}
		for _, one := range said.Attached {
			events = append(events, api.Event{Type: EventNote, Text: "attached " + one.Name})
		}
		return events
	case "message":
		said := decode[message](r.Body)
		if agent == "" {
			return said.events()
		} else if said.Usage == nil {
			return nil
		}
		return []api.Event{{Type: api.EventUsage, Agent: agent, Usage: said.Usage}}
	case "call":
		call := decode[api.Call](r.Body)
		tools[r.Call] = call.Tool
		return []api.Event{{Type: api.EventCall, Call: &call}}
	case "result":
		ended := decode[struct {
			api.Result
			Kept []json.RawMessage `json:"images"`
		}](r.Body)
		ended.Images = len(ended.Kept)
		return []api.Event{{Type: api.EventResult, Call: &api.Call{ID: r.Call, Tool: tools[r.Call], Agent: agent}, Result: &ended.Result}}
	case "done":
		return []api.Event{{Type: api.EventDone, Done: new(decode[api.Done](r.Body))}}
	case "news":
		return []api.Event{{Type: api.EventNews, Agent: agent, News: bytes.Clone(r.Body)}}
	case "board":
		return []api.Event{{Type: api.EventBoard, Board: bytes.Clone(r.Body)}}
	case "mode":
		return []api.Event{{Type: api.EventMode, Text: decode[prompt](r.Body).Text}}
	case "order":
		return orderNotes(decode[relayed.Order](r.Body))
	case "hook":
		return decode[hook](r.Body).notes()
	case "side":
		if cost := decode[relayed.SideAnswer](r.Body).Cost; cost > 0 {
			return []api.Event{{Type: api.EventUsage, Agent: SideModel, Usage: &wire.Usage{Cost: cost}}}
		}
		return nil
	case "open":
		return nil
	}
	return note("%s %.*s", r.Kind, noteRunes, r.Body)
}

func (m message) events() (events []api.Event) {
	add := func(kind api.EventType, text string) {
		if text != "" {
			events = append(events, api.Event{Type: kind, Text: text})
		}
	}
	add(api.EventReasoning, m.Message.Answer.Thought)
	for _, part := range m.Message.Answer.Parts {
		if part.Reasoning != "" {
			thought := decode[reasoning]([]byte(part.Reasoning))
			add(api.EventReasoning, thought.Thinking)
			for _, summary := range thought.Summary {
				add(api.EventReasoning, summary.Text)
			}
		}
		add(api.EventText, part.Text)
	}
	if m.Usage != nil {
		events = append(events, api.Event{Type: api.EventUsage, Usage: m.Usage})
	}
	return events
}
