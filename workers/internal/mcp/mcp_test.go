package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	official "github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/workers/internal/hosted"
)

func TestNamesAreSafeDistinctAndTheSameInAnyOrder(t *testing.T) {
	valid := regexp.MustCompile(`^[\w-]{1,64}$`)
	rapid.Check(t, func(t *rapid.T) {
		wanted := rapid.SliceOfDistinct(rapid.OneOf(rapid.StringMatching(`[aA_./é]{0,4}`), rapid.StringMatching(`x{60}[ab_]{1,30}`), rapid.Just("read_resource")), rapid.ID).Draw(t, "names")
		prefix := "mcp__" + rapid.StringMatching(`[a-z]{1,32}`).Draw(t, "server") + "__"
		build := func(names []string) *catalog {
			var tools []*official.Tool
			for _, name := range names {
				tools = append(tools, &official.Tool{Name: name})
			}
			c, err := newCatalog(prefix, "", tools, nil, true)
			if err != nil {
				t.Fatal(err)
			}
			return c
		}
		c := build(wanted)
		if len(c.tools) != len(wanted)+2 || !sameJSON(c.offer, build(rapid.Permutation(wanted).Draw(t, "order")).offer) {
			t.Fatalf("%q gave %v", wanted, c.tools)
		}
		for name := range c.tools {
			for other := range c.tools {
				if !valid.MatchString(name) || other != name && policy.Names(name, other) {
					t.Fatalf("%q is not safe, or a rule for it would cover %q", name, other)
				}
			}
		}
	})
}

func rewritten(schema string) (string, map[string]string) {
	var decoded any
	_ = json.Unmarshal([]byte(schema), &decoded)
	out, keys := portable(decoded)
	return string(out), keys
}

var schemas = map[string]string{
	`null`: `{"properties":{},"type":"object"}`,
	`{"$schema":"x","type":"object","properties":null,"required":null,"not":{}}`:                                                                  `{"properties":{},"type":"object"}`,
	`{"properties":{"a":{"type":"array"},"b":{"type":"text","required":true,"exclusiveMinimum":true,"pattern":"(?=x)"}}}`:                         `{"properties":{"a":{"items":{},"type":"array"},"b":{"description":"It must match the regular expression (?=x)"}},"type":"object"}`,
	`{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n","description":"More"},"far":{"$ref":"https://example.com/s"}}}}}`: `{"properties":{"far":{},"next":{"description":"More"}},"type":"object"}`,
	`{"oneOf":[{"properties":{"k":{"const":"a"},"x":true},"required":["k","x"]},{"properties":{"k":{"const":"b"}},"required":["k"]}]}`:            `{"properties":{"k":{"anyOf":[{"enum":["a"]},{"enum":["b"]}]},"x":{}},"required":["k"],"type":"object"}`,
	`{"properties":{"$top":{"description":"a\udb40\udc41\u202eb"}},"required":["$top"]}`:                                                          `{"properties":{"top":{"description":"ab"}},"required":["top"],"type":"object"}`,
}

func TestSchemasAreMadePortable(t *testing.T) {
	for schema, want := range schemas {
		if got, _ := rewritten(schema); got != want {
			t.Errorf("%s gave\n%s, want\n%s", schema, got, want)
		}
	}
	_, keys := rewritten(`{"properties":{"$top":{},"top":{}}}`)
	for key := range keys {
		if got := (tool{keys: keys}).restore(map[string]json.RawMessage{key: []byte("1"), "top": []byte("2")}); string(got["$top"])+string(got["top"]) != "12" {
			t.Errorf("the server would get %s", got)
		}
	}
	bomb := `{"$ref":"#/0"`
	for _, n := range "012345678" {
		next := `{"$ref":"#/` + string(n+1) + `"}`
		bomb += `,"` + string(n) + `":{"properties":{"a":` + next + `,"b":{"anyOf":[` + strings.Repeat(next+",", 20) + next + `]}}}`
	}
	if got, _ := rewritten(bomb + "}"); len(keys) != 1 || len(got) > 100_000 {
		t.Errorf("%d keys were renamed, and references grew to %d bytes", len(keys), len(got))
	}
}

func FuzzPortable(f *testing.F) {
	for schema := range schemas {
		f.Add(schema)
	}
	f.Fuzz(func(t *testing.T, schema string) {
		got, _ := rewritten(schema)
		var read jsonschema.Schema
		if again, _ := rewritten(schema); json.Unmarshal([]byte(got), &read) != nil || read.Type != "object" || again != got {
			t.Fatalf("%s", got)
		}
	})
}

func FuzzMessages(f *testing.F) {
	f.Add("\ufeffhello\r\n{\"jsonrpc\":\"2.0\"}\r\n\n[log]\n{\"jsonrpc\"")
	f.Fuzz(func(t *testing.T, output string) {
		c := unconnected(t)
		passed, _ := io.ReadAll(&messages{conn: c, lines: bufio.NewScanner(strings.NewReader(output))})
		for line := range bytes.Lines(passed) {
			if !json.Valid(line) {
				t.Fatalf("%q was passed on", line)
			}
		}
	})
}

func TestContentIsRenderedWithinItsLimits(t *testing.T) {
	var dot bytes.Buffer
	if err := png.Encode(&dot, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	var r rendering
	r.answer(&official.CallToolResult{StructuredContent: object{"n": "<1>"}, Content: []official.Content{
		&official.ImageContent{Data: []byte("<svg/>"), MIMEType: "image/png"},
		&official.EmbeddedResource{}, &official.EmbeddedResource{Resource: &official.ResourceContents{URI: "a:b", Blob: []byte{0, 1}}},
		&official.TextContent{Text: strings.Repeat("x", 3*maxText)},
	}})
	r.answer(&official.CallToolResult{Content: slices.Repeat([]official.Content{&official.ImageContent{Data: dot.Bytes()}}, maxImages+1)})
	got := r.result()
	if len(got.Images) != maxImages || len(got.Text) > maxText+100 || strings.Count(got.Text, "an image is left out") != 2 ||
		!strings.Contains(got.Text, `{"n":"<1>"}`) || !strings.Contains(got.Text, "2 bytes that are not text") {
		t.Errorf("%d images, and %.300s", len(got.Images), got.Text)
	}
}

func TestOutputIsCutAtALine(t *testing.T) {
	output := tail{conn: &connection{}}
	_, _ = output.Write([]byte("token=" + strings.Repeat("s", hosted.MaxTail) + "\nthe reason\n"))
	if got := output.String(); got != "the reason" {
		t.Errorf("%q", got)
	}
}
