package main

import (
	"fmt"
	"strings"
	"unicode"
)

// roff is a page being written. Its methods take plain text, unless they say otherwise.
type roff struct{ strings.Builder }

func (r *roff) request(name string) { fmt.Fprintf(r, ".%s\n", name) }

func (r *roff) section(title string) { r.request("SH " + title) }

func (r *roff) line(text string) {
	// A line that starts with a full stop would be a request.
	if strings.HasPrefix(text, ".") {
		r.WriteString(`\&`)
	}
	fmt.Fprintln(r, escape(text))
}

// entry is an item of a list. Its term is already roff.
func (r *roff) entry(term, text string) {
	r.request("TP")
	fmt.Fprintln(r, term)
	r.line(text)
}

// prose fills paragraphs, and keeps indented lines as they are.
func (r *roff) prose(text string) {
	for i, paragraph := range strings.Split(strings.Trim(text, "\n"), "\n\n") {
		if i > 0 {
			r.request("PP")
		}
		verbatim := false
		for line := range strings.SplitSeq(strings.Trim(paragraph, "\n"), "\n") {
			if indented := strings.IndexFunc(line, unicode.IsSpace) == 0; indented != verbatim {
				verbatim = indented
				r.request(map[bool]string{true: "EX", false: "EE"}[verbatim])
			}
			r.line(strings.ReplaceAll(line, "\t", "  "))
		}
		if verbatim {
			r.request("EE")
		}
	}
}

func bold(text string) string { return `\fB` + escape(text) + `\fR` }

func italic(text string) string { return `\fI` + escape(text) + `\fR` }

// glyphs are the characters that roff would obey, or typeset as others that a shell does not take.
var glyphs = map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '`': `\(ga`, '"': `\(dq`, '~': `\(ti`, '^': `\(ha`}

// escape gives one line of ASCII that prints as text.
func escape(text string) string {
	var out strings.Builder
	for _, c := range text {
		switch {
		case glyphs[c] != "":
			out.WriteString(glyphs[c])
		case unicode.IsControl(c):
			out.WriteByte(' ')
		case c > unicode.MaxASCII:
			fmt.Fprintf(&out, `\[u%04X]`, c)
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}
