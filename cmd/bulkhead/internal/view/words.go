package view

import (
	"strings"
	"unicode"

	"bulkhead/cmd/bulkhead/internal/theme"
)

// markWords styles each row. A removed line is paired with an added one close
// after it that it resembles, and the words in which they differ stand out.
func markWords(rows []diffRow) []line {
	bodies := make([]line, len(rows))
	for i, row := range rows {
		role := map[byte]theme.Role{'+': theme.Added, '-': theme.Removed, 0: theme.Strong}[row.kind]
		if row.kind == 0 && strings.HasPrefix(row.text, `\ `) {
			role = theme.Quiet
		}
		bodies[i] = text(role, row.text)
	}
	const lookAhead = 3
	added := 0
	for i, row := range rows {
		if row.kind != '-' {
			continue
		}
		if i == 0 || rows[i-1].kind != '-' {
			for added = i; added < len(rows) && rows[added].kind == '-'; {
				added++
			}
		}
		for j := added; j < min(len(rows), added+lookAhead) && rows[j].kind == '+'; j++ {
			if before, after, alike := compare(row.text, rows[j].text); alike {
				bodies[i], bodies[j], added = before, after, j+1
				break
			}
		}
	}
	return bodies
}

// compare marks the words outside the two lines' longest common subsequence.
func compare(old, changed string) (before, after line, alike bool) {
	const mostWords = 150
	a, b := words(old), words(changed)
	if len(a) > mostWords || len(b) > mostWords {
		return nil, nil, false
	}
	stride := len(b) + 1
	common := make([]uint8, (len(a)+1)*stride)
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if at := i*stride + j; a[i] == b[j] {
				common[at] = common[at+stride+1] + 1
			} else {
				common[at] = max(common[at+stride], common[at+1])
			}
		}
	}
	same := 0
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch at := i*stride + j; {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			before, after = extend(before, theme.Removed, a[i]), extend(after, theme.Added, b[j])
			same += len(strings.TrimSpace(a[i]))
			i, j = i+1, j+1
		case j == len(b) || i < len(a) && common[at+stride] >= common[at+1]:
			before, i = extend(before, theme.RemovedWord, a[i]), i+1
		default:
			after, j = extend(after, theme.AddedWord, b[j]), j+1
		}
	}
	return before, after, 2*same >= min(len(strings.Join(strings.Fields(old), "")), len(strings.Join(strings.Fields(changed), "")))
}

func extend(l line, role theme.Role, word string) line {
	if last := len(l) - 1; last >= 0 && l[last].Role == role {
		l[last].Text += word
		return l
	}
	return append(l, text(role, word)...)
}

// words splits into names, runs of spaces, and single other characters.
func words(s string) (all []string) {
	const other, space, name = 0, 1, 2
	start, previous := 0, other
	for at, r := range s {
		class := other
		switch {
		case unicode.IsMark(r):
			continue
		case r == ' ' || r == '\t':
			class = space
		case r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r) && !unicode.Is(unicode.Han, r):
			class = name
		}
		if at > 0 && (class != previous || class == other) {
			all, start = append(all, s[start:at]), at
		}
		previous = class
	}
	return append(all, s[start:])
}
