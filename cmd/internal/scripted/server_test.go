package scripted

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

const (
	testKey = "made-up"
	schema  = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`

	messagesCall   = `{"type":"tool_use","id":"c1","name":"read","input":{"path":"a"}}`
	messagesResult = `{"type":"tool_result","tool_use_id":"c1","content":"found"}`
	messagesBody   = `{"model":"m","stream":true,"max_tokens":2000,"system":[{"type":"text","text":"rules"}],
		"tools":[{"name":"read","input_schema":` + schema + `}],"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","content":[` + messagesCall + `]},{"role":"user","content":[` + messagesResult + `]}]}`

	responsesCall   = `{"type":"function_call","call_id":"c1","name":"read","arguments":"{\"path\":\"a\"}"}`
	responsesResult = `{"type":"function_call_output","call_id":"c1","output":"found"}`
	responsesBody   = `{"model":"m","stream":true,"store":false,"include":["reasoning.encrypted_content"],"instructions":"rules",
		"tools":[{"type":"function","name":"read","parameters":` + schema + `}],
		"input":[{"role":"user","content":"hi"},` + responsesCall + `,` + responsesResult + `]}`

	chatCall   = `{"id":"c1","type":"function","function":{"name":"read","arguments":"{\"path\":\"a\"}"}}`
	chatResult = `{"role":"tool","tool_call_id":"c1","content":"found"}`
	chatBody   = `{"model":"m","stream":true,"stream_options":{"include_usage":true},
		"tools":[{"type":"function","function":{"name":"read","parameters":` + schema + `}}],
		"messages":[{"role":"system","content":"rules"},{"role":"user","content":"hi"},
		{"role":"assistant","tool_calls":[` + chatCall + `]},` + chatResult + `]}`

	marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}},`
)

var (
	bodies = map[Protocol]string{Messages: messagesBody, Responses: responsesBody, Chat: chatBody}
	paths  = map[Protocol]string{Messages: "/v1/messages", Responses: "/v1/responses", Chat: "/v1/chat/completions"}
)

func request(ctx context.Context, origin string, p Protocol, body string) *http.Request {
	r := httptest.NewRequestWithContext(ctx, http.MethodPost, origin+paths[p], strings.NewReader(body))
	r.RequestURI = ""
	if p == Messages {
		r.Header.Set("X-Api-Key", testKey)
		r.Header.Set("Anthropic-Version", "2023-06-01")
	} else {
		r.Header.Set("Authorization", "Bearer "+testKey)
	}
	return r
}

func serve(c Config, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	New(c).ServeHTTP(w, r)
	return w
}

func post(p Protocol, body string, reply Reply) *httptest.ResponseRecorder {
	return serve(Config{Key: testKey, Script: Steps(reply)}, request(context.Background(), "", p, body))
}

func TestEveryProtocolGivesTheSameView(t *testing.T) {
	for p, body := range bodies {
		s := New(Config{Key: testKey, Script: Steps(Say("ok"))})
		s.ServeHTTP(httptest.NewRecorder(), request(t.Context(), "/gateway", p, body))
		r := s.Requests()[0]
		call := Call{ID: "c1", Name: "read", Args: `{"path":"a"}`, Result: "found"}
		if r.Rejected != "" || r.Protocol != p || r.Model != "m" || r.System != "rules" || !r.Offers("read") ||
			!slices.Equal(r.Prompts, []string{"hi"}) || !slices.Equal(r.Calls, []Call{call}) || r.Answered.Before(r.Arrived) {
			t.Errorf("%s: %+v", p, r)
		}
	}
}

// Each case is one change to a body that is accepted. An empty want is a control.
func TestRejectsWhatTheRealAPIsReject(t *testing.T) {
	type change struct{ name, old, new, want string }
	common := []change{
		{"unchanged", "", "", ""},
		{"not JSON", `{"model"`, `{model`, "JSON object"},
		{"not UTF-8", `"hi"`, "\"h\xff\"", "UTF-8"},
		{"no model", `"model":"m",`, ``, "model: field required"},
		{"unknown field", `"model"`, `"colour":1,"model"`, "colour: unknown field"},
		{"unknown message field", `"content":"hi"`, `"content":"hi","colour":1`, "colour: unknown field"},
		{"unknown role", `"user"`, `"robot"`, "not allowed here"},
		{"no content", `"content":"hi"`, `"content":[]`, "must not be empty"},
		{"dot in a tool's name", `"name":"read"`, `"name":"re.ad"`, "must match"},
		{"long tool name", `"name":"read"`, `"name":"` + strings.Repeat("a", 65) + `"`, "must match"},
		{"schema of a string", schema, `{"type":"string"}`, "must be"},
		{"unknown type", `"string"`, `"text"`, "not a JSON Schema type"},
		{"required is no list", `["path"]`, `"path"`, "required: must be of type"},
		{"required is null", `["path"]`, `null`, "must not be null"},
		{"anyOf at the top", `"required"`, `"anyOf":[{}],"required"`, "top level"},
		{"strict and open", `"name":"read"`, `"name":"read","strict":true`, "additionalProperties"},
		{"result of no call", `"c1"`, `"c2"`, "no tool call found"},
	}
	own := map[Protocol][]change{
		Messages: {
			{"call with no result", messagesResult, `{"type":"text","text":"go on"}`, "no result"},
			{"text before a result", messagesResult, marked + messagesResult, "no result"},
			{"two calls with one id", messagesCall, messagesCall + "," + messagesCall, "duplicate tool call"},
			{"two results", messagesResult, messagesResult + "," + messagesResult, "duplicate result"},
			{"two tools with one name", `"tools":[`, `"tools":[{"name":"read","input_schema":` + schema + `},`, "unique"},
			{"blank text", `"rules"`, `" "`, "must not be empty"},
			{"empty prompt", `"hi"`, `""`, "must not be empty"},
			{"empty error", `"found"`, `"","is_error":true`, "must not be empty"},
			{"input is no object", `{"path":"a"}`, `"a"`, "JSON object"},
			{"no max_tokens", `"max_tokens":2000,`, ``, "max_tokens: field required"},
			{"thinking over the limit", `"model"`, `"thinking":{"type":"enabled","budget_tokens":2000},"model"`, "budget_tokens"},
			{"four cache marks", `"system":[`, `"system":[` + strings.Repeat(marked, 4), ""},
			{"five cache marks", `"system":[`, `"system":[` + strings.Repeat(marked, 5), "at most 4"},
			{"unsigned reasoning", messagesCall, `{"type":"thinking","thinking":"hm"},` + messagesCall, "signature"},
			{"ends with the assistant", messagesResult + `]}`, messagesResult + `]},{"role":"assistant","content":"So"}`, "must end"},
		},
		Responses: {
			{"call with no result", "," + responsesResult, ``, "no result"},
			{"two calls with one id", responsesCall, responsesCall + "," + responsesCall, "duplicate tool call"},
			{"two results", responsesResult, responsesResult + "," + responsesResult, "duplicate result"},
			{"array with no items", `"string"`, `"array"`, "needs items"},
			{"assistant's input_text", responsesCall, `{"role":"assistant","content":[{"type":"input_text","text":"x"}]},` + responsesCall, "not allowed here"},
			{"reasoning that was not kept", responsesCall, `{"type":"reasoning","id":"rs_1","summary":[]},` + responsesCall, "not found"},
			{"reasoning at the end", responsesResult, responsesResult + `,{"type":"reasoning","id":"r","summary":[],"encrypted_content":"` + sign("r") + `"}`, "following item"},
		},
		Chat: {
			{"call with no result", chatResult, `{"role":"user","content":"go on"}`, "no result"},
			{"two calls with one id", chatCall, chatCall + "," + chatCall, "duplicate tool call"},
			{"two results", chatResult, chatResult + "," + chatResult, "duplicate result"},
			{"no calls in tool_calls", chatCall, ``, "must not be empty"},
			{"empty answer", chatResult, chatResult + `,{"role":"assistant"}`, "content: field required"},
		},
	}
	for p, body := range bodies {
		for _, c := range slices.Concat(common, own[p]) {
			changed, status := strings.Replace(body, c.old, c.new, 1), http.StatusBadRequest
			if c.want == "" {
				status = http.StatusOK
			}
			if w := post(p, changed, Say("ok")); w.Code != status || !strings.Contains(w.Body.String(), c.want) {
				t.Errorf("%s, %s: want %d %q, got %d %.300s", p, c.name, status, c.want, w.Code, w.Body)
			}
		}
	}
}

func TestKeysHeadersAndRoutes(t *testing.T) {
	for _, c := range []struct {
		name   string
		p      Protocol
		config Config
		change func(*http.Request)
		want   int
	}{
		{"wrong key", Messages, Config{Key: "other"}, nil, 401},
		{"wrong key", Responses, Config{Key: "other"}, nil, 401},
		{"no key", Chat, Config{Key: testKey}, func(r *http.Request) { r.Header.Del("Authorization") }, 401},
		{"no key needed", Chat, Config{}, func(r *http.Request) { r.Header.Del("Authorization") }, 200},
		{"not in the gateway's header", Chat, Config{Key: testKey, KeyHeader: "X-Gate"}, nil, 401},
		{"in the gateway's header", Chat, Config{Key: testKey, KeyHeader: "X-Gate"}, func(r *http.Request) { r.Header.Set("X-Gate", testKey) }, 200},
		{"no version", Messages, Config{}, func(r *http.Request) { r.Header.Del("Anthropic-Version") }, 400},
		{"no version, leniently", Messages, Config{Lenient: true}, func(r *http.Request) { r.Header.Del("Anthropic-Version") }, 200},
		{"v1 twice", Messages, Config{}, func(r *http.Request) { r.URL.Path = "/v1/v1/messages" }, 404},
		{"GET", Chat, Config{}, func(r *http.Request) { r.Method = http.MethodGet }, 404},
	} {
		r := request(t.Context(), "", c.p, bodies[c.p])
		if c.change != nil {
			c.change(r)
		}
		c.config.Script = Steps(Say("ok"))
		if w := serve(c.config, r); w.Code != c.want {
			t.Errorf("%s, %s: got %d, want %d", c.p, c.name, w.Code, c.want)
		}
	}
}

func TestStepsGiveErrorsAndThenRunOut(t *testing.T) {
	limited := Fail(429, "slow down")
	limited.Header = http.Header{"Retry-After": {"7"}}
	c := Config{Script: Steps(limited, Say("ok"))}
	for i, want := range []string{"rate_limit_error", "message_stop", "the script has 2 steps"} {
		w := serve(c, request(t.Context(), "", Messages, messagesBody))
		if !strings.Contains(w.Body.String(), want) || (w.Header().Get("Retry-After") == "7") != (i == 0) {
			t.Errorf("request %d: want %q, got %v %s", i+1, want, w.Header(), w.Body)
		}
	}
}

func TestFaults(t *testing.T) {
	ends := map[Protocol]string{Messages: "message_stop", Responses: "response.completed", Chat: "[DONE]"}
	for p, end := range ends {
		for fault, want := range map[Fault]error{0: nil, Unfinished: nil, Overloaded: nil, Cut: io.ErrUnexpectedEOF, Stall: io.ErrUnexpectedEOF} {
			s, err := Start(Config{Burst: true, Script: Steps(Reply{Text: "partial", Fault: fault})})
			if err != nil {
				t.Fatal(err)
			}
			response, err := http.DefaultClient.Do(request(t.Context(), s.URL, p, bodies[p]))
			if err != nil {
				t.Fatal(err)
			}
			if fault == Stall {
				s.Close()
			}
			body, err := io.ReadAll(response.Body)
			response.Body.Close()
			s.Close()
			has := func(text string) bool { return strings.Contains(string(body), text) }
			if !errors.Is(err, want) || !has("partial") || has(end) != (fault == 0) || has("Overloaded") != (fault == Overloaded) {
				t.Errorf("%s, fault %d: %v\n%s", p, fault, err, body)
			}
		}
	}
}

func FuzzRequest(f *testing.F) {
	for _, body := range bodies {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		for _, p := range Protocols() {
			if w := post(p, body, Reply{Reasoning: "hm", Text: "ok"}); w.Code != http.StatusOK && w.Code != http.StatusBadRequest {
				t.Errorf("%s: status %d", p, w.Code)
			}
		}
	})
}
