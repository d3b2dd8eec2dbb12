package mcp

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	official "github.com/modelcontextprotocol/go-sdk/mcp"
)

// endless repeats its text.
type endless struct {
	text string
	at   int
}

func forever(text string) io.Reader { return &endless{text: strings.Repeat(text, 1+4096/len(text))} }

func (e *endless) Read(into []byte) (int, error) {
	n := copy(into, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func times(n int, text string) io.Reader { return io.LimitReader(forever(text), int64(n*len(text))) }

func unconnected(t *testing.T) *connection {
	c := &connection{}
	c.life, c.end = context.WithCancelCause(t.Context())
	c.program = &program{output: tail{conn: c}}
	return c
}

// answering stands in for the network.
type answering struct {
	kind string
	body io.Reader
}

func (a answering) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {a.kind}}, Body: io.NopCloser(a.body)}, nil
}

func TestAnAnswerOverHTTPKeepsToItsLimits(t *testing.T) {
	const whole, events = "application/json", "text/event-stream"
	line := "data: " + strings.Repeat("x", 1<<20-8)
	for name, c := range map[string]struct {
		answering
		want error
	}{
		"JSON at the limit":       {answering{whole, times(maxMessage, "\n")}, nil},
		"endless JSON":            {answering{whole, forever("\n")}, errTooLarge},
		"an event at the limit":   {answering{events, times(maxMessage>>20, line+"\r\n")}, nil},
		"an endless line":         {answering{events, forever("x")}, errTooLarge},
		"an event of many lines":  {answering{events, forever(line + "\n")}, errTooLarge},
		"events up to the limit":  {answering{events, times(maxBytes>>20, line+"\n\n")}, nil},
		"endless events":          {answering{events, forever(line + "\r\n\r\n")}, errFlood},
		"lines up to their limit": {answering{events, times(maxLines, "\n")}, nil},
		"endless lines":           {answering{events, forever("\n")}, errFlood},
	} {
		conn := unconnected(t)
		answer, err := (&channel{conn: conn, next: c.answering}).RoundTrip(&http.Request{Method: http.MethodPost})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, answer.Body)
		if _ = answer.Body.Close(); context.Cause(conn.life) != c.want { //nolint:errorlint // it is the cause as it is
			t.Errorf("%s: got %v, want %v", name, context.Cause(conn.life), c.want)
		}
	}
}

func TestAProgramsLinesAreCounted(t *testing.T) {
	for want, output := range map[error]io.Reader{nil: times(maxLines, "\n"), errFlood: forever("\n")} {
		c := unconnected(t)
		if _, _ = io.Copy(io.Discard, &messages{conn: c, lines: bufio.NewScanner(output)}); context.Cause(c.life) != want { //nolint:errorlint // it is the cause as it is
			t.Errorf("got %v, want %v", context.Cause(c.life), want)
		}
	}
}

func TestAListKeepsToItsLimit(t *testing.T) {
	for size, want := range map[int]string{maxItems: "500 <nil>", maxItems + 1: "0 lists over 500 tools"} {
		all, err := pages(func(string) ([]*int, string, error) { return slices.Repeat([]*int{new(1)}, size), "", nil })
		if got := fmt.Sprint(len(all), " ", err); !strings.HasPrefix(got, want) {
			t.Errorf("%d: %s", size, got)
		}
	}
}

func TestToolsAreDescribedWithinTheLimit(t *testing.T) {
	for count, want := range map[int]string{120: "<nil>", 140: "describes its tools in over 512 KiB"} {
		var tools []*official.Tool
		for i := range count {
			tools = append(tools, &official.Tool{Name: strconv.Itoa(i), Description: strings.Repeat("x", maxDescription)})
		}
		if _, err := newCatalog("mcp__a__", "", tools, nil, false); fmt.Sprint(err) != want {
			t.Errorf("%d tools: %v", count, err)
		}
	}
}

func TestReferencesDoNotMultiplyALargeValue(t *testing.T) {
	value := strings.Repeat("x", 100<<10)
	for uses, want := range map[int]int{5: 5, 900: maxReferred/len(value) + 1} {
		got, _ := rewritten(`{"big":{"default":"` + value + `"},"properties":{"a":{"anyOf":[` + strings.Repeat(`{"$ref":"#/big"},`, uses) + `{}]}}}`)
		if copies := strings.Count(got, `"default"`); copies != want {
			t.Errorf("%d references gave %d copies, want %d", uses, copies, want)
		}
	}
}

// encodings counts how often it is encoded.
type encodings int

func (e *encodings) MarshalJSON() ([]byte, error) {
	*e++
	return json.Marshal("whole")
}

// A server may give a list as a text for each item, and whole as structured content.
func TestStructuredContentIsNotEncodedForEachText(t *testing.T) {
	var count encodings
	var r rendering
	r.answer(&official.CallToolResult{StructuredContent: object{"result": &count}, Content: slices.Repeat([]official.Content{&official.TextContent{Text: "{}"}}, 1000)})
	if count > 3 || !strings.HasSuffix(r.result().Text, `{"result":"whole"}`) {
		t.Errorf("it was encoded %d times", count)
	}
}

func TestStructuredContentThatRepeatsATextIsLeftOut(t *testing.T) {
	for text, lines := range map[string]int{`{ "result": "a" }`: 1, `"a"`: 1, "a": 1, "b": 2} {
		var r rendering
		if r.answer(&official.CallToolResult{StructuredContent: object{"result": "a"}, Content: []official.Content{&official.TextContent{Text: text}}}); len(r.lines) != lines {
			t.Errorf("%s gave %q", text, r.lines)
		}
	}
}
