package tool

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/hashicorp/go-plugin"

	"bulkhead/workers/sdk/tool/protocol"
)

type greeting struct {
	Name  string `json:"name" jsonschema:"whom to greet"`
	Times int    `json:"times,omitempty"`
}

func greet(ctx context.Context, args greeting) (string, error) {
	Progress(ctx, "in "+Workspace(ctx))
	if args.Name == "" {
		return "", errors.New("nobody is there")
	}
	return strings.Repeat(args.Name, args.Times), nil
}

func TestToolsUnderTheStockClient(t *testing.T) {
	conn, _ := plugin.TestPluginGRPCConn(t, false, PluginSet(New("greet", "Greets.", greet)))
	defer conn.Close()
	dispensed, err := conn.Dispense(protocol.Name)
	if err != nil {
		t.Fatal(err)
	}
	client := dispensed.(*protocol.Client)
	described, err := client.Describe(t.Context())
	const want = `{"tools":[{"name":"greet","description":"Greets.","schema":{"type":"object","properties":{"name":{"type":"string",` +
		`"description":"whom to greet"},"times":{"type":"integer"}},"required":["name"],"additionalProperties":false}}]}`
	if got, _ := json.Marshal(described); string(got) != want {
		t.Errorf("%s, %v", got, err)
	}
	for args, want := range map[string]string{
		`{"name":"a","times":3}`:  "in /w\naaa",
		`{"name":""}`:             "in /w\nfailed: nobody is there",
		`{"name":"a","times":-1}`: "in /w\nfailed: the tool greet panicked",
		`{"times":3}`:             "failed: bad arguments",
		`{"name":1}`:              "failed: bad arguments",
		`{"name":"a","Name":"b"}`: "failed: bad arguments",
	} {
		var got string
		result, err := client.Call(t.Context(), protocol.Call{Tool: "greet", Args: []byte(args), Workspace: "/w"}, func(text string) { got += text })
		if result.IsError {
			got += "failed: "
		}
		if got += result.Text; err != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%s: %q, %v", args, got, err)
		}
	}
}

func TestArgumentsMustBeAStruct(t *testing.T) {
	defer func() {
		if said, _ := recover().(string); !strings.Contains(said, "int is not a struct") {
			t.Errorf("%q", said)
		}
	}()
	New("count", "", func(context.Context, int) (string, error) { return "", nil })
}
