package agent

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

func encoded[T any](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}

func uses(model wire.Model, tool, args string) http.HandlerFunc {
	return reply{calls: []call{{"c", tool, args}}}.as(model)
}

func (r *rig) set(key, value string) {
	if r.setup.Settings == nil {
		r.setup.Settings = wire.Settings{}
	}
	r.setup.Settings[key] = []wire.Setting{{Value: []byte(value)}}
}

func (r *rig) offer(tools ...string) {
	for _, tool := range tools {
		r.setup.Tools = append(r.setup.Tools, wire.ToolSpec{Name: tool, Schema: []byte(`{"type":"object"}`)})
	}
}

// answerAsides gives each of the texts to one aside, and the last to all the rest.
func (r *rig) answerAsides(texts ...string) {
	model := r.setup.Model
	r.aside = func(string) http.HandlerFunc {
		text := texts[0]
		if len(texts) > 1 {
			texts = texts[1:]
		}
		return says(model, text)
	}
}

// pad makes each result about size bytes long.
func (r *rig) pad(size int) {
	r.tools = func(request wire.Request) wire.Outcome {
		return wire.Outcome{Text: "result of " + request.Ref + "." + strings.Repeat("x", size) + "end of " + request.Ref + "."}
	}
}

// order runs a turn that has an order, and a prompt unless that is empty.
func (r *rig) order(order relayed.Order, prompt string) wire.Done {
	r.limits.Order, r.limits.Alone = encoded(order), prompt == ""
	defer func() { r.limits.Order, r.limits.Alone = nil, false }()
	if prompt == "" {
		return r.run()
	}
	return r.ask(prompt)
}

func boardWith(state string) []byte {
	return encoded(relayed.Board{Tasks: []relayed.Task{{ID: "1", Text: "OPEN WORK", State: state}}})
}

func unverified(done wire.Done) string {
	return fmt.Sprint(done.Stop, ": ", strings.Join(done.Unverified, " "))
}
