package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

func TestHooksOfBothFilesRunInOrder(t *testing.T) {
	layer := func(content string) Layer {
		l, _, err := parseFile("f", []byte(content), place{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return l
	}
	got := valuesOf([]Layer{
		layer("[hooks.z]\nEvent = 'Before_Tool'\ncommand = '''\r\na\r\nb'''\ntools = ['Web', 'bash']\ntimeout = 9\n[hooks.m]\nevent = 'after_turn'\ncommand = 'c'"),
		layer("[hooks.m]\nevent = 'after_tool'\ncommand = 'd'\nwrite = true"),
	}).Hooks
	want := []resolved.Hook{
		{Name: "m", Hook: wire.Hook{Event: wire.AfterTurn, Command: "c"}},
		{Name: "z", Hook: wire.Hook{Event: wire.BeforeTool, Command: "a\nb", Tools: []string{"web_fetch", "web_search", "bash"}, Timeout: 9}},
		{Name: "m", Hook: wire.Hook{Event: wire.AfterTool, Command: "d", Write: true}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestBadHooks(t *testing.T) {
	const before, after = "[hooks.x]\ncommand = 'c'\nevent = 'before_tool'\n", "[hooks.x]\ncommand = 'c'\nevent = 'after_tool'\n"
	var many string
	for i := range maxHooks + 1 {
		many += fmt.Sprintf("[hooks.h%d]\n", i)
	}
	for content, want := range map[string]string{
		many:                                                               "at most 32 hooks",
		"[[hooks]]\nevent = 'after_turn'":                                  "[hooks.NAME]",
		"[hooks]\nevent = 'after_turn'":                                    "[hooks.NAME]",
		"[hooks.'a b']":                                                    "one word",
		"[hooks.x]\ncommand = 'c'":                                         "needs an event",
		"[hooks.x]\nevent = 'PreToolUse'":                                  "Use one of: before_turn",
		"[hooks.x]\nevent = 'after_turn'":                                  "needs a command",
		"[hooks.x]\ncommand = ['a']":                                       "must be text",
		"[hooks.x]\ncommand = \"a\\u001b[2K\"":                             "control characters",
		before + "matcher = 'bash'":                                        `unknown key "matcher"`,
		before + "Event = 'after_tool'":                                    "twice",
		before + "timeout = 541":                                           "at most 540",
		before + "timeout = 0":                                             "whole number",
		before + "tools = []":                                              "is empty",
		before + "tools = ['bsh']":                                         "no tool or toolset",
		before + "write = true":                                            "must name its tools",
		before + "write = true\ntools = ['git']":                           "cannot run for git_status",
		after + "write = true\ntools = ['task']":                           "cannot run for task",
		after + "write = true\ntools = ['git']":                            "",
		before + "write = true\ntools = ['editing']":                       "",
		"[hooks.x]\ncommand = 'c'\nevent = 'after_turn'\ntools = ['bash']": "only for before_tool",
	} {
		if _, _, err := parseFile("f", []byte(content), place{}, nil); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}
