package text

import "strings"

// Overwrite returns content in the form of the body that it replaces. Content
// that spells out a CRLF has chosen its own line endings, and keeps them.
func Overwrite(body, content string) (string, error) {
	if strings.Contains(content, "\r\n") && !strings.Contains(content, unknown) {
		return content, nil
	}
	return restyle(body, View(content), endingAt(body, 0), spellingsIn(body))
}

// restyle returns the body whose View is view and which is most like old. Lines
// that stay keep their bytes. A new line ends as the one that it replaces or
// follows, or else with ending. Its U+FFFD is spelled as old has it, or else the whole file.
func restyle(old, view, ending string, known func() spellings) (string, error) {
	if ending == "\n" && View(old) == old && !strings.Contains(view, unknown) {
		return view, nil
	} else if hasUnknown(old) {
		known = spellingsIn(old)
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
		restored, err := restoreBytes(kept[h.a0:h.a1], fresh.String(), known)
		if err != nil {
			return "", err
		}
		out.WriteString(restored)
	}
	out.WriteString(strings.Join(kept[at:], ""))
	return out.String(), nil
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
