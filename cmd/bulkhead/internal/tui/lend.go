package tui

import (
	"io"
	"os"
	"os/exec"
	"reflect"
	"time"

	tea "charm.land/bubbletea/v2"
)

// isLoan reports whether msg is that of a tea.Exec, whose type Bubble Tea keeps to itself.
// It passes the filter before its command runs, and reaches Update afterwards.
func isLoan(msg tea.Msg) bool { return reflect.TypeOf(msg) == reflect.TypeOf(tea.Exec(nil, nil)()) }

// filter hands the terminal over as the user's shell left it.
func (p *program) filter(_ tea.Model, msg tea.Msg) tea.Msg {
	if isLoan(msg) {
		p.lent.Store(true)
		p.terminal.release()
	}
	return msg
}

// loan is a spell in which something else has the terminal.
type loan struct {
	use     func() tea.Msg
	outcome tea.Msg
}

func (p *program) lend(use func() tea.Msg) tea.Cmd {
	l := &loan{use: use}
	return p.afterReplies(tea.Exec(l, func(err error) tea.Msg {
		if err != nil {
			return endMsg{err}
		}
		return l.outcome
	}))
}

func (l *loan) Run() error {
	l.outcome = l.use()
	return nil
}

func (*loan) SetStdin(io.Reader)  {}
func (*loan) SetStdout(io.Writer) {}
func (*loan) SetStderr(io.Writer) {}

// runSelf runs another of the console's commands, such as login.
func (p *program) runSelf(args []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(p.ctx, self, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.In, p.Out, p.Out
	cmd.Cancel, cmd.WaitDelay = func() error { return hangUp(cmd.Process) }, 2*time.Second
	return cmd.Run()
}
