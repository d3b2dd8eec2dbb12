package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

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
	// Respelled is set if it matched with its accents in the other form.
	Respelled bool
}

// span is the bytes [from, to) of a View.
type span struct{ from, to int }

// Replace changes old to fresh in a body, as the model sees it, and keeps every
// other byte. Unless all is set there must be one match, with its accents composed
// or taken apart. If there is none, a single match that differs only in spaces and
// tabs will do. A body that would outgrow limit is refused before it is built.
func Replace(body, old, fresh string, all bool, limit int) (Replaced, error) {
	view, old, fresh := View(body), View(old), View(fresh)
	switch old {
	case "":
		return Replaced{}, errors.New("old_string is empty\nGive the text to replace. To create a file or fill an empty one, use write.")
	case fresh:
		return Replaced{}, errors.New("old_string and new_string are the same, line endings aside, so nothing would change")
	}
	// old itself comes last: what the others put in cannot hold it.
	forms := slices.DeleteFunc([][2]string{{norm.NFC.String(old), norm.NFC.String(fresh)}, {norm.NFD.String(old), norm.NFD.String(fresh)}},
		func(form [2]string) bool { return form[0] == old })
	forms = slices.DeleteFunc(append(slices.Compact(forms), [2]string{old, fresh}), func(form [2]string) bool { return !strings.Contains(view, form[0]) })
	if len(forms) == 0 {
		return replaceLoose(body, view, old, fresh)
	} else if len(forms) > 1 && !all {
		return Replaced{}, errors.New("old_string occurs more than once, with its accents in different Unicode forms\nAdd neighbouring lines to single one out, or set replace_all.")
	}
	done := Replaced{Body: body, Respelled: forms[0][0] != old}
	for i, form := range forms {
		if i > 0 {
			view = View(done.Body)
		}
		one, err := replaceExact(done.Body, view, form[0], form[1], all, limit)
		if err != nil {
			return Replaced{}, err
		}
		done.Body, done.Count = one.Body, done.Count+one.Count
	}
	return done, nil
}

// splitsLetter reports whether a match ends between a letter and an accent that is saved apart from it.
func splitsLetter(view, old string) bool {
	if norm.NFC.IsNormalString(view) {
		return false
	}
	_, size := utf8.DecodeLastRuneInString(old)
	for _, rest, found := strings.Cut(view, old); found; _, rest, found = strings.Cut(rest, old) {
		if next, _ := utf8.DecodeRuneInString(rest); unicode.IsMark(next) && utf8.RuneCountInString(norm.NFC.String(old[len(old)-size:]+string(next))) == 1 {
			return true
		}
	}
	return false
}

func replaceExact(body, view, old, fresh string, all bool, limit int) (Replaced, error) {
	count := strings.Count(view, old)
	if splitsLetter(view, old) {
		return Replaced{}, errors.New("old_string ends inside a letter whose accent is saved apart from it\nAdd the accent, or the text that follows.")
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
	c, inFile := cursor{body: body}, spellingsIn(body)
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
			if piece, err = restyle(body[from:to], fresh, ending, inFile); err != nil {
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
