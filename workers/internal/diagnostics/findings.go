package diagnostics

import (
	"slices"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

// Findings are a language server's, to be compared and worded as a checker's are.
type Findings struct{ all []finding }

// Add takes one, up to the limit. Its path is absolute, and its line and column count from 1.
func (f *Findings) Add(path string, line, column int, warning bool, message string) {
	if message = strings.ReplaceAll(strings.TrimSpace(printable(message)), "\n", "\n  "); len(f.all) < maxFindings {
		f.all = append(f.all, finding{path: path, line: line, column: column, warning: warning, message: text.Clip(message, maxMessage)})
	}
}

// Advance makes now the baseline, and returns what it adds to the last.
func (f *Findings) Advance(granted scope.Scope, now Findings) Findings {
	found := withCode(granted, distinct(now.all))
	added, gone := subtract(found, f.all)
	masked := hasErrors(found) // as in baseline.take
	f.all = slices.Concat(found, slices.DeleteFunc(gone, func(old finding) bool { return !masked || !old.warning }))
	f.all = f.all[:min(len(f.all), 2*maxFindings)]
	return Findings{added}
}

// Tally counts them in words.
func (f *Findings) Tally() string { return tally(distinct(slices.Clone(f.all))) }

// HasErrors is false if all are warnings.
func (f *Findings) HasErrors() bool { return hasErrors(f.all) }

// Report lists them, briefly if they follow an edit.
func (f *Findings) Report(granted scope.Scope, afterEdit bool) string {
	room := listRoom
	if afterEdit {
		room = editRoom
	}
	return report(granted, distinct(slices.Clone(f.all)), room)
}

// OfflineGo is the environment in which the go command reads the user's own cache of modules, and downloads nothing.
func OfflineGo(goproxy string) []string {
	local := slices.DeleteFunc(strings.FieldsFunc(goproxy, func(r rune) bool { return r == ',' || r == '|' }),
		func(proxy string) bool { return !strings.HasPrefix(proxy, "file://") })
	return []string{"GOPROXY=" + strings.Join(append(local, "off"), ","), "GONOPROXY=none"}
}
