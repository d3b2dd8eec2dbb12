package folder

import (
	"crypto/rand"
	"strings"
)

// A draft is a file's next content, beside it, until it is renamed into place.
const (
	draftPrefix, draftSuffix = ".bulkhead-", ".tmp"
	// Drafts matches their names, as a glob.
	Drafts = draftPrefix + "*" + draftSuffix
)

// NewDraft names one.
func NewDraft() string { return draftPrefix + rand.Text() + draftSuffix }

// IsDraft reports whether a name is that of one.
func IsDraft(name string) bool {
	return strings.HasPrefix(name, draftPrefix) && strings.HasSuffix(name, draftSuffix)
}
