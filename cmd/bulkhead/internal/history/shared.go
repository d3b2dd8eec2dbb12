package history

import (
	"cmp"
	"slices"
	"strings"

	"bulkhead/workers/catalog/relayed"
)

// maxSharedText is how many bytes of a prompt or an answer other servers can search.
const maxSharedText = 64 << 10

// Share describes a session for other servers, with what was said from an offset on, up to about room bytes of it.
func (s Summary) Share(from int64, room int) (shared relayed.SharedSession, weight int, _ error) {
	shared = relayed.SharedSession{ID: s.ID, Name: s.Name, Workspace: s.Workspace, Model: s.Model, Prompt: s.Prompt, Started: s.Started, Updated: s.Updated, Bytes: from}
	weight = 256 + len(s.Workspace) + len(s.Prompt)
	err := s.lines(from, func(line []byte, offset int64) bool {
		end := offset + int64(len(line)) + 1
		if end > s.Bytes {
			return false
		}
		var texts []string
		said := saidIn(line)
		for _, one := range said {
			texts = append(texts, one.Excerpt)
		}
		if shared.Bytes = end; said != nil {
			text := spaced(strings.Join(texts, " "))
			text = strings.ToValidUTF8(text[:min(len(text), maxSharedText)], "")
			shared.Texts, weight = append(shared.Texts, relayed.SharedText{Offset: offset, Time: said[0].Time, From: said[0].From, Text: text}), weight+len(text)+64
		}
		return weight < room
	})
	return shared, weight, err
}

// Elsewhere describes another server's session. It has no ledger here.
func Elsewhere(s relayed.SharedSession) Summary {
	return Summary{ID: s.ID, Server: cmp.Or(s.Server, "unnamed"), Name: s.Name, Workspace: s.Workspace, Model: s.Model, Prompt: s.Prompt,
		Started: s.Started, Updated: s.Updated, Bytes: s.Bytes, Conversation: true}
}

// SearchElsewhere is Search for what the store has found in other servers' sessions.
func SearchElsewhere(sessions []relayed.SharedSession, text string) (hits []Hit, _ error) {
	pattern, err := patternOf(text)
	if err != nil {
		return nil, err
	}
	for _, s := range sessions {
		for _, said := range s.Texts {
			if at := pattern.FindStringIndex(said.Text); at != nil {
				hits = append(hits, Hit{s.ID, s.Name, said.Time, said.From, excerpt(said.Text, at[0]-around, at[1]+around), Elsewhere(s).Server})
			}
		}
	}
	return hits, nil
}

// Newest sorts sessions, the one written last first.
func Newest(all []Summary) []Summary {
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(b.ID, a.ID)) })
	return all
}
