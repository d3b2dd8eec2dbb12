// Package cli is the command line: it parses flags, starts the supervisor and
// hands over to a surface. The supervisor checks every setting again.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/config/managed"
	"bulkhead/workers/sdk/wire"
)

// console is one invocation.
type console struct {
	stdin, stdout, stderr *os.File
	flags                 flags
	envFile               envFile
	// terminal is nil unless questions can be asked.
	terminal *tty.Terminal
	// occupied holds the lock on the workspace's project.
	occupied *os.File
	logins   logins
	sweeper  *sweeper
	// status is the exit status of a command that reported its own outcome.
	status int
}

// Main runs one command line and returns the exit status.
func Main(args []string, stdin, stdout, stderr *os.File) int {
	// A write to a closed pipe then fails, and no longer kills before cleaning up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	c := &console{stdin: stdin, stdout: stdout, stderr: stderr, sweeper: new(sweeper)}
	defer c.logins.close()
	defer c.awaitSweep()
	root := c.rootCommand()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return c.status
	}
	status := headless.ExitStatus(err)
	if c.flags.output != headless.Text {
		return headless.Fail(err, c.runOptions())
	}
	if status != headless.ExitInterrupted && status != headless.ExitClosedPipe {
		fmt.Fprint(stderr, c.style().Error(err.Error()))
	}
	return status
}

// Commands is the tree of every system's commands, for the manual to read. It is not for running.
func Commands() *cobra.Command {
	c := new(console)
	root := c.rootCommand()
	if runtime.GOOS != "windows" {
		root.AddCommand(c.sandboxCommand())
	}
	return root
}

func (c *console) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bulkhead [PROMPT]",
		Short: "A coding agent whose model and tools run in sandboxes",
		Long: "Bulkhead is a coding agent whose model and tools run in sandboxes, with the keys kept outside.\n" +
			"With no command it opens the terminal interface, and goes on with the folder's session of the last seven days.\n" +
			"With piped input or output, or with --output, it acts like `bulkhead run`.",
		Example: "  bulkhead\n  bulkhead demo\n  bulkhead \"why does the parser test fail?\"\n  bulkhead run --profile write \"fix it\" --continue",
		Version: wire.Build(),
		Args:    notMistyped,
		RunE:    c.converse,

		PersistentPreRunE: c.flags.check,
		ValidArgsFunction: cobra.NoFileCompletions,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetFlagErrorFunc(flagError)
	c.flags.addSettings(root)
	c.flags.addRun(root)
	c.flags.addLook(root)
	root.AddCommand(c.runCommand(), c.execCommand(), c.undoCommand(), c.demoCommand(), c.doctorCommand(), c.trustCommand(),
		c.airgapCommand(), c.configCommand(),
		group("policy", "Show what tools may do", c.explainCommand(), c.policyCheckCommand()),
		c.auditCommand())
	c.addKeyCommands(root)
	root.AddCommand(c.mcpCommand())
	root.AddCommand(c.acpCommand(), c.serveCommand(), c.tokenCommand())
	root.AddCommand(c.evalCommand(), c.imageCommand())
	root.AddCommand(c.sessionsCommand(), c.projectsCommand(), c.indexCommand())
	root.AddCommand(c.cronCommand(), c.chatCommand())
	c.addCleanup(root)
	if runtime.GOOS == "windows" {
		root.AddCommand(c.sandboxCommand())
	}
	root.AddCommand(c.skillCommand(), c.pluginCommand())
	root.InitDefaultCompletionCmd("completion")
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			needSubcommand(command)
		}
	}
	return root
}

// connect starts the supervisor.
func (c *console) connect(role api.Role) (*client.Client, error) {
	c.occupy()
	if err := c.watchRemote(); err != nil {
		return nil, err
	}
	return c.startSupervisor(role, c.flags.Flags, c.stderr, c.warn)
}

// startSupervisor gives unheard the warnings that come while it closes.
func (c *console) startSupervisor(role api.Role, flags api.Flags, stderr *os.File, unheard func(string)) (*client.Client, error) {
	env, err := c.supervisorEnv()
	if err != nil {
		return nil, err
	}
	outdated := managed.Watch() // before the supervisor reads it
	supervisor, err := client.Start(api.Hello{Build: wire.Build(), Role: role, Flags: flags, Debug: c.flags.debug}, stderr, append(env, c.logins.env...)...)
	if err == nil {
		supervisor.Unheard, supervisor.Opened, supervisor.Outdated = unheard, c.retain, outdated
	}
	return supervisor, err
}

// openTerminal prepares for questions, if a person seems to be there.
func (c *console) openTerminal() {
	if tty.Is(c.stdin) || tty.Is(c.stderr) {
		c.terminal, _ = tty.Open() // without a controlling terminal nobody can answer
	}
}

// interruptible returns a context that a first SIGINT, SIGTERM or SIGHUP ends.
// A second ends the program at once; the supervisor cleans up when its input closes.
func (c *console) interruptible() context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	terminal, logins := c.terminal, c.logins
	go func() {
		if <-signals == os.Interrupt && terminal != nil && logins.watch != nil {
			cancel(remote.ErrCtrlC)
		}
		cancel(nil)
		<-signals
		if terminal != nil {
			terminal.Release()
		}
		logins.close()
		os.Exit(headless.ExitInterrupted)
	}()
	return ctx
}

// request sends one request and returns its answer.
func (c *console) request(ctx context.Context, client *client.Client, request api.Request, answer api.EventType) (api.Event, error) {
	client.Send(request)
	watch, screen := c.logins.watch, &remote.Stderr{File: c.stderr, Redraw: tty.Redraws(c.stderr) && !c.flags.debug}
	defer screen.Lines("")
	for {
		select {
		case act := <-watch.Due():
			act(screen)
		case <-ctx.Done():
			return api.Event{}, ctx.Err()
		case event, ok := <-client.Events():
			switch {
			case !ok:
				return event, errors.Join(client.Err(), errors.New("Try again with --debug."))
			case event.Error != nil:
				return event, watch.Explain(event.Error)
			case event.Remote != nil:
				watch.Hear(*event.Remote, screen)
			case event.Type == api.EventWarning:
				screen.Lines(c.style().Warning(event.Text))
			case event.Type == answer:
				return event, nil
			}
		}
	}
}

// requestOnce is request with a supervisor of its own.
func (c *console) requestOnce(request api.Request, answer api.EventType) (api.Event, error) {
	client, err := c.connect(api.Owner)
	if err != nil {
		return api.Event{}, err
	}
	defer client.Close()
	return c.request(c.interruptible(), client, request, answer)
}

func (c *console) warn(message string) { fmt.Fprint(c.stderr, c.style().Warning(message)) }

// print writes to standard output, unless making text failed with err.
func (c *console) print(text string, err error) error {
	if err == nil {
		_, err = c.stdout.WriteString(text)
	}
	return err
}

// usageError is a fault in the command line: what is wrong, and then hints.
func usageError(lines ...string) error {
	return &api.Error{Message: strings.Join(lines, "\n"), Usage: true}
}

func (c *console) say(line string, err error) error { return c.print(show.Line(line)+"\n", err) }
