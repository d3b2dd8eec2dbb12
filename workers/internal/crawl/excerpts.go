package crawl

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/store/phrase"
)

const (
	// perFile keeps one file from filling the answer.
	perFile = 3
	// maxExcerpt is more than any passage has, unless it is one long line.
	maxExcerpt = 2000
)

// excerpts reads the places that a search found. The index has no text, so a file
// that may no longer be read is not shown, and one that has changed is shown as it is now.
func excerpts(ctx context.Context, from *sources, found relayed.Found) (string, error) {
	var out strings.Builder
	terms, shown, count := phrase.Query(found.Query), map[string][]int{}, 0
	for _, place := range found.Places {
		if count >= found.Limit || ctx.Err() != nil {
			break
		} else if len(shown[place.Path]) == perFile {
			continue
		}
		file, err := from.read(place.Path)
		if err != nil {
			continue
		}
		passage, note := lines(file.Text, place), ""
		// A checkout or a worktree gives a file new times, and seldom new lines at the same size.
		if sizeIn(file.Stamp) != sizeIn(place.Stamp) {
			passage, note = phrase.Best(phrase.Split(file.Text), terms), " (changed since it was indexed)"
		}
		if passage.Text == "" || slices.Contains(shown[place.Path], passage.First) {
			continue
		}
		shown[place.Path] = append(shown[place.Path], passage.First)
		count++
		fmt.Fprintf(&out, "%s:%d-%d%s\n%s\n\n", place.Path, passage.First, passage.Last, note, shorten(passage.Text, terms))
	}
	if count == 0 {
		out.WriteString("Nothing in the index matches. Try other words, or grep.\n")
	}
	return out.String() + found.Note, ctx.Err()
}

func lines(text string, place relayed.Place) (p phrase.Passage) {
	n, from, to := int64(0), 0, 0
	for line := range strings.Lines(text) {
		if n++; n > place.Last {
			break
		} else if to += len(line); n < place.First {
			from = to
		}
	}
	return phrase.Passage{First: int(place.First), Last: int(place.Last), Text: strings.TrimRight(text[from:to], "\n")}
}

// shorten keeps the best part of a long line. It cuts only at spaces and outside ASCII, as half a secret would not be redacted.
func shorten(text string, terms []string) string {
	if len(text) <= maxExcerpt {
		return text
	}
	var parts []phrase.Passage
	start, cut := 0, 0
	for at, char := range text + " " {
		if char != ' ' && char < 0x2000 {
			continue
		}
		if at-start > maxExcerpt {
			parts, start = append(parts, phrase.Passage{Text: text[start:cut]}), cut
		}
		if cut = at; at-start > maxExcerpt {
			start = at
		}
	}
	best := phrase.Best(append(parts, phrase.Passage{Text: text[start:]}), terms)
	return fmt.Sprintf("[a line of %d bytes] …%s…", len(text), best.Text)
}
