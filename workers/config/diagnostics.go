package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog/checkers"
)

const maxCheckerEntries = 50

// diagnostics is a table of after_edits, timeout and languages, or the value of after_edits alone.
func diagnostics(raw any, at place) (any, error) {
	if on, err := boolean(raw, at); err == nil {
		return checkers.Setting{AfterEdits: new(on == true)}, nil
	}
	setting := checkers.Setting{Languages: map[string]checkers.Language{}}
	err := checkerEntries(raw, func(name string, raw any) (err error) {
		switch name {
		case "after_edits":
			on, err := boolean(raw, at)
			setting.AfterEdits = new(on == true)
			return err
		case "timeout":
			setting.Timeout, err = secondsUpTo(checkers.MaxTimeout, raw, at)
			return err
		}
		setting.Languages[name], err = checkedLanguage(name, raw, at)
		return err
	})
	return setting, err
}

// checkerEntries visits a table's entries, with their names in lower case.
func checkerEntries(raw any, visit func(name string, raw any) error) error {
	entries, ok := raw.(map[string]any)
	if !ok || len(entries) > maxCheckerEntries {
		return fmt.Errorf("it must be true, false, or a table of at most %d entries", maxCheckerEntries)
	}
	seen := map[string]bool{}
	for _, given := range slices.Sorted(maps.Keys(entries)) {
		name, err := word(strings.ToLower(given))
		if seen[name] {
			err = errors.New("it is set twice")
		} else if seen[name] = true; err == nil {
			err = visit(name, entries[given])
		}
		if err != nil {
			return fmt.Errorf("%.80q: %w", given, err)
		}
	}
	return nil
}

func checkedLanguage(name string, raw any, at place) (l checkers.Language, err error) {
	_, builtIn := checkers.BuiltIn()[name]
	if on, err := boolean(raw, at); err == nil {
		return checkers.Language{Off: on == false}, nil
	}
	err = checkerEntries(raw, func(field string, raw any) error {
		var into *[]string
		var parse parser
		switch field {
		case "extensions":
			into, parse = &l.Extensions, list(text(fileEnding))
		case "roots":
			into, parse = &l.Roots, list(text(rootMarker))
		case "command":
			into, parse = &l.Command, checkerCommand
		default:
			return errors.New("use command, extensions or roots")
		}
		words, err := parse(raw, at)
		*into, _ = words.([]string)
		return err
	})
	if err == nil && !builtIn && (len(l.Command) == 0 || len(l.Extensions) == 0) {
		err = errors.New("a language needs a command and extensions, unless it is go, typescript, python or rust")
	}
	return l, err
}

func fileEnding(s string) (string, error) {
	if s = strings.TrimLeft(strings.ToLower(s), "*."); s == "" || strings.ContainsAny(s, `./\* `) {
		return "", errors.New(`each must be the end of a file's name, such as ".c"`)
	}
	return "." + s, nil
}

func rootMarker(s string) (string, error) {
	if strings.Trim(s, ".") == "" || strings.ContainsAny(s, `/\*`) {
		return "", errors.New(`each must be a file's name, such as "Makefile"`)
	}
	return s, nil
}

// checkerCommand runs in the sandbox, so unlike command it may name a program of the project's.
func checkerCommand(raw any, at place) (any, error) {
	if line, ok := raw.(string); ok {
		if strings.ContainsAny(line, "\"'`$|&;<>") {
			return nil, errors.New(`no shell reads it, so give it as a list, such as ["sh", "-c", "make lint 2>&1"]`)
		}
		raw = strings.Fields(line)
	}
	parsed, err := list(text(verbatim))(raw, at)
	if words, _ := parsed.([]string); err == nil && (len(words) == 0 || words[0] == "" || words[0] == checkers.FilesWord) {
		err = errors.New("it must name a program")
	}
	return parsed, err
}
