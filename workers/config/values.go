package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bulkhead/workers/sdk/wire"
)

// parser checks a value, as TOML decodes it or untyped, and returns it in its key's own type.
// Its errors do not repeat a value that could be a secret.
type parser func(raw any, at place) (any, error)

var (
	errNotText = errors.New("it must be text in quotes")
	errNotList = errors.New(`it must be a list, such as ["one", "two"]`)
)

// untyped is a variable's text, which may stand for a number or a boolean too.
type untyped string

// place is where a layer's paths start. With no base, they must not be relative.
type place struct {
	home, base string
	remote     bool
}

func text[T any](parse func(string) (T, error)) parser {
	return func(raw any, _ place) (any, error) {
		switch raw := raw.(type) {
		case string:
			return parse(strings.TrimSpace(raw))
		case untyped:
			return parse(string(raw))
		}
		return nil, errNotText
	}
}

func choice(options ...string) parser {
	return text(func(s string) (string, error) {
		if s = strings.ToLower(s); slices.Contains(options, s) {
			return s, nil
		}
		return "", fmt.Errorf("%.40q is unknown\nUse one of: %s.", s, strings.Join(options, ", "))
	})
}

func word(s string) (string, error) {
	if s == "" || len(s) > 2048 || strings.ContainsFunc(s, func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) }) {
		return "", errors.New("it must be one word, with no spaces or control characters")
	}
	return s, nil
}

// label is a part of a cloud's address.
func label(s string) (string, error) {
	if s = strings.ToLower(s); s == "" || len(s) > 63 || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return "", errors.New("it must be a name of letters, digits and hyphens, such as eu-west-1\nA whole address goes in base_url.")
	}
	return s, nil
}

func pattern(s string) (string, error) {
	if s == "" || len(s) > 2048 || strings.ContainsFunc(s, unicode.IsControl) {
		return "", errors.New("it must be a pattern, as on one line of a .gitignore")
	}
	return s, visible(s)
}

// visible refuses the marks that come along unseen when text is copied, and with which a pattern would match nothing.
// The two joiners are part of words in some scripts.
func visible(s string) error {
	for _, c := range s {
		if unicode.Is(unicode.Cf, c) && !unicode.Is(unicode.Join_Control, c) {
			return fmt.Errorf("it holds the invisible character %U: type it again", c)
		}
	}
	return nil
}

// variableOrFile takes anything with a dot or a slash for a hidden file's name.
func variableOrFile(s string) (string, error) {
	if isFileName(s) && !strings.Contains(s, "=") {
		return pattern(s)
	}
	return variableName(s)
}

func isFileName(s string) bool { return strings.ContainsAny(s, "./") }

func variableName(s string) (string, error) {
	if s == "" || strings.ContainsFunc(s, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }) {
		return "", errors.New("it must be the name of an environment variable, with no value")
	}
	return s, nil
}

func path(raw any, at place) (any, error) {
	return text(func(s string) (string, error) {
		if s == "" || strings.ContainsFunc(s, unicode.IsControl) {
			return "", fmt.Errorf("%.200q is not a path", s)
		}
		if first, rest, _ := strings.Cut(filepath.ToSlash(s), "/"); first == "~" && filepath.IsAbs(at.home) {
			s = filepath.Join(at.home, rest)
		}
		if !filepath.IsAbs(s) {
			if at.base == "" || s[0] == '~' {
				return "", fmt.Errorf("%.200q must be an absolute path, or start with ~/ where HOME is set and this is not a policy", s)
			}
			s = filepath.Join(at.base, s)
		}
		return filepath.Abs(s)
	})(raw, at)
}

// workerPath is a path on the workspace's machine.
func workerPath(raw any, at place) (any, error) {
	if !at.remote {
		return path(raw, at)
	}
	return text(func(s string) (string, error) {
		first, _, _ := strings.Cut(s, "/")
		if s == "" || strings.ContainsFunc(s, unicode.IsControl) {
			return "", fmt.Errorf("%.200q is not a path", s)
		} else if first != "" && first != "~" && (at.base == "" || s[0] == '~') {
			return "", fmt.Errorf("%.200q must be an absolute path, or start with ~/", s)
		}
		return s, nil
	})(raw, at)
}

// graceSeconds stops short of what a link's own timeouts allow.
func graceSeconds(raw any, at place) (any, error) {
	if number(raw) > 7*24*60*60 {
		return nil, errors.New("it can be at most a week")
	}
	return count(raw, at)
}

// number returns NaN for anything else, which then fails every range.
func number(raw any) float64 {
	switch raw := raw.(type) {
	case int64:
		return float64(raw)
	case float64:
		return raw
	case untyped:
		if n, err := strconv.ParseFloat(string(raw), 64); err == nil {
			return n
		}
	}
	return math.NaN()
}

func count(raw any, _ place) (any, error) {
	if n := number(raw); n >= 1 && n <= 1e9 && n == math.Trunc(n) {
		return int(n), nil
	}
	return nil, errors.New("it must be a whole number from 1 to 1000000000, with no quotes")
}

func dollars(raw any, _ place) (any, error) {
	if n := number(raw); n >= 0 && n <= 1e9 {
		return math.Abs(n), nil // -0 is 0
	}
	return nil, errors.New("it must be a number of US dollars, such as 2.50, with no quotes")
}

func boolean(raw any, _ place) (any, error) {
	switch raw {
	case true, untyped("true"), untyped("1"):
		return true, nil
	case false, untyped("false"), untyped("0"):
		return false, nil
	}
	return nil, errors.New("it must be true or false, with no quotes")
}

// list takes items that parse to strings. In a variable, commas separate them.
func list(item parser) parser {
	return func(raw any, at place) (any, error) {
		if joined, ok := raw.(untyped); ok {
			raw = strings.Split(string(joined), ",")
		}
		items, ok := raw.([]any)
		if texts, given := raw.([]string); given {
			for _, s := range texts {
				items = append(items, s)
			}
		} else if !ok {
			return nil, errNotList
		}
		if len(items) > 1000 {
			return nil, errors.New("a list may have at most 1000 items")
		}
		out := []string{}
		for _, raw := range items {
			value, err := item(raw, at)
			if err != nil {
				return nil, err
			}
			out = append(out, value.(string))
		}
		return out, nil
	}
}

// table takes entries whose values parse to T.
func table[T any](name func(string) (string, error), value parser) parser {
	return func(raw any, at place) (any, error) {
		entries, ok := raw.(map[string]any)
		if !ok {
			return nil, errors.New("it must be a table in the settings file")
		}
		out := map[string]T{}
		for _, given := range slices.Sorted(maps.Keys(entries)) {
			clean, err := name(given)
			_, wantsTable := any(out).(map[string]map[string]string)
			if _, nested := entries[given].(map[string]any); nested && !wantsTable {
				err = errors.New("a name with dots needs quotes around it")
			} else if _, twice := out[clean]; twice {
				err = errors.New("it is set twice")
			}
			var parsed any
			if err == nil {
				parsed, err = value(entries[given], at)
			}
			if err != nil {
				return nil, fmt.Errorf("%.80q: %w", given, err)
			}
			out[clean] = parsed.(T)
		}
		return out, nil
	}
}

func price(raw any, at place) (any, error) {
	parsed, err := table[float64](func(name string) (string, error) {
		if name = strings.ToLower(name); !slices.Contains([]string{"input", "output", "cache_read", "cache_write"}, name) {
			return "", errors.New("use input, output, cache_read or cache_write")
		}
		return name, nil
	}, dollars)(raw, at)
	if err != nil {
		return nil, err
	}
	given := parsed.(map[string]float64)
	// A cached token with no price of its own costs what any input does.
	all := map[string]float64{"cache_read": given["input"], "cache_write": given["input"]}
	if maps.Copy(all, given); len(all) < 4 {
		return nil, errors.New("it needs both input and output")
	}
	return &wire.Price{Input: all["input"], Output: all["output"], CacheRead: all["cache_read"], CacheWrite: all["cache_write"]}, nil
}

// command is a program and its arguments. No shell reads it, so text is only split at spaces.
func command(raw any, at place) (any, error) {
	if line, ok := raw.(untyped); ok {
		raw = string(line)
	}
	if line, ok := raw.(string); ok {
		if strings.ContainsAny(line, "\"'`$|&;<>") {
			return nil, errors.New(`no shell reads it, so give it as a list, such as ["sh", "-c", "pass show llm | head -1"]`)
		}
		raw = strings.Fields(line)
	}
	parsed, err := list(text(verbatim))(raw, at)
	if err != nil {
		return nil, err
	}
	words := parsed.([]string)
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("it must name a program")
	}
	// A relative path would name a file in the workspace, which a worker can write.
	if strings.ContainsAny(words[0], `/\`) {
		program, err := path(words[0], place{home: at.home})
		if err != nil {
			return nil, err
		}
		words[0] = program.(string)
	}
	return words, nil
}

func profile(s string) (string, error) {
	p, err := parseProfile(s)
	return p.String(), err
}

// verbatim is for hosts and proxies, which only the code that dials them may read.
func verbatim(s string) (string, error) { return s, nil }

func secondsUpTo(most int, raw any, at place) (int, error) {
	n, _ := count(raw, at)
	if seconds, _ := n.(int); seconds >= 1 && seconds <= most {
		return seconds, nil
	}
	return 0, fmt.Errorf("it must be a whole number of seconds from 1 to %d", most)
}
