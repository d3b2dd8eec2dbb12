// Package tui is the terminal interface. One model takes messages and asks for
// effects, and does no I/O itself; program performs them and paints. It trusts
// the supervisor's events but not the text in them, and trusts keys but not pastes.
package tui

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
)

// Options is what the command line decides.
type Options struct {
	// In and Out are the terminal.
	In, Out *os.File
	Version string
	Flags   api.Flags
	Open    api.Open
	// Prompt, if any, goes to the model as it is: it is never a command.
	Prompt string
	// Goal, if any, becomes the standing goal, and is the prompt if there is no other.
	Goal string
	// ModeGiven says that a flag or a setting names the mode, which the side model must then leave alone.
	ModeGiven bool
	Look      Look

	// Connect starts a supervisor.
	Connect func(flags api.Flags, stderr *os.File) (Supervisor, error)
	// NeedsSetup reports whether Setup could mend a failure to open a session.
	NeedsSetup func(error) bool
	Setup      func(context.Context) error
	SaveTheme  func(name string) error

	// Logins delivers ssh's questions, and StopLogins cancels them for good.
	Logins     <-chan *askpass.Question
	StopLogins func()
	// NoOutside says why no command may run outside the sandbox, if none may just now.
	NoOutside func() error
	// Outside prepares a command on the workspace's host, if that is another machine.
	Outside func(ctx context.Context, command string) (*exec.Cmd, error)
}

// Signal is the error of an interface that a signal ended.
type Signal struct{ syscall.Signal }

func (s Signal) Error() string { return s.String() }

// replyPatience is how long a terminal gets to answer a query. An answer that nobody reads lands in the user's shell.
const replyPatience = 400 * time.Millisecond

// program runs the model under Bubble Tea.
type program struct {
	Options
	ctx      context.Context
	tea      *tea.Program
	model    *model
	terminal *terminal
	link     *link
	// ahead gives what has been read of the session that is being resumed, if one is.
	ahead <-chan history.Reading
	// lent is set while something else has the terminal.
	lent atomic.Bool
	// replied ends when no answer to a query is expected any more.
	replied     context.Context
	haveReplies func()
	// stopCommand ends the slash commands that are running.
	commands    context.Context
	stopCommand context.CancelFunc
}

// Run returns when the user leaves. However it ends, the terminal is as it was and no supervisor is left.
func Run(o Options) error {
	m, err := newModel(o)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	p := &program{Options: o, ctx: ctx, model: m, terminal: &terminal{in: o.In, out: o.Out, dumb: o.Look.Dumb, painter: &screen{}}}
	if o.Look.plain() {
		p.terminal.painter = &teletype{}
	}
	p.commands, p.stopCommand = context.WithCancel(ctx)
	p.replied, p.haveReplies = context.WithTimeout(ctx, replyPatience)
	defer p.haveReplies()
	// Bubble Tea's own renderer and its ticker have nothing to do.
	p.tea = tea.NewProgram(p, tea.WithContext(ctx), tea.WithInput(o.In), tea.WithOutput(o.Out), tea.WithoutRenderer(), tea.WithFPS(1),
		tea.WithFilter(p.filter), tea.WithColorProfile(colorprofile.ANSI), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	defer p.watchSignals(cancel)()
	if err := p.terminal.take(); err != nil {
		return err
	}
	defer p.terminal.release() // in a panic too
	p.spawn(func() { p.forwardLogins(ctx) })
	_, err = p.tea.Run()
	p.stopLogins()
	cause := context.Cause(ctx)
	p.terminal.release()
	if m.farewell != "" {
		_, _ = o.Out.WriteString("\n" + show.Line(m.farewell) + "\n") // the terminal may have gone
	}
	p.link.close()
	if cause != nil {
		return cause
	}
	return errors.Join(m.failure, err)
}

// watchSignals has a first fatal signal end the interface, and a second the process.
func (p *program) watchSignals(end context.CancelCauseFunc) (stop func()) {
	fatal, redraw, stopped := make(chan os.Signal, 2), make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(fatal, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	for _, sig := range redrawSignals() {
		signal.Notify(redraw, sig)
	}
	p.spawn(func() {
		for {
			select {
			case <-stopped:
				return
			case <-redraw:
				go p.tea.Send(redrawMsg{})
			case got := <-fatal:
				sig, _ := got.(syscall.Signal)
				if p.lent.Load() && (sig == syscall.SIGINT || sig == syscall.SIGQUIT) {
					continue // the key was meant for what has the terminal
				}
				if p.ctx.Err() != nil {
					p.terminal.release()
					p.stopLogins()
					os.Exit(128 + int(sig))
				}
				end(Signal{sig})
			}
		}
	})
	return sync.OnceFunc(func() { signal.Stop(fatal); signal.Stop(redraw); close(stopped) })
}

// spawn runs work on a goroutine that cannot panic without putting the terminal back.
func (p *program) spawn(work func()) { go p.guard(work) }

func (p *program) guard(work func()) {
	returned := false
	defer func() {
		if !returned {
			p.terminal.release()
		}
	}()
	work()
	returned = true
}

// redrawMsg says that the terminal's size or mode may have changed.
type redrawMsg struct{}

// Init paints the first frame, and only then starts the supervisor and asks about the background.
func (p *program) Init() tea.Cmd {
	p.Update(redrawMsg{})
	_, cmd := p.Update(startMsg{})
	if p.Look.plain() || p.Look.NoColor {
		p.haveReplies()
	} else { // every terminal answers the second, and in order
		p.terminal.control(ansi.RequestBackgroundColor + ansi.RequestPrimaryDeviceAttributes)
	}
	return cmd
}

// View is empty, since Update paints.
func (*program) View() tea.View { return tea.View{} }

// afterReplies holds back a command that gives up the terminal.
func (p *program) afterReplies(cmd tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		<-p.replied.Done()
		return cmd()
	}
}
