package scripted

import (
	"crypto/rand"
	"encoding/json"
	"slices"
)

// doc is a JSON object on its way out.
type doc map[string]any

// encode panics on a value that JSON cannot hold, which is a bug in a script.
func encode[T any](v T) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(b)
}

func newID(prefix string) string { return prefix + rand.Text() }

// stream is a reply as server-sent events.
type stream []string

func (s *stream) event(kind string, d doc) {
	d["type"] = kind
	*s = append(*s, "event: "+kind+"\ndata: "+encode(d)+"\n\n")
}

func (s *stream) data(text string) { *s = append(*s, "data: "+text+"\n\n") }

// pieces splits text between characters, so that a client has to join deltas.
func pieces(text string) (out []string) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(16, len(runes)/64)) {
		out = append(out, string(piece))
	}
	return out
}

func render(c *checker, r Reply) stream {
	if r.Raw != "" {
		return stream{r.Raw}
	}
	r.Calls = slices.Clone(r.Calls)
	size := len(r.Text) + len(r.Reasoning)
	for i := range r.Calls {
		size += len(r.Calls[i].Args)
		switch {
		case r.Calls[i].ID != "":
		case c.Protocol == Messages:
			r.Calls[i].ID = newID("toolu_")
		default:
			r.Calls[i].ID = newID("call_")
		}
	}
	if r.Usage == (Usage{}) {
		r.Usage = Usage{Input: len(c.Body)/4 + 1, Output: size/4 + 1}
	}
	switch c.Protocol {
	case Messages:
		return messagesStream(c, r)
	case Responses:
		return responsesStream(c, r)
	default:
		return chatStream(c, r)
	}
}
