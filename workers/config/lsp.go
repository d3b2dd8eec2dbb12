package config

import (
	"encoding/json"
	"errors"

	"bulkhead/workers/catalog/servers"
)

// languageServers is a table of auto, timeout, wait and languages, or the value of auto alone.
func languageServers(raw any, at place) (any, error) {
	if on, err := boolean(raw, at); err == nil {
		return servers.Setting{Auto: new(on == true)}, nil
	}
	setting := servers.Setting{Languages: map[string]servers.Language{}}
	err := checkerEntries(raw, func(name string, raw any) (err error) {
		switch name {
		case "auto":
			on, err := boolean(raw, at)
			setting.Auto = new(on == true)
			return err
		case "timeout":
			setting.Timeout, err = secondsUpTo(servers.MaxTimeout, raw, at)
			return err
		case "wait":
			setting.Wait, err = secondsUpTo(servers.MaxTimeout, raw, at)
			return err
		}
		setting.Languages[name], err = servedLanguage(name, raw, at)
		return err
	})
	return setting, err
}

func servedLanguage(name string, raw any, at place) (l servers.Language, err error) {
	if on, err := boolean(raw, at); err == nil {
		return servers.Language{Off: on == false}, nil
	}
	words := func(parse parser, raw any) ([]string, error) {
		parsed, err := parse(raw, at)
		words, _ := parsed.([]string)
		return words, err
	}
	err = checkerEntries(raw, func(field string, raw any) (err error) {
		switch field {
		case "extensions":
			l.Extensions, err = words(list(text(fileEnding)), raw)
		case "roots":
			l.Roots, err = words(list(text(rootMarker)), raw)
		case "command":
			l.Commands = make([][]string, 1)
			l.Commands[0], err = words(checkerCommand, raw)
		case "options":
			l.Options, err = serverTable(raw)
		case "settings":
			l.Settings, err = serverTable(raw)
		default:
			err = errors.New("use command, extensions, roots, options or settings")
		}
		return err
	})
	if _, builtIn := servers.BuiltIn()[name]; err == nil && !builtIn && (l.Commands == nil || len(l.Extensions) == 0) {
		err = errors.New("a language needs a command and extensions, unless it is go, python, typescript, rust or c")
	}
	return l, err
}

// serverTable keeps the letter case of its keys, which are the server's.
func serverTable(raw any) (table servers.Table, _ error) {
	if encoded, err := json.Marshal(raw); err != nil || json.Unmarshal(encoded, &table) != nil {
		return nil, errors.New("it must be a table of values that JSON can hold")
	}
	return table, nil
}
