package cli

import (
	"context"
	"os"
	"os/exec"

	"bulkhead/airgap"
	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
)

// logins is the way by which ssh's questions reach the user. It is zero for a local workspace.
type logins struct {
	// env is for the supervisor, which passes it on to ssh.
	env []string
	// questions is nil if the user's own program answers them.
	questions <-chan *askpass.Question
	watch     *remote.Watch
	stop      func()
}

func (l *logins) close() {
	if l.stop != nil {
		l.stop()
	}
}

// takeLogins prepares for ssh's questions.
func (c *console) takeLogins(hasTerminal bool) error {
	if c.flags.Remote == "" {
		return nil
	}
	if askpass.UsersOwn(os.Getenv, hasTerminal) {
		c.logins.env = []string{askpass.Force}
		return nil
	}
	state, _ := desktop.StateDir() // another place may do
	server, err := askpass.Listen(state)
	if err == nil {
		c.logins = logins{env: server.Env(), questions: server.Questions(), stop: server.Close}
	}
	return err
}

// watchRemote is takeLogins for a command that prints lines. Like ssh, it asks on the terminal even if all streams are redirected.
func (c *console) watchRemote() error {
	if c.flags.Remote == "" || c.logins.watch != nil {
		return nil
	}
	terminal, _ := tty.Open() // without one, a question fails the login
	if err := c.takeLogins(terminal != nil); err != nil {
		return err
	}
	c.logins.watch = remote.NewWatch(context.Background(), c.flags.target.Host, terminal, c.logins.questions, c.style)
	return nil
}

// style is that of standard error.
func (c *console) style() show.Style {
	style := tty.Style(c.stderr)
	style.Where = show.WhereOf(c.flags.Flags)
	return style
}

// ownSSH is what the console's own ssh needs: the file that the supervisor's reads, and an environment with no key.
func (c *console) ownSSH() (config string, environ []string, _ error) {
	settings, err := keys.LoadSettings(c.flags.Flags)
	if err != nil {
		return "", nil, err
	}
	return settings.Text("ssh_config"), settings.WithoutKeys(os.Environ()), nil
}

// outside prepares the user's own command on the remote host.
func (c *console) outside(ctx context.Context, command string) (*exec.Cmd, error) {
	config, environ, err := c.ownSSH()
	if err != nil {
		return nil, err
	}
	return airgap.Outside(ctx, c.flags.target, config, environ, command, true)
}

func (c *console) cleanRemote(typed string) error {
	host, err := airgap.ParseHost(typed)
	if target, notTarget := airgap.ParseTarget(typed); err != nil && notTarget == nil {
		return usageError("--clean takes a host with no folder", "It removes what Bulkhead keeps there for every workspace: bulkhead airgap --clean "+target.Host)
	} else if err != nil {
		return usageError(err.Error())
	} else if err := policyInForce().PermitsRemote(typed + ":/"); err != nil {
		return usageError(err.Error())
	}
	config, environ, err := c.ownSSH()
	if err != nil {
		return err
	}
	removed, err := airgap.Clean(c.interruptible(), host, config, environ)
	var text string
	for _, what := range removed {
		text += "Removed from " + show.Line(host+": "+what) + "\n"
	}
	if err == nil && text == "" {
		text = "Bulkhead keeps nothing on " + show.Line(host) + ".\n"
	}
	if failed := c.print(text, nil); err == nil {
		err = failed
	}
	return err
}
