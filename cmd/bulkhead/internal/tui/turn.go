package tui

import (
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/markdown"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/view"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// liveOutput is how many bytes of a running call's output are kept.
const liveOutput = 4096

// turn is what is still unfinished of a prompt's answer.
type turn struct {
	sent  composer.Submission
	began time.Time
	// past says that it is replayed, heard that the supervisor took it, and stopping that the user interrupted.
	past, heard, stopping bool
	checked               show.Checked

	reasoning    strings.Builder
	thinkingFrom time.Time

	stream *markdown.Stream
	text   strings.Builder
	// held is the answer's latest lines. They stay in the live area, where a retry can withdraw them.
	held []string
	// printed says that some of the answer is in the transcript, and broken that something else followed it.
	printed, broken bool

	running []running
	// reads is a run of finished reads.
	reads []view.Call
	// answered is the call whose approval is the transcript's last line, and reviewed those whose cards are in it.
	answered string
	reviewed []string
	// told lists the calls whose outcome the transcript has already, from the user's answer.
	told []string
	// crewEnd is the transcript's length after a subagent's latest call. Such calls follow one another closely.
	crewEnd int
	// boarded says that the task list was shown for the call in hand, and compacting that a summary is being written.
	boarded, compacting bool
	order               *order
}

type running struct {
	view.Call
	began time.Time
}

func (m *model) beginTurn() {
	m.turn = &turn{began: m.now, stream: markdown.New(m.view.Theme, m.view.Width)}
	m.transcript.folded, m.session.crew = nil, show.Crew{}
}

func (m *model) turnEvent(e api.Event) {
	t, s := m.turn, &m.session
	if t.order != nil {
		t.order.hear(e)
	}
	ended := s.crew.Hear(e)
	switch e.Type {
	case api.EventReasoning:
		if t.reasoning.Len() == 0 {
			m.printAnswer()
			t.thinkingFrom = m.now
		}
		t.reasoning.WriteString(e.Text)
	case api.EventText:
		m.printReasoning()
		t.text.WriteString(e.Text)
		t.held = append(t.held, t.stream.Write(e.Text)...)
		m.commitAnswer(m.heldRows())
	case api.EventRetry:
		m.retry(*e.Retry)
	case api.EventUsage:
		if s.usage.Add(*e.Usage); e.Agent == "" {
			m.printReasoning()
			m.printAnswer()
			if !e.Usage.Aside {
				s.latest = *e.Usage
			}
		}
	case api.EventNews:
		m.news(e)
	case api.EventBoard:
		m.boardChanged(show.BoardIn(e))
	case api.EventCall:
		m.called(*e.Call)
	case api.EventProgress:
		if at := t.find(e.Call.ID); at >= 0 {
			output := t.running[at].Output + e.Text
			t.running[at].Output = strings.ToValidUTF8(output[max(0, len(output)-liveOutput):], "")
		}
	case api.EventResult:
		m.finished(e.Call.ID, e.Result, ended)
	case api.EventDone:
		m.done(*e.Done)
	case api.EventApproval:
	default:
		return
	}
	t.heard = true
}

func (t *turn) find(id string) int {
	return slices.IndexFunc(t.running, func(r running) bool { return r.ID == id })
}

func (m *model) heldRows() int {
	if m.look.plain() {
		return 0
	}
	return min(8, m.rows/4)
}

// commitAnswer prints all but keep of the held lines.
func (m *model) commitAnswer(keep int) {
	t := m.turn
	n := len(t.held) - keep
	if n <= 0 {
		return
	}
	if m.printReads(); t.printed && !t.broken {
		m.transcript.add(t.held[:n])
	} else {
		m.transcript.block(t.held[:n])
	}
	t.held, t.printed, t.broken, t.answered = t.held[n:], true, false, ""
}

func (m *model) printAnswer() {
	t := m.turn
	if t.text.Len() == 0 {
		return
	}
	t.held = append(t.held, t.stream.Close()...)
	m.commitAnswer(0)
	m.session.answer, t.printed = t.text.String(), false
	t.text.Reset()
}

func (m *model) printReasoning() {
	t := m.turn
	reasoning, took := t.reasoning.String(), m.now.Sub(t.thinkingFrom)
	if t.reasoning.Reset(); strings.TrimSpace(reasoning) != "" {
		m.say(m.transcript.fold(m.view, func(v view.View, whole bool) []string { return v.Reasoning(reasoning, took, whole) }))
	}
}

func (m *model) printReads() {
	if t := m.turn; len(t.reads) > 0 {
		m.transcript.block(m.view.Reads(t.reads))
		t.reads, t.answered = nil, ""
	}
}

func (m *model) retry(retry wire.Retry) {
	t := m.turn
	lines := m.view.Retry(retry)
	if t.printed {
		lines = append(m.view.Warning("the answer above was cut off, and is withdrawn"), lines...)
	}
	t.stream, t.held, t.printed = markdown.New(m.view.Theme, m.view.Width), nil, false
	t.text.Reset()
	t.reasoning.Reset()
	m.say(lines)
}

func (m *model) called(call api.Call) {
	t := m.turn
	if t.compacting = false; !call.Auto {
		m.session.calls[call.Tool]++
	}
	c := view.Call{Call: call, Reviewed: slices.Contains(t.reviewed, call.ID)}
	t.running = append(t.running, running{c, m.now})
	if m.look.plain() && !t.past && !view.IsRead(c) && call.Verdict != "deny" && call.Change == nil &&
		!call.Auto && call.Agent == "" && call.Tool != "todo" && !slices.Contains(t.told, call.ID) {
		m.say(m.view.Call(c, false))
	}
}

func (m *model) finished(id string, result *api.Result, ended *show.Subagent) {
	t := m.turn
	at := t.find(id)
	if at < 0 {
		return
	}
	c := t.running[at].Call
	result = new(t.checked.News(c.Call, *result))
	c.Result, c.Subagent, t.running = result, ended, slices.Delete(t.running, at, at+1)
	if c.Tool == "todo" && t.boarded && !result.IsError {
		t.boarded = false
		return
	}
	told := slices.Contains(t.told, id) && (c.Verdict == "deny" || c.Tool == show.AskUser || c.Tool == show.ExitPlanMode)
	if told || show.Silent(c.Call, *result) || show.Routine(c.Call) && !m.transcript.unfolded {
		return
	}
	lines := m.transcript.fold(m.view, func(v view.View, whole bool) []string { return v.Call(c, whole) })
	switch {
	case view.IsRead(c) && !m.transcript.unfolded:
		t.reads = append(t.reads, c)
	case t.answered == id, c.Agent != "" && t.crewEnd == m.transcript.lines:
		m.transcript.add(lines)
	default:
		m.say(lines)
		t.answered = ""
	}
	if c.Agent != "" {
		t.crewEnd = m.transcript.lines
	}
}

func (m *model) done(done api.Done) {
	past := m.turn.past
	m.closeTurn()
	m.say(m.view.Done(done))
	if past {
		return
	}
	if m.announceStatus(); done.Stop != wire.StopDone {
		m.takeBackAll() // they were written for a turn that went otherwise
	}
}

// closeTurn prints what there is of a turn.
func (m *model) closeTurn() {
	t := m.turn
	if t == nil {
		return
	}
	m.printReasoning()
	m.printAnswer()
	for len(t.running) > 0 {
		m.finished(t.running[0].ID, &api.Result{Text: "it is not known how this ended", IsError: true}, nil)
	}
	m.printReads()
	m.session.worked += m.now.Sub(t.began)
	if m.turn = nil; t.order != nil {
		t.order.close()
	}
}

// refused ends a prompt or a command that the supervisor did not take, and gives the prompt back.
func (m *model) refused() {
	m.closeShell()
	if t := m.turn; t != nil {
		if m.closeTurn(); t.order == nil {
			m.tellSide(api.Event{Type: api.EventDone, Done: &api.Done{}})
			m.session.turns--
			m.queue = slices.Insert(m.queue, 0, t.sent)
		}
	}
	m.takeBackAll()
}

// interrupt stops whatever is running, and reports whether there was anything new to stop.
func (m *model) interrupt() bool {
	switch {
	case m.shell != nil && !m.shell.stopping:
		m.shell.stopping = true
		m.sendInterrupt()
	case m.turn != nil && !m.turn.stopping:
		m.turn.stopping = true
		m.sendInterrupt()
	case m.turn == nil && m.slashes > 0:
		m.do(stopSlash{})
	case m.turn == nil && len(m.queue) > 0:
	default:
		return false
	}
	m.takeBackAll()
	return true
}
