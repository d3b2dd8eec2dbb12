package text

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxListed is how many matches an error shows.
const maxListed = 5

// Replaced is the outcome of Replace.
type Replaced struct {
	Body  string
	Count int
	// Loose is set if the text matched only when white space was set aside.
	Loose bool
	// Respelled is set if it matched only with its accents in the other form.
	Respelled bool
}

// span is the bytes [from, to) of a View.
type span struct{ from, to int }

// Replace changes old to fresh in a body, as the model sees it, and keeps every
// other byte. Unless all is set there must be one match. If there is no exact
// one, one with its accents composed or taken apart will do, and then a single
// match that differs only in spaces and tabs. A body
// that would outgrow limit is refused before it is built.
func Replace(body, old, fresh string, all bool, limit int) (Replaced, error) {
	view, old, fresh := View(body), View(old), View(fresh)
	switch old {
	case "":
		return Replaced{}, errors.New("old_string is empty\nGive the text to replace. To create a file or fill an empty one, use write.")
	case fresh:
		return Replaced{}, errors.New("old_string and new_string are the same, line endings aside, so nothing would change")
	}
	count := strings.Count(view, old)
	if count == 0 {
		for _, form := range []norm.Form{norm.NFC, norm.NFD} {
			if spelled := form.String(old); spelled != old && strings.Contains(view, spelled) {
				done, err := Replace(body, spelled, form.String(fresh), all, limit)
				done.Respelled = true
				return done, err
			}
		}
		return replaceLoose(body, view, old, fresh)
	}
	if len(body)+count*(len(fresh)-len(old)) > limit {
		return Replaced{}, fmt.Errorf("the result would be over the limit of %d MiB", limit>>20)
	}
	if !all {
		if found := occurrences(view, old); len(found) > 1 {
			return Replaced{}, fmt.Errorf("old_string occurs %d times\nAdd neighbouring lines to single one out, or set replace_all. It begins at:\n%s",
				max(count, len(found)), listMatches(view, found))
		}
	}
	if view == body {
		return Replaced{Body: strings.ReplaceAll(body, old, fresh), Count: count}, nil
	}
	spans := make([]span, 0, count)
	for at := 0; len(spans) < count; at += len(old) {
		at += strings.Index(view[at:], old)
		spans = append(spans, span{at, at + len(old)})
	}
	body, err := splice(body, spans, fresh)
	return Replaced{Body: body, Count: count}, err
}

// occurrences finds the first few places of old, overlapping ones included.
func occurrences(view, old string) []span {
	var found []span
	for at := 0; len(found) < maxListed; at++ {
		next := strings.Index(view[at:], old)
		if next < 0 {
			break
		}
		at += next
		found = append(found, span{at, at + len(old)})
	}
	return found
}

// splice puts fresh in the place of each span of the body's View.
func splice(body string, spans []span, fresh string) (string, error) {
	var out strings.Builder
	c := cursor{body: body}
	at, lineEnd, ending := 0, -1, ""
	pieces := map[[2]string]string{} // Matches come in few forms, however many there are.
	for _, s := range spans {
		from, to := c.seek(s.from), c.seek(s.to)
		if from > lineEnd { // Once a line, or many matches in a long line would take quadratic time.
			line, _, _ := strings.Cut(body[from:], "\n")
			lineEnd, ending = from+len(line), endingAt(body, from)
		}
		form := [2]string{body[from:to], ending}
		piece, known := pieces[form]
		if !known {
			var err error
			if piece, err = restyle(body[from:to], fresh, ending); err != nil {
				return "", err
			}
			pieces[form] = piece
		}
		out.WriteString(body[at:from])
		out.WriteString(piece)
		at = to
	}
	out.WriteString(body[at:])
	return out.String(), nil
}
