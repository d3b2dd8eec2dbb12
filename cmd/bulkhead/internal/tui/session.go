package tui

import (
	"errors"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/side"
	"bulkhead/cmd/bulkhead/internal/view"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

var errNoSupervisor = errors.New("the supervisor is not running\nPress Enter to start it again.")

type phase uint8

const (
	opening phase = iota
	// preparing is from the session's opening until its history is shown and its settings are trusted or not.
	preparing
	ready
	dead
)

// session is the supervisor's session, as its events have shown it.
type session struct {
	link   int
	phase  phase
	flags  api.Flags
	wanted api.Open
	info   api.SessionInfo
	// awaited lists the requests that have no answer yet, oldest first.
	awaited []awaited
	// reopened, if set, hears how the opening went.
	reopened chan<- error
	// triedSetup keeps the wizard from running in a circle.
	triedSetup bool
	// silent says that this is the session on the screen, under another supervisor.
	silent bool
	// remote is the link to the workspace's host, and announced what was last read out about it.
	remote    remote.Link
	announced string

	consults consults
	crew     show.Crew
	side     side.Helper
	// modeGiven is as in Options. nextMode has been asked for, and not yet confirmed.
	modeGiven bool
	nextMode  string

	totals
}

type totals struct {
	usage, latest wire.Usage
	turns         int
	calls         map[string]int
	answer        string
	board         relayed.Board
	worked        time.Duration
}

type awaited struct {
	answer api.EventType
	then   func(api.Event, error)
}

type setupMsg struct{ err error }

// request sends a request. then gets its answer or its failure, exactly once.
func (m *model) request(request api.Request, answer api.EventType, then func(api.Event, error)) {
	if m.session.phase == dead {
		then(api.Event{}, errNoSupervisor)
		return
	}
	if request.Consult != nil {
		m.sendConsult(*request.Consult, then)
		return
	}
	m.session.awaited = append(m.session.awaited, awaited{answer, then})
	m.do(send(request))
}

func (m *model) event(e api.Event) {
	s := &m.session
	switch {
	case e.Remote != nil:
		m.hear(*e.Remote)
	case e.Type == api.EventWarning:
		if !strings.HasSuffix(e.Text, "Run `bulkhead trust` to accept them.") || s.phase == ready { // a card asks instead
			m.say(m.view.Warning(e.Text))
		}
	case e.Session != nil && s.phase != opening:
		m.sessionChanged(*e.Session)
	case e.Consulted != nil:
		m.consulted(e)
	case e.Type == api.EventMode:
		m.modeChanged(e.Text)
	case e.Exec != nil:
		m.shellOutput(*e.Exec)
	case e.Type == api.EventApproval:
		m.askApproval(*e.Call, *e.Approval)
	case e.Type == api.EventCall || e.Type == api.EventSettled:
		m.withdraw(e.Call.ID)
	}
	if m.turn == nil && (e.Type == api.EventText || e.Type == api.EventCall || e.Type == api.EventDone) {
		m.beginTurn() // the error that seemed to refuse it was another request's
	}
	if m.turn != nil {
		m.turnEvent(e)
	}
	m.tellSide(e)
	// An error does not name its request. It is for a prompt or command that has not begun, or else for the oldest.
	at := slices.IndexFunc(s.awaited, func(a awaited) bool { return e.Error != nil || a.answer == e.Type })
	switch {
	case e.Error != nil && (m.shell != nil || m.turn != nil && !m.turn.heard):
		m.refused()
		m.say(m.view.Error(e.Error.Message))
	case at >= 0:
		then := s.awaited[at].then
		if s.awaited = slices.Delete(s.awaited, at, at+1); e.Error != nil {
			then(e, e.Error)
		} else {
			then(e, nil)
		}
	case e.Error != nil:
		m.say(m.view.Error(e.Error.Message))
	}
}

// open starts a supervisor with a session.
func (m *model) open(which api.Open) {
	s := &m.session
	flags, chosen := s.flags, s.modeGiven
	if s.silent || which.Fork { // it is the same conversation, so the flags and settings must not take it out of its mode
		flags.Mode, chosen = s.side.Lasting(m.forSide()), s.side.Chosen
	}
	m.abandon()
	s.link, s.phase, s.wanted = s.link+1, opening, which
	s.side, s.nextMode = side.Helper{Chosen: chosen}, ""
	m.do(connect{s.link, flags})
	if !which.Fork && !s.silent {
		m.do(readAhead{which, flags})
	}
	m.request(api.Request{Open: &which}, api.EventSession, func(e api.Event, err error) {
		if err == nil {
			m.opened(*e.Session)
		} else if !errors.Is(err, errNoSupervisor) {
			m.notOpened(err)
		}
	})
}

// reopen is open for the session that is on the screen.
func (m *model) reopen() {
	s := &m.session
	s.silent = s.info.ID != ""
	if s.turns == 0 && !s.info.Resumed {
		m.open(api.Open{})
		return
	}
	m.open(api.Open{Resume: s.info.ID})
}

func (m *model) opened(info api.SessionInfo) {
	s := &m.session
	// A fork's history is on the screen already.
	silent := (s.silent || s.wanted.Fork) && info.Sandbox.Strength == s.info.Sandbox.Strength
	m.run(m.composer.Open(info.Workspace))
	s.phase, s.info, m.view.Session, s.silent, s.triedSetup = preparing, info, info, false, false
	m.tellReopened(nil)
	if silent {
		if !s.wanted.Fork {
			m.say(m.view.Note("The session goes on."))
		}
		m.checkTrust()
		return
	}
	s.totals, m.transcript.folded = totals{calls: map[string]int{}}, nil
	m.say(m.view.Banner(m.version))
	m.announceStatus()
	if info.Resumed {
		m.do(loadPast{s.link, info.ID})
	} else {
		m.checkTrust()
	}
}

func (m *model) notOpened(err error) {
	s := &m.session
	switch switching := s.reopened != nil; {
	case m.needsSetup(err) && !s.triedSetup:
		s.triedSetup = true
		m.lend(runSetup{})
	case s.info.ID == "":
		m.end(err)
	case switching:
		m.tellReopened(err)
		m.reopen()
	default:
		s.phase, s.silent = dead, false
		m.takeBackAll()
		m.say(m.view.Error(err.Error() + "\nPress Enter to try again, or use /new for another session."))
	}
}

func (m *model) setUp(err error) {
	if m.returned(); err != nil {
		m.notOpened(err)
		return
	}
	m.open(m.session.wanted)
}

func (m *model) tellReopened(err error) {
	if to := m.session.reopened; to != nil {
		m.session.reopened = nil
		m.do(reply(func() { to <- err }))
	}
}

func (m *model) sessionChanged(info api.SessionInfo) {
	weaker := info.Sandbox.Strength != m.session.info.Sandbox.Strength
	if m.session.info, m.view.Session = info, info; weaker {
		m.say(m.view.Banner(m.version))
	}
	m.announceStatus()
}

func (m *model) status() view.Status {
	status := view.Status{Host: m.host(), Link: m.session.remote.State(), Usage: m.session.usage, Latest: m.session.latest, Elapsed: m.session.worked}
	if m.turn != nil {
		status.Elapsed += m.now.Sub(m.turn.began)
	}
	return status
}

func (m *model) died(msg diedMsg) {
	s := &m.session
	if msg.link != s.link || s.phase == dead {
		return
	}
	if s.info.ID == "" {
		m.end(errors.Join(msg.err, errors.New("Run `bulkhead doctor`, or try again with --debug.")))
		return
	}
	if s.phase = dead; m.turn != nil && !m.turn.heard {
		m.refused() // it may not be in the ledger, and if it was the first, there may be no ledger
	}
	m.abandon()
	m.tellReopened(msg.err)
	m.takeBackAll()
	m.say(m.view.Error(msg.err.Error() + "\nThe session is saved up to this point. Press Enter to start it again, or Ctrl-D to leave."))
}

// abandon closes all that waits for a supervisor that will not be heard again.
func (m *model) abandon() {
	for len(m.cards) > 0 {
		m.withdraw(m.cards[0].id)
	}
	m.closeTurn()
	m.closeShell()
	m.abandonConsults()
	m.session.remote = remote.Link{}
	waiting := m.session.awaited
	m.session.awaited = nil
	for _, a := range waiting {
		a.then(api.Event{}, errNoSupervisor)
	}
}
