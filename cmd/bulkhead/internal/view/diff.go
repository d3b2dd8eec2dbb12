package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
)

// diffRow is one line of a diff. Its text is safe.
type diffRow struct {
	// kind is '+', '-' or ' ' in a hunk, '@' for its start, and 0 for anything else.
	kind   byte
	number int
	text   string
}

// parseDiff drops no line. Within a hunk's counted lines, "--- x" is a removed line and not a header.
func parseDiff(diff string) (rows []diffRow) {
	var before, after, beforeLeft, afterLeft int
	diff, crlf := withoutCRLF(diff)
	for raw := range strings.Lines(diff) {
		safe := show.Exact(strings.TrimSuffix(raw, "\n"))
		row := diffRow{text: safe}
		switch kind := raw[0]; {
		case strings.HasPrefix(raw, "@@ -"):
			old, rest, _ := strings.Cut(raw[len("@@ -"):], " +")
			changed, _, _ := strings.Cut(rest, " ")
			before, beforeLeft = hunkRange(old)
			after, afterLeft = hunkRange(changed)
			row.kind = '@'
		case kind == '-' && beforeLeft > 0:
			row = diffRow{kind, before, safe[1:]}
			before, beforeLeft = before+1, beforeLeft-1
		case kind == '+' && afterLeft > 0:
			row = diffRow{kind, after, safe[1:]}
			after, afterLeft = after+1, afterLeft-1
		case kind == ' ' && afterLeft > 0:
			row = diffRow{kind, after, safe[1:]}
			before, beforeLeft, after, afterLeft = before+1, beforeLeft-1, after+1, afterLeft-1
		}
		rows = append(rows, row)
	}
	if crlf {
		rows = append(rows, diffRow{text: `\ Lines end in CRLF`})
	}
	return rows
}

// withoutCRLF takes the carriage returns off a diff's lines if every one of the file's has
// one. If only some do, that may be the change, so they all stay to be shown.
func withoutCRLF(diff string) (_ string, crlf bool) {
	inHunk := false
	for raw := range strings.Lines(diff) {
		if inHunk = inHunk || raw[0] == '@'; inHunk && raw[0] != '@' && raw[0] != '\\' && !strings.HasSuffix(raw, "\r\n") {
			return diff, false
		}
	}
	return strings.ReplaceAll(diff, "\r\n", "\n"), strings.Contains(diff, "\r\n")
}

func hunkRange(written string) (start, length int) {
	first, second, counted := strings.Cut(written, ",")
	start, _ = strconv.Atoi(first)
	if !counted {
		return start, 1
	}
	length, _ = strconv.Atoi(second)
	return start, length
}

// withoutHeader is for where the file is already named.
func withoutHeader(rows []diffRow) []diffRow {
	if len(rows) > 2 && strings.HasPrefix(rows[0].text, "--- ") && strings.HasPrefix(rows[1].text, "+++ ") && rows[0].kind == 0 && rows[2].kind == '@' {
		return rows[2:]
	}
	return rows
}

// Diff is a whole unified diff, of any number of files, or one hunk.
func (v View) Diff(diff string) []string { return v.diff(nil, parseDiff(diff)) }

func (v View) diff(gutter line, rows []diffRow) (out []string) {
	digits := 1
	for _, row := range rows {
		digits = max(digits, len(strconv.Itoa(row.number)))
	}
	bodies := markWords(rows)
	for i, row := range rows {
		var first, rest line
		switch {
		case row.kind == '@':
			if i > 0 && rows[i-1].kind != 0 {
				out = append(out, v.row(gutter.Add(theme.Quiet, v.Theme.Mark(strings.Repeat(" ", digits-1)+"┆", "further on")))...)
			}
			continue
		case row.kind == 0:
			rest = v.mark(theme.Quiet, "↪ ", "  ")
		case v.Theme.Accessible:
			first = text(0, fmt.Sprintf("%s %d: ", map[byte]string{'+': "added", '-': "removed", ' ': "line"}[row.kind], row.number))
			rest = text(0, "continued: ")
		default:
			role := map[byte]theme.Role{'+': theme.Added, '-': theme.Removed}[row.kind]
			first = text(theme.Quiet, fmt.Sprintf("%*d ", digits, row.number)).Add(role, string(row.kind)+" ")
			rest = text(theme.Quiet, strings.Repeat(" ", digits)+" ").Add(cmp.Or(role, theme.Quiet), "↪ ")
		}
		out = append(out, v.exact(gutter.Join(first), gutter.Join(rest), bodies[i])...)
	}
	return out
}

// exact shows every character of body. Where the screen is too narrow for both, the prefixes give way.
func (v View) exact(first, rest, body line) []string {
	if most := layout.Room(v.Width, 8); most > 0 {
		first, rest = first.Clip(most), rest.Clip(most)
	}
	return v.behind(first, rest, body.Break(layout.Room(v.Width, max(first.Width(), rest.Width()))))
}
