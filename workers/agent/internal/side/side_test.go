package side

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// do runs a job against a model that answers with a status and a text, and returns the requests too.
func do(t *testing.T, job, text string, status int, said string) (relayed.SideAnswer, []string, error) {
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests = append(requests, string(body))
		content, _ := json.Marshal(said)
		w.Header().Set("Content-Type", "text/event-stream")
		w.WriteHeader(status)
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s},"finish_reason":"stop"}],"usage":{"prompt_tokens":1000000}}`+"\n\ndata: [DONE]\n\n", content)
	}))
	client := provider.NewClient(func() (net.Conn, error) { return net.Dial("tcp", server.Listener.Addr().String()) }, Timeout)
	ask, _ := json.Marshal(relayed.SideAsk{Job: job, Text: text})
	model := wire.Model{Provider: "compatible", Protocol: wire.ChatCompletions, ID: "small", Price: &wire.Price{Input: 2}}
	answer, err := Do(t.Context(), client, wire.Side{Model: model, Ask: ask})
	client.Close()
	server.Close()
	return answer, requests, err
}

func TestAnswersAreHeldToTheirJob(t *testing.T) {
	const fails = "!"
	for _, test := range [][3]string{
		{relayed.SideRoute, "`Plan`.", "plan"},
		{relayed.SideRoute, "<think>chat or plan?</think>\nagent", "agent"},
		{relayed.SideRoute, "chat or plan", fails},
		{relayed.SideRoute, "write", fails},
		{relayed.SideTitle, "```\n# \"Fix the\tparser.\"\nBecause…", "Fix the parser"},
		{relayed.SideTitle, strings.Repeat("é", 99), strings.Repeat("é", 47) + "…"},
		{relayed.SideTitle, "<think>never ends", fails},
		{relayed.SideNarrate, "Running\x1b[2J \u202etests", "Running[2J tests"},
		{relayed.SideSuggest, "Run the tests.", "Run the tests."},
		{relayed.SideSuggest, "None.", ""},
		{relayed.SideSuggest, "`!make clean`", ""},
		{relayed.SideSuggest, "/quit", ""},
		{"judge", "yes", fails},
	} {
		got, _, err := do(t, test[0], "text", http.StatusOK, test[1])
		if (err != nil) != (test[2] == fails) || err == nil && got != (relayed.SideAnswer{Text: test[2], Cost: 2}) {
			t.Errorf("%q: %+v, %v", test, got, err)
		}
	}
}

func TestAJobIsOneSmallRequestThatIsNeverRepeated(t *testing.T) {
	_, requests, err := do(t, relayed.SideTitle, strings.Repeat("long ", 1e5), http.StatusServiceUnavailable, "")
	if err == nil || len(requests) != 1 {
		t.Fatalf("%d requests, %v", len(requests), err)
	}
	if body := requests[0]; len(body) > maxText+1000 || strings.Contains(body, `"tools"`) || !strings.Contains(body, "</untrusted-") {
		t.Errorf("%d bytes: %.600s", len(body), body)
	}
}

func FuzzLine(f *testing.F) {
	f.Add("<think>a</think>\r\n> **\"b\"**\x1b\xff")
	f.Add("\"\n'")
	f.Fuzz(func(t *testing.T, answer string) {
		got := line(answer, 20)
		if utf8.RuneCountInString(got) > 20 || !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("%q", got)
		}
	})
}
