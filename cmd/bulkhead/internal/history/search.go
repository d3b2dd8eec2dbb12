package history

import (
	"errors"
	"regexp"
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
}

// Search finds plain text in the sessions' prompts and answers, whatever its
// letter case and spacing. An error names those that could not be read.
func Search(sessions []Summary, text string) (hits []Hit, err error) {
	pattern, err := regexp.Compile("(?i)" + strings.Join(strings.Fields(regexp.QuoteMeta(text)), `\s+`))
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		_, file, failed := open(s.ID)
		if failed == nil {
			failed = eachLine(file, func(line []byte, _ int64) bool {
				hits = append(hits, s.hitsIn(line, pattern)...)
				return true
			})
			file.Close()
		}
		err = errors.Join(err, failed)
	}
	return hits, err
}

func (s Summary) hitsIn(line []byte, pattern *regexp.Regexp) (hits []Hit) {
	if kind := firstString(line, "kind"); kind != "prompt" && kind != "message" {
		return nil
	}
	r := decode[record](line)
	for _, event := range r.events(map[string]string{}) {
		from := map[api.EventType]string{EventPrompt: "user", api.EventText: "assistant"}[event.Type]
		if at := pattern.FindStringIndex(event.Text); at != nil && from != "" {
			hits = append(hits, Hit{s.ID, s.Name, r.Time, from, excerpt(event.Text, at[0]-around, at[1]+around)})
		}
	}
	return hits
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
