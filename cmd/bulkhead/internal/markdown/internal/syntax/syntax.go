// Package syntax highlights safe code a line at a time, from a table of
// languages. It knows comments, strings, numbers, keywords and calls, and never changes the text.
package syntax

import (
	"path"
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// Scanner follows one block of code. A copy goes on by itself.
type Scanner struct {
	language *language
	// inside is the comment or string that the last line left open.
	inside *region
}

// For takes what follows a fence: a language, or a file's name. Code in an unknown one stays plain.
func For(info string) Scanner {
	name := strings.ToLower(info)
	if end := strings.IndexAny(name, " \t,{:"); end >= 0 {
		name = name[:end]
	}
	for _, candidate := range []string{name, strings.TrimPrefix(path.Ext(name), ".")} {
		for i := range languages {
			if candidate != "" && has(languages[i].names, candidate) {
				return Scanner{language: &languages[i]}
			}
		}
	}
	return Scanner{}
}

// has looks for a word in a list that spaces part.
func has(list, word string) bool {
	for from := 0; ; {
		at := strings.Index(list[from:], word)
		if at < 0 {
			return false
		}
		start, end := from+at, from+at+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = end
	}
}

// Line styles the next line.
func (s *Scanner) Line(text string) (line layout.Line) {
	switch {
	case s.language == nil || text == "":
		return layout.Of(theme.Plain, text)
	case s.language.traits&diff != 0:
		return layout.Of(map[byte]theme.Role{'+': theme.Added, '-': theme.Removed, '@': theme.Accent}[text[0]], text)
	}
	for at, start := 0, 0; at < len(text); {
		role, end := s.token(text, at)
		if len(line) == 0 || line[len(line)-1].Role != role {
			line, start = append(line, layout.Span{Role: role}), at
		}
		line[len(line)-1].Text, at = text[start:end], end
	}
	if s.inside != nil && !s.inside.spans {
		s.inside = nil
	}
	return line
}

func (s *Scanner) token(text string, at int) (role theme.Role, end int) {
	l := s.language
	if s.inside != nil {
		return s.region(text, at)
	}
	for i := range l.regions {
		if r := &l.regions[i]; strings.HasPrefix(text[at:], r.open) && l.opens(r, text, at) {
			s.inside = r
			role, end = s.region(text, at+len(r.open))
			if role == theme.Literal && l.isKey(text, end) {
				role = theme.Name
			}
			return role, end
		}
	}
	for end = at; end < len(text) && (isWord(text[end]) || end > at && l.joins(text[at], text[end:])); {
		end++
	}
	word, before := text[at:end], text[:at]
	if l.traits&anyCase != 0 {
		word = strings.ToLower(word)
	}
	switch {
	case word == "":
		return theme.Plain, at + 1
	case l.traits&tags != 0:
		if strings.HasSuffix(before, "<") || strings.HasSuffix(before, "</") {
			return theme.Keyword, end
		} else if strings.HasPrefix(text[end:], "=") {
			return theme.Name, end
		}
	case l.isKey(text, end):
		return theme.Name, end
	case isDigit(word[0]), has(constants, word):
		return theme.Number, end
	case has(l.keywords, word) && !strings.HasSuffix(before, ".") && !strings.HasSuffix(before, "-"):
		return theme.Keyword, end
	case strings.HasPrefix(text[end:], "("), word[0] == '$':
		return theme.Name, end
	}
	return theme.Plain, end
}

// region goes to the end of the open comment or string, or of the line.
func (s *Scanner) region(text string, at int) (theme.Role, int) {
	r := s.inside
	for ; r.close != "" && at < len(text); at++ {
		if r.escapes && text[at] == '\\' {
			at++
		} else if strings.HasPrefix(text[at:], r.close) {
			s.inside = nil
			return r.role, at + len(r.close)
		}
	}
	return r.role, len(text)
}

// opens rules out marks that only look like an opening: ${#x}, a Rust lifetime, an apostrophe.
func (l *language) opens(r *region, text string, at int) bool {
	switch rest := text[at+len(r.open):]; {
	case r.open == "#":
		return at == 0 || text[at-1] == ' ' || text[at-1] == '\t'
	case r.open == "'" && l.traits&characters != 0:
		end := strings.IndexByte(rest[:min(len(rest), 12)], '\'')
		return end == 1 || end > 0 && (rest[0] == '\\' || rest[0] >= 0x80)
	case r.open == "'":
		return strings.Contains(rest, "'") && (l.traits&keys == 0 || at == 0 || !isWord(text[at-1]))
	}
	return true
}

// joins reports whether a dot or a hyphen goes on with the word that began with first.
func (l *language) joins(first byte, rest string) bool {
	return len(rest) > 1 && (rest[0] == '.' && isDigit(first) && isDigit(rest[1]) || rest[0] == '-' && l.traits&hyphens != 0 && isWord(rest[1]))
}

func (l *language) isKey(text string, end int) bool {
	rest := strings.TrimLeft(text[end:], " ")
	return l.traits&keys != 0 && (strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") && !strings.HasPrefix(rest, "://"))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= 0x80
}
