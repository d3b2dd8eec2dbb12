package config

import (
	"encoding/json"
	"errors"

	"bulkhead/workers/catalog/debuggers"
)

// debugAdapters is a table of adapters by name.
func debugAdapters(raw any, at place) (any, error) {
	if _, ok := raw.(map[string]any); !ok {
		return nil, errors.New("it must be a table, such as [debuggers.gdb]")
	}
	adapters := map[string]debuggers.Adapter{}
	err := checkerEntries(raw, func(name string, raw any) (err error) {
		adapters[name], err = debugAdapter(name, raw, at)
		return err
	})
	return adapters, err
}

func debugAdapter(name string, raw any, at place) (a debuggers.Adapter, err error) {
	if on, err := boolean(raw, at); err == nil {
		return debuggers.Adapter{Off: on == false}, nil
	}
	err = checkerEntries(raw, func(field string, raw any) (err error) {
		var parsed any
		switch field {
		case "command":
			parsed, err = checkerCommand(raw, at)
			a.Command, _ = parsed.([]string)
		case "extensions":
			parsed, err = list(text(fileEnding))(raw, at)
			a.Extensions, _ = parsed.([]string)
		case "timeout":
			a.Timeout, err = secondsUpTo(debuggers.MaxTimeout, raw, at)
		case "launch":
			if encoded, bad := json.Marshal(raw); bad != nil || json.Unmarshal(encoded, &a.Launch) != nil {
				err = errors.New("it must be a table of the adapter's launch arguments")
			}
		default:
			err = errors.New("use command, extensions, launch or timeout")
		}
		return err
	})
	if _, builtIn := debuggers.BuiltIn()[name]; err == nil && !builtIn && a.Command == nil {
		err = errors.New("an adapter needs a command, unless it is go or python")
	}
	return a, err
}
