package provider

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/sdk/wire"
)

func TestRequestSettings(t *testing.T) {
	const adaptive = `"thinking":{"type":"adaptive","display":"summarized"},`
	const include = `"include":["reasoning.encrypted_content"],`
	protocols := map[string]wire.Protocol{"anthropic": wire.Messages, "openai": wire.Responses}
	for _, test := range []struct {
		provider, id, reasoning string
		limit                   int
		want                    string
	}{
		{"anthropic", "unknown", "", 0, `"max_tokens":8192,`},
		{"anthropic", "claude-3-7-sonnet-20250219", "low", 0, `"max_tokens":8192,"thinking":{"type":"enabled","budget_tokens":2048},`},
		{"anthropic", "claude-sonnet-4-20250514", "", 0, `"max_tokens":32000,`},
		{"anthropic", "claude-haiku-4-5", "high", 4000, `"max_tokens":4000,"thinking":{"type":"enabled","budget_tokens":3000},`},
		{"anthropic", "claude-haiku-4-5", "high", 1000, `"max_tokens":1000,`},
		{"anthropic", "claude-sonnet-4-6", "", 0, `"max_tokens":32000,` + adaptive},
		{"anthropic", "claude-opus-4-7", "high", 0, `"max_tokens":64000,` + adaptive + `"output_config":{"effort":"high"},`},
		{"anthropic", "claude-opus-4-7", "off", 0, `"max_tokens":64000,`},
		{"anthropic", "claude-opus-5", "off", 0, `"max_tokens":64000,"thinking":{"type":"disabled"},`},
		{"anthropic", "claude-opus-5-5", "off", 0, `"max_tokens":64000,` + adaptive + `"output_config":{"effort":"low"},`},
		{"anthropic", "claude-fable-5", "off", 0, `"max_tokens":64000,` + adaptive + `"output_config":{"effort":"low"},`},
		{"openai", "unknown", "", 0, ``},
		{"openai", "gpt-4.1", "high", 99, `"max_output_tokens":99,`},
		{"openai", "gpt-5.2", "", 0, include},
		{"openai", "gpt-5.2", "high", 0, include + `"reasoning":{"effort":"high","summary":"auto"},`},
		{"openai", "gpt-5.6-sol", "off", 0, include + `"reasoning":{"effort":"none"},`},
		{"openai", "o3", "off", 0, include + `"reasoning":{"effort":"low"},`},
		{"compatible", "unknown", "", 0, ``},
		{"together", "unknown", "low", 99, `"max_tokens":99,"reasoning_effort":"low",`},
		{"groq", "unknown", "", 99, `"max_completion_tokens":99,`},
	} {
		model := wire.Model{Provider: test.provider, Protocol: wire.ChatCompletions, ID: test.id, Reasoning: test.reasoning, MaxOutputTokens: test.limit}
		if protocol, ok := protocols[test.provider]; ok {
			model.Protocol = protocol
		}
		dialect, _ := newDialect(Config{Model: model, Info: models.Lookup(model)})
		got := strings.NewReplacer(`{"model":"`+test.id+`",`, "", `"stream":true,`, "", `"store":false,`, "",
			`"stream_options":{"include_usage":true},`, "").Replace(string(dialect.head()))
		for _, end := range []string{`"system":`, `"instructions":`, `"messages":`} {
			got, _, _ = strings.Cut(got, end)
		}
		if got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestChatUsage(t *testing.T) {
	for usage, want := range map[string]wire.Usage{
		`"usage":{"prompt_tokens":10,"completion_tokens":2,"prompt_cache_hit_tokens":6}`: {InputTokens: 4, OutputTokens: 2, CacheReadTokens: 6},
		`"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":17}`:           {InputTokens: 10, OutputTokens: 7, ReasoningTokens: 5},
		`"x_groq":{"usage":{"prompt_tokens":10,"completion_tokens":2}}`:                  {InputTokens: 10, OutputTokens: 2},
		`"usage":{"prompt_tokens":-5,"completion_tokens":1000000000000,"cost":{}}`:       {OutputTokens: maxTokens},
	} {
		d := &draft{}
		if _, err := (chat{}).decoder(d).event([]byte("{" + usage + "}")); err != nil || d.reply().Usage != want {
			t.Errorf("%s: got %+v, %v", usage, d.Usage, err)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-3": 0, "1.5": 1500 * time.Millisecond, "Fri, 02 Jan 2026 03:05:05 GMT": time.Minute,
	} {
		if got := retryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%q: got %v", value, got)
		}
	}
}

// No stream, in any protocol, may panic or leave a history that is not clean JSON.
func FuzzStream(f *testing.F) {
	f.Add(`{"type":"content_block_start","content_block":{"type":"redacted_thinking","data":"x"}}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","name":"a","input":{"b":1}}}
{"type":"message_stop"}`)
	f.Add(`{"type":"response.completed","response":{"output":[{"type":"reasoning","encrypted_content":"x"},{"type":"function_call","name":"a","arguments":{}}]}}`)
	f.Add(`{"choices":[{"delta":{"reasoning_details":[{"data":"x"}],"tool_calls":[{"extra_content":{},"function":{"name":"a","arguments":"{"}}]},"finish_reason":"stop"}]}`)
	f.Add(`[{"error":{"code":429,"message":"x"}}]`)
	f.Fuzz(func(t *testing.T, lines string) {
		if parseError([]byte(lines)).failure(0).Reason == "" {
			t.Fatal("a failure with no reason")
		}
		stream := "data: " + strings.ReplaceAll(lines, "\n", "\n\ndata: ")
		for _, protocol := range []wire.Protocol{wire.Messages, wire.Responses, wire.ChatCompletions} {
			transcript, _ := NewTranscript(Config{Model: wire.Model{Provider: "openrouter", Protocol: protocol, ID: "anthropic/x"}})
			d := &draft{sink: func(string, string) {}}
			if readStream(strings.NewReader(stream), transcript.dialect, d, func() {}) != nil {
				continue
			}
			d.Answer.Repair(map[string]bool{})
			transcript.AddPrompt(lines)
			transcript.AddAnswer(d.Answer, make([]Result, len(d.Answer.Calls())))
			open, size := transcript.request()
			if body, _ := io.ReadAll(open()); !json.Valid(body) || len(body) != size {
				t.Fatalf("a bad request: %s", body)
			}
		}
	})
}
