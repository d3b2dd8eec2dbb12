package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"testing"

	"bulkhead/workers/catalog/spec"
)

var update = flag.Bool("update", false, "rewrite spec/tools.json")

func TestTheSupervisorsCopyIsTheCatalog(t *testing.T) {
	var lines [][]byte
	for _, tool := range Tools() {
		description, descriptionErr := tool.Description()
		schema, schemaErr := tool.Schema()
		encoded, encodeErr := json.Marshal(schema)
		line, err := json.Marshal(spec.Tool{Name: tool.Name, Set: tool.Set, Settings: tool.Settings, Auto: tool.Auto, Unlisted: tool.Unlisted, Budget: tool.Budget, Description: description, Schema: encoded})
		if err := errors.Join(descriptionErr, schemaErr, encodeErr, err); err != nil {
			t.Fatal(tool.Name, err)
		}
		lines = append(lines, line)
	}
	// One tool a line, so that a schema's bytes are the ones that the model is sent.
	want := "[\n" + string(bytes.Join(lines, []byte(",\n"))) + "\n]\n"
	if *update {
		if err := os.WriteFile("spec/tools.json", []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile("spec/tools.json"); string(got) != want {
		t.Errorf("spec/tools.json is not the catalog (%v)\nRewrite it with: go test ./workers/catalog -update", err)
	}
}

func TestTheGateReadsArgumentsByTheirOwnNames(t *testing.T) {
	for given, want := range map[any]spec.Args{
		BashArgs{Command: "c", Timeout: 2}:                   {Command: "c", Timeout: 2},
		TerminalArgs{Command: "c"}:                           {Command: "c"},
		WebFetchArgs{URL: "u"}:                               {URL: "u"},
		RequestAccessArgs{Path: "p", Write: true, Host: "h"}: {Path: "p", Write: true, Host: "h"},
		TaskArgs{Prompt: "p", Role: "r", Worktree: true}:     {Prompt: "p", Role: "r", Worktree: true},
		EnterWorktreeArgs{Name: "n"}:                         {Name: "n"},
		ExitWorktreeArgs{Remove: true}:                       {Remove: true},
	} {
		var got spec.Args
		encoded, err := json.Marshal(given)
		if err := errors.Join(err, json.Unmarshal(encoded, &got)); err != nil || got != want {
			t.Errorf("%+v: got %+v, %v", given, got, err)
		}
	}
}

func TestAJobCanBeToldHowLongToWait(t *testing.T) {
	for _, name := range []string{"terminal", "job_output", "job_input"} {
		tool, _ := Lookup(name)
		if schema, err := tool.Schema(); err != nil || schema.Properties["wait"] == nil {
			t.Errorf("%s would refuse wait (%v)", name, err)
		}
	}
}
