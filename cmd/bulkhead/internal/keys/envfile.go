package keys

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"bulkhead/workers/sdk/plain"
)

const maxEnvFile = 1 << 20

// ReadEnvFile returns the variables in a dotenv file that hold keys, and no others:
// a project's file must not choose an address, a proxy or a setting.
func (s Settings) ReadEnvFile(path string) (map[string]string, error) {
	file, err := os.Open(path) // it may be a pipe
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := plain.Read(file, maxEnvFile)
	text, fault := plain.Text(content)
	// Another encoding does no harm in a comment or an app's own variable, and a key that has it is refused.
	if errors.Is(fault, plain.ErrNotText) {
		err = fault
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	all, wanted := parseEnv(text), s.keyVariables()
	found := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		value := all[name]
		if other := slices.IndexFunc(wanted, func(w string) bool { return strings.EqualFold(w, name) }); other >= 0 && !slices.Contains(wanted, name) && all[wanted[other]].text == "" {
			name = wanted[other]
		}
		if !slices.Contains(wanted, name) || value.text == "" && value.fault == "" {
			continue
		}
		if value.fault != "" {
			return nil, fmt.Errorf("%s, line %d: %s %s", path, value.line, name, value.fault)
		}
		found[name] = value.text
	}
	return found, nil
}

// WithoutKeys drops the variables that hold keys.
func (s Settings) WithoutKeys(environ []string) []string {
	names := s.keyVariables()
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

func (s Settings) keyVariables() []string {
	names := []string{"BRAVE_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
	for _, p := range Providers() {
		names = append(names, p.KeyEnv)
	}
	for _, layer := range s {
		names = append(names, Settings{layer}.Text("key_env"))
		for _, fields := range get[map[string]map[string]string](Settings{layer}, "credentials") {
			names = append(names, fields["env"])
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

type envValue struct {
	text string
	line int
	// fault matters only if the variable is wanted, so an app's odd lines do no harm.
	fault string
}

// parseEnv expands nothing. The last of a name wins.
func parseEnv(text string) map[string]envValue {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	values := map[string]envValue{}
	unclosed := map[byte]bool{} // so that the rest is searched in vain only once
	for number := 1; text != ""; number++ {
		line, next, _ := strings.Cut(text, "\n")
		left, right, ok := strings.Cut(line, "=")
		left = strings.TrimPrefix(left, "\uFEFF") // where files were joined
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(left), "export "))
		if len(words) == 2 && words[0] == "export" {
			words = words[1:]
		}
		if !ok || len(words) != 1 || words[0][0] == '#' {
			text = next
			continue
		}
		value, quote := envValue{line: number}, byte(0)
		if start := strings.TrimLeft(right, " \t"); start != "" && strings.IndexByte("\"'`", start[0]) >= 0 {
			quote = start[0]
			body, end := text[len(line)-len(start)+1:], -1
			if !unclosed[quote] {
				end = closingQuote(body, quote)
			}
			if unclosed[quote] = end < 0; end < 0 || opensAnother(body, end) {
				value.fault = "has no closing quote"
			} else {
				value.text = body[:end]
				number += strings.Count(value.text, "\n")
				_, next, _ = strings.Cut(body[end:], "\n")
			}
		} else {
			value.text, _, _ = strings.Cut(" "+strings.ReplaceAll(right, "\t", " "), " #")
		}
		values[words[0]], text = value.checked(quote), next
	}
	return values
}

// opensAnother reports whether the quote at end is on a later line and has text after it, as when a closing one was forgotten.
func opensAnother(body string, end int) bool {
	after, _, _ := strings.Cut(body[end+1:], "\n")
	after = strings.TrimSpace(after)
	return strings.Contains(body[:end], "\n") && after != "" && after[0] != '#'
}

func closingQuote(body string, quote byte) int {
	for i := 0; i < len(body); i++ {
		if body[i] == quote {
			return i
		} else if body[i] == '\\' && quote == '"' {
			i++
		}
	}
	return -1
}

func (v envValue) checked(quote byte) envValue {
	v.text = strings.TrimSpace(v.text)
	switch {
	case quote != '\'' && (strings.HasPrefix(v.text, "$") || strings.Contains(v.text, "${") || strings.Contains(v.text, "$(")):
		v.fault = "refers to a variable or a command, and nothing is expanded\nWrite the key itself, in single quotes if it has a $, or use key_command."
	case len(v.text) > MaxKey:
		v.fault = "is over 16 KiB"
	case strings.ContainsFunc(v.text, func(c rune) bool { return c < ' ' || c > '~' }):
		v.fault = "has a line break or another character that no key has"
	case quote == '"' && strings.Contains(v.text, `\`):
		v.text = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`).Replace(v.text)
	}
	return v
}
