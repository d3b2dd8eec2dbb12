package warden

import (
	"bytes"
	"fmt"
	"strings"
)

// setting is one variable of a git config file. section and key are in lower case.
type setting struct {
	section, subsection, key, value string
	// sub says that there is a subsection, which may be empty, and bare that there is no "=".
	sub, bare bool
}

// name has a star for the subsection.
func (s setting) name() string {
	if s.sub {
		return s.section + ".*." + s.key
	}
	return s.section + "." + s.key
}

// parseConfig reads the syntax of git-config(1). At anything that git refuses, or might
// read in another way, it stops, and returns the settings so far and false.
func parseConfig(content []byte) (settings []setting, ok bool) {
	if len(content) >= maxSmall || bytes.IndexByte(content, 0) >= 0 {
		return nil, false
	}
	rest := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	var at setting
	for {
		if rest = strings.TrimLeft(rest, " \t\n"); rest == "" {
			return settings, true
		}
		switch rest[0] {
		case '#', ';':
			_, rest, _ = strings.Cut(rest, "\n")
		case '[':
			if at, rest, ok = parseHeader(rest[1:]); !ok {
				return settings, false
			}
		default:
			s := at
			if s.key, rest = word(rest, "-"); s.key == "" || s.key[0] < 'a' || at.section == "" {
				return settings, false
			}
			rest = strings.TrimLeft(rest, " \t")
			if s.bare = rest == "" || rest[0] == '\n'; !s.bare {
				if rest, ok = strings.CutPrefix(rest, "="); ok {
					s.value, rest, ok = parseValue(rest)
				}
				if !ok {
					return settings, false
				}
			}
			settings = append(settings, s)
		}
	}
}

// word cuts off letters, digits and the characters of also, in lower case.
func word(s, also string) (found, rest string) {
	rest = strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"+also)
	return strings.ToLower(s[:len(s)-len(rest)]), rest
}

func parseHeader(s string) (at setting, rest string, ok bool) {
	name, rest := word(s, "-.")
	at.section, at.subsection, at.sub = strings.Cut(name, ".")
	if after, closed := strings.CutPrefix(rest, "]"); closed {
		return at, after, at.section != ""
	}
	quoted, opened := strings.CutPrefix(strings.TrimLeft(rest, " \t"), `"`)
	if !opened || at.sub || at.section == "" || rest[0] == '"' {
		return at, "", false
	}
	var sub []byte
	for i := 0; i < len(quoted) && quoted[i] != '\n'; i++ {
		if quoted[i] == '"' {
			at.subsection, at.sub = string(sub), true
			rest, ok = strings.CutPrefix(quoted[i+1:], "]")
			return at, rest, ok
		}
		if quoted[i] == '\\' {
			if i++; i == len(quoted) || quoted[i] == '\n' {
				break
			}
		}
		sub = append(sub, quoted[i])
	}
	return at, "", false
}

func parseValue(s string) (value, rest string, ok bool) {
	var out, spaces []byte
	quoted := false
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\n':
			return string(out), s[i:], !quoted
		case !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(s[i:], "\n")
			return string(out), rest, true
		case !quoted && c == '\r':
			return "", "", false
		case !quoted && (c == ' ' || c == '\t'):
			if len(out) > 0 {
				spaces = append(spaces, c)
			}
			continue
		}
		out, spaces = append(out, spaces...), nil
		switch c {
		case '"':
			quoted = !quoted
		case '\\':
			if i++; i < len(s) && s[i] != '\n' {
				escape := strings.IndexByte(`ntb\"`, s[i])
				if escape < 0 {
					return "", "", false
				}
				out = append(out, "\n\t\b\\\""[escape])
			}
		default:
			out = append(out, c)
		}
	}
	return string(out), "", !quoted
}

// formatConfig writes settings so that git reads just those.
func formatConfig(settings []setting) []byte {
	var out bytes.Buffer
	var last string
	for _, s := range settings {
		header := "[" + s.section + "]\n"
		if s.sub {
			header = "[" + s.section + ` "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s.subsection) + "\"]\n"
		}
		if header != last {
			out.WriteString(header)
		}
		last = header
		value := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "\b", `\b`).Replace(s.value)
		if strings.ContainsAny(value, "#;\r") || strings.Trim(value, " ") != value {
			value = `"` + value + `"`
		}
		if s.bare {
			fmt.Fprintf(&out, "\t%s\n", s.key)
		} else {
			fmt.Fprintf(&out, "\t%s = %s\n", s.key, value)
		}
	}
	return out.Bytes()
}
