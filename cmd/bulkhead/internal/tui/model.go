package tui

import (
	"cmp"
	"time"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/view"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// model is all of the interface's state.
type model struct {
	version    string
	needsSetup func(error) bool
	look       Look
	noOutside  func() error
	// dark is nil until the terminal has named its background.
	dark       *bool
	view       view.View
	cols, rows int
	// now is when the message in hand arrived, and alarm when a wakeMsg is due, if one is.
	now, alarm time.Time

	session    session
	transcript transcript
	// turn, shell and dialog are nil unless one is under way.
	turn   *turn
	shell  *shell
	dialog *dialog
	cards  []*card
	guard  guard
	logins logins

	composer *composer.Model
	// drafted is when it last had a key.
	drafted time.Time
	// sending is set from Enter until the composer is heard from.
	sending bool
	// announced is what stood under the draft when that was last read out.
	announced string
	// queue holds what was sent and has not begun.
	queue []composer.Submission
	// offered is a command's output, and attached those that go with the next prompt.
	offered  *api.Attachment
	attached []api.Attachment
	// slashes counts the slash commands that are running.
	slashes int
	// away is set while something else has the terminal, or is about to.
	away bool
	// leaving is the key that ends the interface if it is pressed again.
	leaving string
	ended   bool
	failure error
	// farewell holds a command to copy, so it is printed after the interface, as one line that the terminal wraps.
	farewell string

	effects []effect
}

type (
	startMsg struct{}
	wakeMsg  struct{}
	endMsg   struct{ err error }
	// reclaimedMsg says that the terminal is ours again, and returnedMsg that what the model lent it to is over.
	reclaimedMsg struct{}
	returnedMsg  struct{}
)

func newModel(o Options) (*model, error) {
	m := &model{version: o.Version, needsSetup: o.NeedsSetup, composer: composer.New()}
	m.session.flags, m.session.wanted, m.view.Where = o.Flags, o.Open, show.WhereOf(o.Flags)
	m.session.modeGiven = o.ModeGiven
	if prompt := cmp.Or(o.Prompt, o.Goal); prompt != "" {
		m.queue = []composer.Submission{{Kind: composer.Prompt, Text: prompt, Shown: prompt, Goal: o.Goal}}
	}
	m.noOutside = o.NoOutside
	return m, m.setLook(o.Look)
}

// step takes one message, and returns the transcript's new lines and what is to be done.
func (m *model) step(msg tea.Msg, now time.Time, cols, rows int) ([]string, []effect) {
	if m.ended {
		return nil, nil
	}
	m.now = now
	if cols != m.cols || rows != m.rows {
		m.cols, m.rows = cols, rows
		m.restyle()
	}
	m.update(msg)
	m.advance()
	m.presentLogin()
	m.presentCard()
	m.followLink()
	m.fitComposer()
	m.announceRemarks()
	m.setAlarm()
	lines, effects := m.transcript.fresh, m.effects
	m.transcript.fresh, m.effects = nil, nil
	return lines, effects
}

func (m *model) update(msg tea.Msg) {
	switch msg := msg.(type) {
	case startMsg:
		m.open(m.session.wanted)
	case endMsg:
		m.end(msg.err)
	case wakeMsg:
		if !m.now.Before(m.alarm) { // an earlier alarm may have taken this one's place
			m.alarm = time.Time{}
		}
		m.releaseKey()
	case reclaimedMsg:
		m.guard.shown = m.now
	case returnedMsg:
		m.returned()
	case tea.BackgroundColorMsg:
		m.dark = new(msg.IsDark())
		_ = m.setLook(m.look) // it was taken before

	case tea.KeyPressMsg:
		if !m.loginInput(msg) {
			m.key(msg)
		}
	case tea.PasteMsg:
		if !m.loginInput(msg) {
			m.paste(msg)
		}
	case loginMsg:
		m.logins.open = append(m.logins.open, msg.login)
	case loginOverMsg:
		m.closeLogin(msg.login)
	case composer.Submission:
		m.submit(msg)
	case composer.WantFiles:
		m.listFiles()
	case composer.WantSkills:
		m.listSkills()
	case composer.WantSymbols:
		m.listSymbols(relayed.SymbolQuery(msg))
	case planMsg:
		m.planEdited(msg)
	case outsideMsg:
		m.ranOutside(msg)

	case eventsMsg:
		for _, event := range msg.events {
			if msg.link == m.session.link {
				m.event(event)
			}
		}
	case diedMsg:
		m.died(msg)
	case logMsg:
		m.transcript.add(m.view.Note(string(msg)))
	case pastMsg:
		m.showPast(msg)
	case setupMsg:
		m.setUp(msg.err)

	case surfaceMsg:
		msg(m)
	case slashDoneMsg:
		m.slashDone(msg.err)
	default:
		m.compose(msg)
	}
}

func (m *model) do(e effect) { m.effects = append(m.effects, e) }

func (m *model) run(cmd tea.Cmd) {
	if cmd != nil {
		m.do(command(cmd))
	}
}

// lend asks for an effect that takes the terminal.
func (m *model) lend(e effect) {
	m.away = true
	m.do(e)
}

func (m *model) returned() { m.away = false }

func (m *model) busy() bool { return m.turn != nil || m.shell != nil }

// setAlarm asks to be woken when something is next due. While nothing is, nothing ticks.
func (m *model) setAlarm() {
	due := m.guardDue()
	if m.busy() && m.card() == nil && !m.look.plain() {
		due = m.now.Add(m.look.beat())
	}
	m.wakeAt(due)
}

func (m *model) wakeAt(due time.Time) {
	if !due.IsZero() && (m.alarm.IsZero() || due.Before(m.alarm)) {
		m.alarm = due
		m.do(wake(due.Sub(m.now)))
	}
}

func (m *model) end(failure error) {
	m.abandon()
	if s := m.session; s.turns > 0 && failure == nil {
		m.farewell = "To go on later: bulkhead" + string(m.view.Where) + " --resume " + s.info.ID
	}
	m.ended, m.failure = true, failure
	m.do(quit{})
}
