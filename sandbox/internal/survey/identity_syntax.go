package survey

import (
	"cmp"
	"strings"
)

// gitSetting is one line of git's config. Section and name are in lower case.
type gitSetting struct {
	section, subsection, name, value string
	// trusted says that no worker could have written it, nor an include that led to it.
	trusted bool
	// branches lists the onbranch conditions under which it applies.
	branches []string
}

// key is the setting's name with a star for any subsection.
func (s gitSetting) key() string {
	if s.subsection != "" {
		return s.section + ".*." + s.name
	}
	return s.section + "." + s.name
}

// String is the setting in git's syntax, with its own header.
func (s gitSetting) String() string {
	header := s.section
	if s.subsection != "" {
		header += " " + gitQuote(s.subsection)
	}
	return "[" + header + "]\n\t" + s.name + " = " + gitQuote(s.value) + "\n"
}

func gitQuote(text string) string {
	for _, pair := range [][2]string{{`\`, `\\`}, {`"`, `\"`}, {"\n", `\n`}} {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return `"` + text + `"`
}

// parseGitConfig reads the syntax of git-config(1). It skips a line that git would refuse.
func parseGitConfig(text string) (settings []gitSetting) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var at gitSetting
	for {
		if text = strings.TrimLeft(text, " \t\r\n"); text == "" {
			return settings
		}
		var ok bool
		if text[0] == '[' {
			if at, text, ok = gitHeader(text[1:]); ok {
				continue
			}
		} else if name, rest := gitWord(text, "-"); name != "" && at.section != "" {
			at.name, at.value = name, "true"
			text = strings.TrimLeft(rest, " \t")
			if ok = text == "" || text[0] == '\n'; !ok && text[0] == '=' {
				at.value, text, ok = gitValue(text[1:])
			}
			if ok {
				settings = append(settings, at)
			}
		}
		_, text, _ = strings.Cut(text, "\n")
	}
}

// gitWord takes letters, digits and those in extra from the start of text.
func gitWord(text, extra string) (word, rest string) {
	rest = strings.TrimLeftFunc(text, func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(extra, r)
	})
	return strings.ToLower(text[:len(text)-len(rest)]), rest
}

func gitHeader(text string) (at gitSetting, rest string, ok bool) {
	word, text := gitWord(text, "-.")
	at.section, at.subsection, _ = strings.Cut(word, ".")
	if quoted, has := strings.CutPrefix(strings.TrimLeft(text, " \t"), `"`); has {
		var name []byte
		for text = quoted; text != "" && text[0] != '"' && text[0] != '\n'; text = text[1:] {
			if text[0] == '\\' && len(text) > 1 && text[1] != '\n' {
				text = text[1:]
			}
			name = append(name, text[0])
		}
		at.subsection, text = string(name), strings.TrimPrefix(text, `"`)
	}
	if rest, ok = strings.CutPrefix(text, "]"); !ok {
		at = gitSetting{}
	}
	return at, rest, ok
}

// gitValue reads up to the end of the line, or to a comment.
func gitValue(text string) (value, rest string, ok bool) {
	var out []byte
	quoted, kept := false, 0
	for ; text != "" && text[0] != '\n' && (quoted || text[0] != '#' && text[0] != ';'); text = text[1:] {
		switch c := text[0]; {
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c != '\\':
			out = append(out, c)
		default:
			text = cmp.Or(text[1:], "\n")
			if i := strings.IndexByte(`ntb"\`, text[0]); i >= 0 {
				out = append(out, "\n\t\b\"\\"[i])
			} else if text[0] != '\n' {
				return "", text, false
			}
		}
		kept = len(out)
	}
	return string(out[:kept]), text, !quoted
}
