package history

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"bulkhead/supervisor/api"
)

// around is how many bytes of context an excerpt has on each side.
const around = 60

// Hit is a prompt or an answer that holds the text.
type Hit struct {
	ID   string    `json:"id"`
	Name string    `json:"name,omitempty"`
	Time time.Time `json:"time"`
	// From is "user" or "assistant".
	From    string `json:"from"`
	Excerpt string `json:"excerpt"`
	// Server is as in Summary.
	Server string `json:"server,omitempty"`
}

// Search finds plain text in the sessions' prompts and answers, whatever its
// letter case and spacing. An error names those that could not be read.
func Search(sessions []Summary, text string, leads Leads) (hits []Hit, err error) {
	pattern, err := patternOf(text)
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		rest := leads.covered[s.ID]
		for _, offset := range slices.Compact(slices.Sorted(slices.Values(leads.offsets[s.ID]))) {
			if 0 <= offset && offset < rest {
				err = errors.Join(err, s.lines(offset, func(line []byte, _ int64) bool {
					hits = append(hits, s.hitsIn(line, pattern)...)
					return false
				}))
			}
		}
		if rest == 0 || rest < s.Bytes {
			err = errors.Join(err, s.lines(rest, func(line []byte, _ int64) bool {
				hits = append(hits, s.hitsIn(line, pattern)...)
				return true
			}))
		}
	}
	return hits, err
}

func patternOf(text string) (*regexp.Regexp, error) {
	return regexp.Compile("(?i)" + strings.ReplaceAll(regexp.QuoteMeta(spaced(text)), " ", `\s+`))
}

func spaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func (s Summary) hitsIn(line []byte, pattern *regexp.Regexp) (hits []Hit) {
	for _, said := range saidIn(line) {
		if at := pattern.FindStringIndex(said.Excerpt); at != nil {
			hits = append(hits, Hit{s.ID, s.Name, said.Time, said.From, excerpt(said.Excerpt, at[0]-around, at[1]+around), ""})
		}
	}
	return hits
}

// saidIn returns a record's prompt or answers, each whole.
func saidIn(line []byte) (said []Hit) {
	if kind := firstString(line, "kind"); kind != "prompt" && kind != "message" {
		return nil
	}
	r := decode[record](line)
	for _, event := range r.events(map[string]string{}) {
		if from := map[api.EventType]string{EventPrompt: "user", api.EventText: "assistant"}[event.Type]; from != "" {
			said = append(said, Hit{Time: r.Time, From: from, Excerpt: event.Text})
		}
	}
	return said
}

func excerpt(text string, from, to int) string {
	before, after := "…", "…"
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	if from <= 0 {
		from, before = 0, ""
	}
	if to >= len(text) {
		to, after = len(text), ""
	}
	return before + strings.Join(strings.Fields(text[from:to]), " ") + after
}
