package scripted

import (
	"encoding/json"
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// heard is what a client puts together from a stream's deltas.
type heard struct {
	reasoning, text, signature string
	args                       []string
	// items are the finished items of a Responses stream.
	items []json.RawMessage
}

func hear(t rapid.TB, stream string) (h heard) {
	more := func(args string) { h.args[len(h.args)-1] += args }
	for line := range strings.Lines(stream) {
		data, ok := strings.CutPrefix(strings.TrimSpace(line), "data: ")
		if !ok || data == "[DONE]" {
			continue
		}
		var e struct {
			Type        string
			Delta, Item json.RawMessage
			Block       struct{ Type string } `json:"content_block"`
			Choices     []struct {
				Delta struct {
					Content   string
					Reasoning string `json:"reasoning_content"`
					Calls     []struct {
						ID       string
						Function struct{ Arguments string }
					} `json:"tool_calls"`
				}
			}
		}
		if err := json.Unmarshal([]byte(data), &e); err != nil {
			t.Fatal(err)
		}
		// Each event has at most one of these shapes.
		var piece string
		var block struct {
			Text, Thinking, Signature string
			JSON                      string `json:"partial_json"`
		}
		_, _ = json.Unmarshal(e.Delta, &piece), json.Unmarshal(e.Delta, &block)
		h.reasoning, h.text, h.signature = h.reasoning+block.Thinking, h.text+block.Text, h.signature+block.Signature
		switch {
		case e.Block.Type == "tool_use", e.Type == "response.output_item.added" && strings.Contains(data, `"type":"function_call"`):
			h.args = append(h.args, "")
		case block.JSON != "", e.Type == "response.function_call_arguments.delta":
			more(block.JSON + piece)
		case e.Type == "response.output_text.delta":
			h.text += piece
		case e.Type == "response.reasoning_summary_text.delta":
			h.reasoning += piece
		case e.Type == "response.output_item.done":
			h.items = append(h.items, e.Item)
		}
		for _, choice := range e.Choices {
			h.reasoning, h.text = h.reasoning+choice.Delta.Reasoning, h.text+choice.Delta.Content
			for _, call := range choice.Delta.Calls {
				if call.ID != "" {
					h.args = append(h.args, "")
				}
				more(call.Function.Arguments)
			}
		}
	}
	return h
}

func TestDeltasAddUpToTheReply(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringN(0, 80, -1)
		reply := Reply{Reasoning: text.Draw(t, "reasoning"), Text: text.Draw(t, "text")}
		args := rapid.SliceOfN(text, 0, 3).Draw(t, "args")
		for _, a := range args {
			reply.Calls = append(reply.Calls, Call{Name: "read", Args: a})
		}
		for p, body := range bodies {
			if h := hear(t, post(p, body, reply).Body.String()); h.reasoning != reply.Reasoning || h.text != reply.Text || !slices.Equal(h.args, args) {
				t.Fatalf("%s: heard %+v", p, h)
			}
		}
	})
}

func TestSignedReasoningMustComeBackUnchanged(t *testing.T) {
	reply := Reply{Reasoning: "ponder", Text: "so"}
	const next = `{"role":"user","content":"next"}]}`
	h := hear(t, post(Messages, messagesBody, reply).Body.String())
	messages := strings.TrimSuffix(messagesBody, "]}") + `,{"role":"assistant","content":[{"type":"thinking","thinking":"ponder","signature":"` +
		h.signature + `"},{"type":"text","text":"so"}]},` + next
	h = hear(t, post(Responses, responsesBody, reply).Body.String())
	responses := strings.TrimSuffix(responsesBody, "]}") + "," + string(h.items[0]) + "," + string(h.items[1]) + "," + next

	for _, c := range []struct {
		p       Protocol
		body    string
		altered []string
	}{
		{Messages, messages, []string{"ponder", "rules", "found", `"name":"read`, `"signature":"`}},
		{Responses, responses, []string{`"encrypted_content":"`, "rs_"}},
	} {
		if w := post(c.p, c.body, reply); w.Code != http.StatusOK {
			t.Errorf("%s, unchanged: %s", c.p, w.Body)
		}
		for _, part := range c.altered {
			if w := post(c.p, strings.Replace(c.body, part, part+"x", 1), reply); w.Code != http.StatusBadRequest {
				t.Errorf("%s: accepted a change after %s", c.p, part)
			}
		}
	}
}
