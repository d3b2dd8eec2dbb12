package servers

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/config"
)

func TestAnotherProgramsServersAreTakenOverWithNoSecret(t *testing.T) {
	for entry, want := range map[string]string{
		`{"command": "npx", "args": ["-y", "x", "${HOME}/d", "${workspaceFolder}"]}`:                              `{"command":["npx","-y","x","/home/me/d","${workspace}"],"hosts":["@packages"]}`,
		`{"command": "x", "env": {"A": "${A}", "B": "db:${env:PW}", "C": "${LEVEL:-info}", "MY_KEY": "hunter2"}}`: `{"command":["x"],"env":{"B":"db:${PW}","C":"info"},"secrets":["A","PW","MY_KEY"]}`,
		`{"type": "sse", "url": "https://a.example", "headers": {"Authorization": "Bearer ${T}", "X-Team": "b"}}`: `{"url":"https://a.example","transport":"sse","headers":{"X-Team":"b"},"key_env":"T"}`,
		`{"url": "https://a.example", "headers": {"X-Api-Key": "hunter2"}}`:                                       `{"url":"https://a.example","key_env":"MY_ONE_MCP_TOKEN","auth_header":"X-Api-Key"}`,
		`{"url": "https://a.example/${T}"}`:                                                                       "can go only in a header",
		`{"url": "https://a.example", "headers": {"A": "${T}", "B": "${U}"}}`:                                     "only one header",
		`{"command": "x", "args": ["${input:key}"]}`:                                                              "only its editor",
		`{"command": ["x"]}`: "must be text",
	} {
		all, err := ParseShared([]byte(`{"mcpServers": {"my one": `+entry+`}}`), func(name string) string { return map[string]string{"HOME": "/home/me"}[name] })
		if err != nil {
			t.Fatal(err)
		}
		got, _ := json.Marshal(all[0].Settings)
		if all[0].Fault != nil {
			got = []byte(all[0].Fault.Error())
		}
		if !strings.Contains(string(got), want) || all[0].Name != "my_one" {
			t.Errorf("%s gave\n%s, want\n%s", entry, got, want)
		}
	}
}

func FuzzParseShared(f *testing.F) {
	f.Add(`{"servers": {"a": {"command": "x", "args": ["${A:-b}"], "env": {"K": "${"}}, "b": {"url": "http://b", "headers": {"Authorization": "a ${B}"}}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		all, _ := ParseShared([]byte(content), func(name string) string {
			if !config.PlainVariable(name) {
				t.Fatalf("the value of %s was asked for", name)
			}
			return ""
		})
		for _, s := range all {
			if _, table, err := config.ServerTable(s.Name, s.Settings); err == nil {
				if _, _, err := config.EditTable("f", nil, "mcp", s.Name, table); err != nil {
					t.Fatalf("%s: %v", table, err)
				}
			}
		}
	})
}

func TestAServerThatIsNotEnabledIsTakenOverDisabled(t *testing.T) {
	all, err := ParseShared([]byte(`{"mcpServers": {"a": {"command": " cat ", "enabled": false}, "b": {"command": "cat", "enabled": true}}}`), func(string) string { return "" })
	if err != nil || !all[0].Disabled || all[0].Command[0] != "cat" || all[1].Disabled {
		t.Errorf("%+v, %v", all, err)
	}
}

func TestWhatIsAcceptedIsWhatWasShown(t *testing.T) {
	first, err := os.ReadFile("testdata/pin-v1.json")
	pin := Pin(filepath.Join(t.TempDir(), "pin.json"))
	write := func(file, wording string) {
		if err != nil || os.WriteFile(file, []byte(strings.Replace(string(first), "Says it back.", wording, 1)), 0o600) != nil {
			t.Fatal("cannot write", file)
		}
	}
	write(string(pin), "Old")
	write(pin.next(), "Shown")
	change, err := pin.Change()
	write(pin.next(), "Slipped in")
	if err := change.Accept(); err != nil || !strings.Contains(change.Diff, "-mcp__a__echo: Old\n+mcp__a__echo: Shown\n") {
		t.Fatalf("%v, after\n%s", err, change.Diff)
	}
	if offer, err := pin.Offer(); err != nil || offer.Tools[0].Description != "Shown" || offer.Tools[0].Schema == nil || !offer.Prompts[0].Arguments[0].Required || pin.Changed() {
		t.Errorf("%+v, %v", offer, err)
	}
}
