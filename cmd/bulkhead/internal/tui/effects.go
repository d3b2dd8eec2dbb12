package tui

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
)

// An effect is something that the model wants done. Unlike Bubble Tea's
// commands, effects start in order, which requests to the supervisor rely on.
type effect interface {
	// perform must not block. What does is in the command that it returns.
	perform(*program) tea.Cmd
}

// Update runs the model, performs its effects and paints.
func (p *program) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, last := msg.(uv.PrimaryDeviceAttributesEvent); last {
		p.haveReplies()
	}
	if _, redraw := msg.(redrawMsg); redraw || isLoan(msg) { // a shell changes the mode of a stopped job
		if p.lent.Swap(false) {
			msg = reclaimedMsg{}
		}
		if err := p.terminal.take(); err != nil {
			msg = endMsg{err}
		}
	}
	// The size is read here, since the signal for it comes too late for a frame in between.
	cols, rows := p.terminal.size()
	lines, effects := p.model.step(msg, time.Now(), cols, rows)
	var cmds []tea.Cmd
	for _, e := range effects {
		if cmd := e.perform(p); cmd != nil {
			cmds = append(cmds, p.guarded(cmd))
		}
	}
	if p.terminal.paint(lines, p.model.frame(), cols) != nil {
		return p, tea.Quit // the terminal is gone
	}
	p.model.painted(time.Now())
	return p, tea.Batch(cmds...)
}

func (p *program) guarded(cmd tea.Cmd) tea.Cmd {
	return func() (msg tea.Msg) {
		p.guard(func() { msg = cmd() })
		if batch, ok := msg.(tea.BatchMsg); ok {
			for i, one := range batch {
				batch[i] = p.guarded(one)
			}
		}
		return msg
	}
}

type (
	// connect replaces the supervisor.
	connect struct {
		link  int
		flags api.Flags
	}
	send api.Request
	// command is one of the composer's.
	command tea.Cmd
	// reply wakes a slash command that waits for the model.
	reply func()
	// readAhead begins to read a session while the supervisor checks it.
	readAhead struct {
		which api.Open
		flags api.Flags
	}
	// loadPast reads the end of a session.
	loadPast struct {
		link    int
		session string
	}
	wake       time.Duration
	runSlash   string
	stopSlash  struct{}
	runSetup   struct{}
	runUnboxed struct{ command, dir string }
	// runConsole runs `bulkhead ARGS`.
	runConsole struct {
		args []string
		done chan<- error
	}
	// control is a sequence that draws nothing.
	control     string
	clearScreen struct{}
	suspend     struct{}
	quit        struct{}
)

func (e connect) perform(p *program) tea.Cmd   { p.connect(e.link, e.flags); return nil }
func (e send) perform(p *program) tea.Cmd      { p.link.requests <- api.Request(e); return nil }
func (e command) perform(*program) tea.Cmd     { return tea.Cmd(e) }
func (e reply) perform(*program) tea.Cmd       { e(); return nil }
func (e control) perform(p *program) tea.Cmd   { p.terminal.control(string(e)); return nil }
func (clearScreen) perform(p *program) tea.Cmd { p.terminal.clear(); return nil }
func (quit) perform(p *program) tea.Cmd        { return p.afterReplies(tea.Quit) }

func (e wake) perform(*program) tea.Cmd {
	return tea.Tick(time.Duration(e), func(time.Time) tea.Msg { return wakeMsg{} })
}

func (e readAhead) perform(p *program) tea.Cmd {
	ahead := make(chan history.Reading, 1)
	p.ahead = ahead
	p.spawn(func() { ahead <- history.Ahead(history.Wanted(e.which, e.flags)) })
	return nil
}

func (e loadPast) perform(p *program) tea.Cmd {
	ahead := p.ahead
	p.ahead = nil
	return func() tea.Msg {
		var reading history.Reading
		if ahead != nil {
			reading = <-ahead
		}
		past, err := reading.Tail(e.session, pastTurns)
		return pastMsg{e.link, past, err}
	}
}

func (e runSlash) perform(p *program) tea.Cmd {
	ctx := p.commands
	return func() tea.Msg { return slashDoneMsg{slash.Run(ctx, surface{p}, string(e))} }
}

func (stopSlash) perform(p *program) tea.Cmd {
	p.stopCommand()
	p.commands, p.stopCommand = context.WithCancel(p.ctx)
	return nil
}

func (runSetup) perform(p *program) tea.Cmd {
	return p.lend(func() tea.Msg {
		ctx, stop := signal.NotifyContext(p.ctx, os.Interrupt)
		defer stop()
		return setupMsg{p.Setup(ctx)}
	})
}

func (e runUnboxed) perform(p *program) tea.Cmd {
	return p.lend(func() tea.Msg {
		var output tail
		cmd, err := e.prepare(p)
		if err != nil {
			return outsideMsg{command: e.command, err: err}
		}
		status, err := runOutside(cmd, p.In, p.Out, &output)
		if output.midLine() {
			_, _ = p.Out.WriteString("\n") // the next frame finds a terminal that is gone
		}
		return outsideMsg{e.command, output.String(), status, err}
	})
}

func (e runUnboxed) prepare(p *program) (*exec.Cmd, error) {
	if p.Flags.Remote != "" {
		return p.Outside(p.ctx, e.command)
	}
	cmd := shellCommand(p.ctx, e.command)
	cmd.Dir = e.dir
	return cmd, nil
}

func (e runConsole) perform(p *program) tea.Cmd {
	return p.lend(func() tea.Msg {
		e.done <- p.runSelf(e.args)
		return returnedMsg{}
	})
}

func (suspend) perform(p *program) tea.Cmd {
	return p.lend(func() tea.Msg {
		stopJob()
		return returnedMsg{}
	})
}
