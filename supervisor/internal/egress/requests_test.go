package egress

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

var goodRequests = map[wire.Protocol]string{
	wire.Messages: `{"model":"m","max_tokens":9,"stream":true,"thinking":{"type":"adaptive"},"output_config":{"effort":"low"},
		"system":[{"type":"text","text":"s","cache_control":{"type":"ephemeral"}}],
		"tools":[{"name":"read","input_schema":{"type":"object","properties":{"url":{},"URL":{}}}}],
		"messages":[{"role":"user","content":[{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA=="}}]},
		{"role":"assistant","content":[{"type":"thinking","thinking":"t","signature":"s"},
		{"type":"tool_use","id":"1","name":"read","input":{"url":"https://a.test","url":"\ud800","type":"mcp"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":[{"type":"text","text":"ok"}]}]}]}`,
	wire.Responses: `{"model":"m","store":false,"stream":true,"include":["reasoning.encrypted_content"],"reasoning":{"summary":"auto"},"tool_choice":"auto",
		"tools":[{"type":"function","name":"read","parameters":{"file_id":1,"file_id":2}}],
		"input":[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,AA=="}]},
		{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"e"},
		{"type":"message","role":"assistant","content":[{"type":"output_text","text":"t","annotations":[]}]},
		{"type":"function_call","call_id":"1","name":"read","arguments":"{}"},{"type":"function_call_output","call_id":"1","output":"ok"}]}`,
	wire.ChatCompletions: `{"model":"m","stream":true,"stream_options":{"include_usage":true},
		"tools":[{"type":"function","function":{"name":"read","parameters":{"url":1,"url":2}}}],
		"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA=="}}]},
		{"role":"assistant","content":null,"reasoning_content":"r","tool_calls":[{"id":"1","type":"function",
		"function":{"name":"read","arguments":"{}"},"extra_content":{"google":{"thought_signature":"s"}}}]},
		{"role":"tool","tool_call_id":"1","content":"ok"}]}`,
}

func shapeFor(protocol wire.Protocol) shape {
	return must(requestShape(wire.Model{Protocol: protocol, ID: "m"}))
}

// Each case makes one change to a request that passes.
func TestNothingMakesTheProviderFetch(t *testing.T) {
	const model = `"model":"m",`
	everywhere := [][2]string{
		{model, `"model":"other",`}, {model, `"model":"m:online",`}, {model, ``}, {model, `"model":null,`}, {model, `"model":["m"],`},
		{model, model + model}, {model, model + `"Model":"other",`}, {model, model + `"mod\u0065l":"other",`},
		{model, model + `"ſtream":true,`}, {model, model + `"models":["other"],`}, {model, model + `"temperature":{"a":1},`},
		{`"role":"user",`, `"role":"user","role":"user",`}, {`"role":"user",`, `"role":"user","Content":"x",`},
		{`{"model"`, `{"model":"m","store":false}{"model"`}, {`{"model"`, `[{"model"`}, {`"ok"`, `"ok`},
	}
	for protocol, changes := range map[wire.Protocol][][2]string{
		wire.Messages: {
			{model, model + `"mcp_servers":[],`}, {model, model + `"container":"c",`},
			{`"type":"base64"`, `"type":"url"`}, {`"data":"AA=="`, `"url":"https://a.test"`}, {`"data":"AA=="`, `"file_id":"f"`},
			{`{"type":"text","text":"ok"}`, `{"type":"document","source":{"type":"url","url":"https://a.test"}}`},
			{`"tools":[{`, `"tools":[{"type":"web_search_20250305",`}, {`"type":"tool_use"`, `"type":"server_tool_use"`},
		},
		wire.Responses: {
			{`"store":false`, `"store":true`}, {`"store":false`, `"store":"false"`}, {`"store":false,`, ``},
			{model, model + `"previous_response_id":"r",`}, {`"type":"function",`, `"type":"mcp",`}, {`"tool_choice":"auto"`, `"tool_choice":{"type":"web_search"}`},
			{`data:image`, `https://a.test/`}, {`"image_url"`, `"file_url"`}, {`"image_url"`, `"file_id"`},
			{`"input":[`, `"input":[{"type":"item_reference","id":"x"},`}, {`"input":[`, `"input":[{"id":"x"},`}, {`,"encrypted_content":"e"`, ``},
			{`"output":"ok"`, `"output":[{"type":"input_image","image_url":"https://a.test"}]`}, {`reasoning.encrypted_content`, `file_search_call.results`},
		},
		wire.ChatCompletions: {
			{model, model + `"plugins":[{"id":"web"}],`}, {model, model + `"web_search_options":{},`},
			{`data:image`, `https://a.test/`}, {`{"url":"data:image/png;base64,AA=="}`, `"https://a.test"`},
			{`"type":"image_url"`, `"type":"file"`}, {`"image_url":{`, `"video_url":{`},
			{`"tools":[{"type":"function"`, `"tools":[{"type":"browser_search"`}, {`"content":null`, `"audio":{"id":"a"}`},
		},
	} {
		good, request := goodRequests[protocol], shapeFor(protocol)
		if err := check(request, []byte(good)); err != nil {
			t.Fatalf("%s: %v", protocol, err)
		}
		for _, change := range append(changes, everywhere...) {
			if check(request, []byte(strings.Replace(good, change[0], change[1], 1))) == nil {
				t.Errorf("%s passed with %s in place of %s", protocol, change[1], change[0])
			}
		}
	}
}

// Whatever passes, a parser that folds case and takes the last duplicate must read the same way.
func FuzzCheck(f *testing.F) {
	var shapes []shape
	for protocol, body := range goodRequests {
		f.Add([]byte(body))
		shapes = append(shapes, shapeFor(protocol))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, request := range shapes {
			var read struct {
				Model string
				Store bool
			}
			if check(request, body) == nil && (json.Unmarshal(body, &read) != nil || read.Model != "m" || read.Store) {
				t.Fatalf("%q passed", body)
			}
		}
	})
}

func BenchmarkCheck200KB(b *testing.B) {
	result := must(json.Marshal(strings.Repeat("    12\tif err := run(\"name\"); err != nil && n < 3 {\n", 25)))
	body := `{"model":"m","messages":[`
	for len(body) < 200_000 {
		body += fmt.Sprintf(`{"role":"assistant","content":[{"type":"tool_use","id":"toolu_1","name":"read","input":{"path":"a.go"}}]},`+
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_1","content":%s}]},`, result)
	}
	whole, request := []byte(body+`{"role":"user","content":"go on"}]}`), shapeFor(wire.Messages)
	b.SetBytes(int64(len(whole)))
	b.ReportAllocs()
	for b.Loop() {
		if err := check(request, whole); err != nil {
			b.Fatal(err)
		}
	}
}
