package composer

import (
	"path"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
)

// maxGuesses keeps what may be no path at all within a prompt's limit of attachments.
const maxGuesses = 20

// attachRemote is attach for a workspace on another host, where every mention is that host's and no file here is looked at.
// A mention that is not in the listing, which leaves out ignored files, is attached if a worker finds it.
func attachRemote(files *listed, mentions []mention, others int) []api.Attachment {
	var known, guessed []api.Attachment
	add := func(to *[]api.Attachment, name string, optional bool) {
		same := func(a api.Attachment) bool { return path.Clean(a.Path) == path.Clean(name) }
		if strings.Trim(name, "/") != "" && !slices.ContainsFunc(*to, same) {
			*to = append(*to, api.Attachment{Path: name, Optional: optional})
		}
	}
	for _, m := range mentions {
		readings := m.readings()
		if at := slices.IndexFunc(readings, files.has); at >= 0 {
			add(&known, readings[at], false)
			continue
		}
		for _, name := range readings {
			add(&guessed, name, true)
		}
	}
	return append(known, guessed[:max(0, min(len(guessed), maxGuesses-others-len(known)))]...)
}

func (l *listed) has(name string) bool {
	clean := path.Clean(name)
	return l != nil && name != "" && (slices.Contains(l.Paths, clean) || slices.Contains(l.Paths, clean+"/"))
}
