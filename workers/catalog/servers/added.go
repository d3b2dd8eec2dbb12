package servers

import (
	"regexp"
	"strings"
	"sync"
)

// The operations that the model is told of.
const (
	Definition       = "definition"
	References       = "references"
	Hover            = "hover"
	Symbols          = "symbols"
	WorkspaceSymbols = "workspace_symbols"
	Diagnostics      = "diagnostics"
)

// Operations lists those.
func Operations() []string {
	return []string{Definition, References, Hover, Symbols, WorkspaceSymbols, Diagnostics}
}

// The operations that the agent adds: around a batch's edits, and after find_definition.
const (
	BeforeEdit = "before_edit"
	AfterEdit  = "after_edit"
	Find       = "find"
)

// Absent starts the failed result of one of those that found no server. The languages that have none follow.
const Absent = "No language server is installed for:"

// Skipped starts the line with which one of those gives up on a server.
const Skipped = "The language server is skipped until the next call to lsp:"

// Heading starts the first line of what AfterEdit found.
const Heading = "New since the edit"

// place matches the PATH:LINE: that starts a finding or a definition.
var place = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\S.*?:\d+:`) })

// Unsaid returns a server's text less its entries for the lines of code that said has one for.
// A checker and a server word one fault differently, so only the place can tell.
func Unsaid(text, said string) string {
	known := map[string]bool{}
	for line := range strings.Lines(said) {
		known[place().FindString(line)] = true
	}
	var heading string
	var kept strings.Builder
	entries, dropping := 0, false
	for line := range strings.Lines(text) {
		switch at := place().FindString(line); {
		case at != "":
			if dropping = known[at]; !dropping {
				entries++
			}
		case strings.HasPrefix(line, Heading) && heading == "":
			heading = line
			continue
		case !strings.HasPrefix(line, " "):
			dropping = false
		}
		if !dropping {
			kept.WriteString(line)
		}
	}
	if entries == 0 {
		heading = ""
	}
	return strings.TrimSpace(heading + kept.String())
}
