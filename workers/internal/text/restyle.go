package text

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

const unknown = "\uFFFD"

var errUnknownBytes = errors.New("the new text has U+FFFD where the file has bytes that are not UTF-8, and it is not clear which byte each stands for\nChange a smaller piece of text that leaves those characters out.")

// Overwrite returns content in the form of the body that it replaces. Content
// that spells out a CRLF has chosen its own line endings, and keeps them.
func Overwrite(body, content string) (string, error) {
	if strings.Contains(content, "\r\n") && !strings.Contains(content, unknown) {
		return content, nil
	}
	return restyle(body, View(content), endingAt(body, 0))
}

// restyle returns the body whose View is view and which is most like old. Lines
// that stay keep their bytes. A new line ends as the one that it replaces or
// follows, or else with ending.
func restyle(old, view, ending string) (string, error) {
	if ending == "\n" && View(old) == old {
		return view, nil
	}
	kept, b := lines(old), lines(view)
	a := make([]string, len(kept))
	for i, line := range kept {
		a[i] = View(line)
	}
	var out strings.Builder
	at := 0
	for _, h := range compare(a, b) {
		out.WriteString(strings.Join(kept[at:h.a0], ""))
		at = h.a1
		if h.a0 > 0 {
			ending = endingOf(kept[h.a0-1], ending)
		}
		var fresh strings.Builder
		for i, line := range b[h.b0:h.b1] {
			if h.a0+i < h.a1 {
				ending = endingOf(kept[h.a0+i], ending)
			}
			line, ended := strings.CutSuffix(line, "\n")
			fresh.WriteString(line)
			if ended {
				fresh.WriteString(ending)
			}
		}
		restored, err := restoreBytes(strings.Join(kept[h.a0:h.a1], ""), fresh.String())
		if err != nil {
			return "", err
		}
		out.WriteString(restored)
	}
	out.WriteString(strings.Join(kept[at:], ""))
	return out.String(), nil
}

// restoreBytes puts old's invalid bytes back where fresh has U+FFFD for them.
func restoreBytes(old, fresh string) (string, error) {
	if utf8.ValidString(old) || !strings.Contains(fresh, unknown) {
		return fresh, nil
	}
	var originals []string
	for i, r := range old {
		if r == utf8.RuneError {
			_, size := utf8.DecodeRuneInString(old[i:])
			originals = append(originals, old[i:i+size])
		}
	}
	parts := strings.Split(fresh, unknown)
	if len(parts)-1 != len(originals) {
		if originals = slices.Compact(originals); len(originals) > 1 {
			return "", errUnknownBytes
		}
		return strings.Join(parts, originals[0]), nil
	}
	for i, original := range originals {
		parts[i] += original
	}
	return strings.Join(parts, ""), nil
}

func endingOf(line, otherwise string) string {
	switch {
	case strings.HasSuffix(line, "\r\n"):
		return "\r\n"
	case strings.HasSuffix(line, "\n"):
		return "\n"
	}
	return otherwise
}

// endingAt is the ending of the line that holds a place, or of the line before if it has none.
func endingAt(body string, at int) string {
	if next := strings.IndexByte(body[at:], '\n'); next >= 0 {
		return endingOf(body[:at+next+1], "\n")
	}
	return endingOf(body[:strings.LastIndexByte(body, '\n')+1], "\n")
}
