package symbols

import (
	"strings"
	"unicode/utf8"
)

// lexis is as much of a language as tells code from comments and strings.
type lexis struct {
	// comments begin those that last to the end of the line, and blocks says that there is /* too.
	comments []string
	blocks   bool
	// long are the quotes that may hold line breaks, and raw those among them that know no escapes.
	long []string
	raw  string
	// characters says that ' holds one character, and may be something else altogether.
	characters bool
	// heredocs says that <<WORD begins text that lasts until a line of WORD.
	heredocs bool
}

var goLexis = lexis{comments: []string{"//"}, blocks: true, long: []string{"`"}, raw: "`"}

// skip returns where the comment or string that begins at a place ends, or that place if none does.
func (l lexis) skip(body string, at int) int {
	rest := body[at:]
	for _, mark := range l.comments {
		// In $# and ${a#b} it is no comment.
		if strings.HasPrefix(rest, mark) && (mark != "#" || at == 0 || body[at-1] <= ' ') {
			return at + until(rest, "\n")
		}
	}
	if l.blocks && strings.HasPrefix(rest, "/*") {
		return min(at+2+until(rest[2:], "*/")+2, len(body))
	}
	for _, quote := range l.long {
		if strings.HasPrefix(rest, quote) {
			return at + closing(rest, quote, quote != l.raw, true)
		}
	}
	switch {
	case l.heredocs && strings.HasPrefix(rest, "<<"):
		return at + heredoc(rest)
	case rest[0] == '\'' && l.characters && !strings.HasPrefix(rest, `'\`):
		if _, size := utf8.DecodeRuneInString(rest[1:]); strings.HasPrefix(rest[1+size:], "'") {
			return at + size + 2
		}
	case rest[0] == '\'' || rest[0] == '"':
		return at + closing(rest, rest[:1], true, false)
	}
	return at
}

// until is where mark begins in text, or its length.
func until(text, mark string) int {
	if at := strings.Index(text, mark); at >= 0 {
		return at
	}
	return len(text)
}

// closing measures the string that text begins with. One that is not long ends with its line, so a stray quote costs little.
func closing(text, quote string, escapes, long bool) int {
	for at := len(quote); at < len(text); at++ {
		switch c := text[at]; {
		case c == '\\' && escapes:
			at++
		case c == '\n' && !long:
			return at
		case c == quote[0] && strings.HasPrefix(text[at:], quote):
			return at + len(quote)
		}
	}
	return len(text)
}

// heredoc measures the one that text begins with, or is zero. It takes only a word in capitals, as a shift has none.
func heredoc(text string) int {
	const reach = 64 << 10
	start := strings.TrimLeft(text[:min(len(text), 100)], `<-~'" `)
	word := start[:len(start)-len(strings.TrimLeft(start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"))]
	if len(word) < 2 {
		return 0
	}
	at := 0
	for line := range strings.Lines(text[:min(len(text), reach)]) {
		if strings.Trim(line, " \t\r\n;,)") == word {
			return at + len(strings.TrimRight(line, "\r\n"))
		}
		at += len(line)
	}
	return until(text, "\n")
}

// blank puts spaces in place of comments and strings.
func (l lexis) blank(body string) string {
	out := []byte(body)
	for at := 0; at < len(body); at++ {
		switch body[at] {
		case '/', '#', '"', '\'', '`', '<':
			end := l.skip(body, at)
			for i := at; i < end; i++ {
				if out[i] != '\n' {
					out[i] = ' '
				}
			}
			at = max(at, end-1)
		}
	}
	return string(out)
}
