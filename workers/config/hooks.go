package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"bulkhead/policy"
	"bulkhead/workers/sdk/wire"
)

const (
	maxHooks, maxHookName, maxHookCommand = 32, 64, 8 << 10
	// maxHookSeconds stops short of the time that the supervisor gives a worker.
	maxHookSeconds = 540
)

var hookEvents = []string{wire.BeforeTurn, wire.AfterTurn, wire.BeforeTool, wire.AfterTool}

// hooks is a table of hooks by name.
func hooks(raw any, at place) (any, error) {
	entries, ok := raw.(map[string]any)
	if !ok {
		return nil, errors.New("each hook must be a table in the settings file, headed [hooks.NAME]")
	} else if len(entries) > maxHooks {
		return nil, fmt.Errorf("a file may have at most %d hooks", maxHooks)
	}
	named := map[string]wire.Hook{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if _, err := word(name); err != nil || len(name) > maxHookName {
			return nil, fmt.Errorf("%.80q: a hook's name must be one word of at most %d bytes", name, maxHookName)
		}
		hook, err := hookOf(entries[name], at)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		named[name] = hook
	}
	return named, nil
}

func hookOf(raw any, at place) (hook wire.Hook, err error) {
	fields, ok := raw.(map[string]any)
	if !ok {
		return hook, errors.New("it must be a table, headed [hooks.NAME], with event and command")
	}
	parsers := map[string]parser{"event": choice(hookEvents...), "command": text(hookCommand), "tools": tools, "timeout": count, "write": boolean}
	values := map[string]any{}
	for _, given := range slices.Sorted(maps.Keys(fields)) {
		key := strings.ToLower(given)
		if parsers[key] == nil {
			return hook, fmt.Errorf("unknown key %.64q\nUse event, command, tools, timeout or write.", given)
		} else if values[key] != nil {
			return hook, fmt.Errorf("%s is set twice", key)
		} else if values[key], err = parsers[key](fields[given], at); err != nil {
			return hook, fmt.Errorf("%s: %w", key, err)
		}
	}
	hook.Event, _ = values["event"].(string)
	hook.Command, _ = values["command"].(string)
	hook.Tools, _ = values["tools"].([]string)
	hook.Timeout, _ = values["timeout"].(int)
	hook.Write, _ = values["write"].(bool)
	return hook, checkHook(hook)
}

// hookCommand refuses what would not show when the user is asked to trust it.
func hookCommand(s string) (string, error) {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	unseen := func(r rune) bool {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r)
	}
	if len(s) > maxHookCommand || strings.ContainsFunc(s, unseen) {
		return "", fmt.Errorf("it must be a shell command of at most %d KiB, with no control characters", maxHookCommand>>10)
	}
	return s, nil
}

// checkHook refuses a hook that would not run where it seems to.
func checkHook(hook wire.Hook) error {
	switch {
	case hook.Event == "":
		return fmt.Errorf("it needs an event\nUse one of: %s.", strings.Join(hookEvents, ", "))
	case hook.Command == "":
		return errors.New("it needs a command")
	case hook.Timeout > maxHookSeconds:
		return fmt.Errorf("timeout can be at most %d seconds", maxHookSeconds)
	case hook.Tools != nil && (hook.Event == wire.BeforeTurn || hook.Event == wire.AfterTurn):
		return errors.New("tools is only for before_tool and after_tool")
	case hook.Tools != nil && len(hook.Tools) == 0:
		return errors.New("tools is empty\nLeave it out for every tool.")
	case !hook.Write:
		return nil
	}
	// The supervisor passes a writing hook over for these, which a guard cannot afford.
	passed := slices.DeleteFunc(slices.Clone(hook.Tools), runsAlone)
	if hook.Event == wire.BeforeTool && hook.Tools == nil {
		return errors.New("a before_tool hook with write = true must name its tools\nIt can run only for those that write or execute.")
	} else if len(passed) > 0 && (hook.Event == wire.BeforeTool || len(passed) == len(hook.Tools)) {
		return fmt.Errorf("with write = true it cannot run for %s\nName only tools that write or execute, or take write out.", strings.Join(passed, ", "))
	}
	return nil
}

func runsAlone(tool string) bool {
	row, _ := policy.Tool(tool)
	return row.Worker != "" && !policy.Together(row.Effects)
}
