package eval

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
)

// shownLines is how much progress shows of a failed check's output.
const shownLines = 8

type progress struct {
	to    io.Writer
	style func() show.Style
	// said holds what every run would otherwise say again.
	said      map[string]bool
	isolation *sandbox.Isolation
}

func (p *progress) once(text string) {
	if !p.said[text] {
		p.said[text] = true
		fmt.Fprint(p.to, text)
	}
}

func (p *progress) warn(message string) { p.once(p.style().Warning(message)) }

func (p *progress) note(text string) { fmt.Fprint(p.to, p.style().Note("  "+text)) }

func (p *progress) event(event api.Event, workspace string) {
	switch {
	case event.Type == api.EventWarning:
		p.warn(event.Text)
	case event.Sandbox != nil:
		p.isolation = event.Sandbox
		p.once(p.style().Weakness(*event.Sandbox))
	case event.Session != nil:
		p.once(p.style().Opening(*event.Session))
	case event.Retry != nil:
		fmt.Fprint(p.to, p.style().Retry(*event.Retry))
	case event.Type == api.EventCall && event.Call != nil:
		p.note(describe(*event.Call, workspace))
	}
}

func (p *progress) begin(name string, at, of int) {
	fmt.Fprintf(p.to, "[%d/%d] %s\n", at, of, show.Line(name))
}

func (p *progress) end(run Run) {
	if output := strings.TrimSpace(run.CheckOutput); !run.TaskDone && output != "" {
		lines := strings.Split(strings.ReplaceAll(output, "\t", "    "), "\n")
		for _, line := range lines[max(0, len(lines)-shownLines):] {
			p.note("| " + line)
		}
	}
	fmt.Fprintf(p.to, "  %s\n", strings.ReplaceAll(show.Prose(strings.TrimSpace(run.verdict())), "\n", "\n    "))
	if run.Kept != "" {
		p.note("kept in " + filepath.Join(run.Kept, repoFolder))
	}
	if run.Session != "" {
		state := strings.ReplaceAll(filepath.Join(run.Kept, sessionFolder, stateFolder), "'", `'\''`)
		p.note("XDG_STATE_HOME='" + state + "' bulkhead sessions show " + run.Session)
	}
}
