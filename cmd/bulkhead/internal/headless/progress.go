package headless

import (
	"io"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

const eraseLine = "\r\x1b[K"

// progress is what a person sees on standard error. A finished line is printed
// once and never touched again; only the status line under it is redrawn.
type progress struct {
	Options
	// streams says that the model's text is printed as it comes.
	streams   bool
	workspace string
	checked   show.Checked

	// text is the answer that is arriving, of which printed bytes are on the screen.
	text    strings.Builder
	printed int
	// whole says that text is a finished answer.
	whole bool

	calls map[string]api.Call
	crew  show.Crew
	tasks []relayed.Task
	// latest is the call whose line is the last one printed.
	latest    string
	midLine   bool
	hasStatus bool
}

func newProgress(o Options) *progress {
	// What goes down a pipe often comes back to this screen, so it must not be streamed here too.
	streams := o.Format == Text && o.Terminal && o.Destination != Pipe
	return &progress{Options: o, streams: streams, calls: map[string]api.Call{}, crew: show.Crew{}}
}

func (p *progress) event(e api.Event) {
	ended := p.crew.Hear(e)
	switch {
	case e.Session != nil:
		p.workspace = show.Root(*e.Session)
		if p.Format != StreamJSON {
			p.lines(p.Style().Opening(*e.Session))
		}
		p.lines(p.Style().Weakness(e.Session.Sandbox))
		p.status("waiting for the model")
	case e.Remote != nil:
		p.Remote.Hear(*e.Remote, p)
	case e.Type == api.EventWarning:
		p.lines(p.Style().Warning(e.Text))
	case p.Format == StreamJSON: // the rest is on standard output
	case e.Type == api.EventText:
		p.piece(e.Text)
	case e.Type == api.EventReasoning:
		p.status("thinking")
	case e.Type == api.EventUsage:
		p.whole = p.whole || e.Agent == ""
	case e.Type == api.EventNews:
		if line := p.Style().News(e); line != "" {
			if show.NewsIn(e).SentBack != "" {
				p.narrate()
			}
			p.lines(line)
		}
	case e.Type == api.EventMode:
		p.lines(p.Style().Note("mode: " + e.Text))
	case e.Type == api.EventBoard:
		before := p.tasks
		p.tasks = show.BoardIn(e).Tasks
		p.lines(p.Style().Tasks(show.Tasks(before, p.tasks)))
	case e.Retry != nil:
		if p.printed > 0 && !p.whole {
			p.lines(p.Style().Note("(that answer was cut off, and is dropped)"))
		}
		p.forget()
		p.lines(p.Style().Retry(*e.Retry))
	case e.Call != nil:
		if p.call(e); ended != nil {
			p.lines(p.Style().Returned(*ended))
		}
	}
}

func (p *progress) call(e api.Event) {
	switch {
	case e.Type == api.EventProgress:
		p.status(lastLine(e.Text))
	case e.Type == api.EventApproval:
		p.narrate()
	case e.Type == api.EventCall:
		p.narrate()
		call := *e.Call
		p.calls[call.ID] = call
		if call.Auto || show.Routine(call) {
			p.status(show.By(call) + call.Tool + " " + show.Subject(call, p.workspace))
			return
		}
		p.lines(p.Style().Call(call, p.workspace))
		p.latest = call.ID
		p.status("running")
	case e.Result != nil:
		p.result(p.calls[e.Call.ID], p.checked.News(p.calls[e.Call.ID], *e.Result))
		if delete(p.calls, e.Call.ID); len(p.calls) == 0 {
			p.status("waiting for the model")
		}
	}
}

func (p *progress) result(call api.Call, result api.Result) {
	style := p.Style()
	switch {
	case call.Verdict != "allow", show.Routine(call), show.Silent(call, result):
		return
	case call.Auto:
		p.lines(style.Call(call, p.workspace) + style.Excerpt(result.Text))
	case result.IsError:
		p.lines(style.Failure(call, result, p.workspace, p.latest != call.ID))
	}
	p.lines(style.Hints(call, result))
}

func (p *progress) piece(text string) {
	if p.whole {
		p.narrate()
	}
	p.text.WriteString(text)
	all := p.text.String()
	if !p.streams {
		p.status(lastLine(all))
		return
	}
	// Space at the end waits for more text, so that no CRLF is split and no blank lines trail.
	end := len(strings.TrimRight(all, " \t\r\n"))
	if end > p.printed {
		fresh := all[p.printed:end]
		if p.printed == 0 {
			p.settle()
			fresh = strings.TrimLeft(fresh, "\r\n")
		}
		p.write(show.Prose(fresh))
		p.printed, p.midLine, p.latest = end, true, ""
	}
}

// narrate ends an answer that turned out not to be the last.
func (p *progress) narrate() {
	if text := strings.TrimSpace(p.text.String()); text != "" && !p.streams {
		p.lines(show.Prose(text) + "\n")
	}
	p.forget()
}

func (p *progress) forget() {
	p.text.Reset()
	p.printed, p.whole = 0, false
}

// showed reports whether answer is on the screen already.
func (p *progress) showed(answer string) bool {
	return p.streams && strings.TrimSpace(p.text.String()) == strings.TrimSpace(answer)
}

func (p *progress) lines(text string) {
	if text != "" {
		p.settle()
		p.write(text)
		p.latest = ""
	}
}

func (p *progress) status(text string) {
	if p.Redraw && p.Format != StreamJSON && !p.midLine && text != "" {
		p.write(eraseLine + p.Style().Status(text))
		p.hasStatus = true
	}
}

// Lines is remote.Screen's.
func (p *progress) Lines(text string) {
	p.settle()
	p.lines(text)
}

// Status is remote.Screen's.
func (p *progress) Status(text string) bool {
	p.status(text)
	return p.hasStatus
}

// settle leaves the cursor at the start of an empty line.
func (p *progress) settle() {
	if p.hasStatus {
		p.write(eraseLine)
	}
	if p.midLine {
		p.write("\n")
	}
	p.hasStatus, p.midLine = false, false
}

// write ignores errors: a turn goes on without its progress.
func (p *progress) write(text string) { _, _ = io.WriteString(p.Stderr, text) }

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	line := text[strings.LastIndexAny(text, "\r\n")+1:]
	return line[:min(len(line), 2048)]
}
