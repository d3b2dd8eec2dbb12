package cli

import (
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/airgap"
)

// addRemote adds the flags that put the workspace on another host.
func (f *flags) addRemote(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVar(&f.Remote, "remote", "", "run the tools over ssh, with `HOST:DIR` as the workspace")
	set.StringVar(&f.SSHConfig, "ssh-config", "", "with a remote: the `FILE` that ssh reads in place of ~/.ssh/config")
	set.Func("remote-grace", "with a remote: keep its sandboxes for `DURATION` while the link is down (default 10m)", func(value string) error {
		grace, err := time.ParseDuration(value)
		if err != nil || grace <= 0 || grace.Seconds() > math.MaxInt32 {
			return errors.New("use a duration above zero, such as 90s, 10m or 2h")
		}
		f.RemoteGraceSeconds = new(int(math.Ceil(grace.Seconds())))
		return nil
	})
	set.StringArrayVar(&f.AllowFromRemote, "allow-from-remote", nil, "with a remote: let tools connect to `HOST[:PORT]` from its side (repeatable)")
	register(root, map[string]cobra.CompletionFunc{"remote": oneOf(), "remote-grace": oneOf(), "allow-from-remote": oneOf()})
}

// checkRemote gives the remote its one spelling, and refuses the flags that do not go with it, or without it.
func (f *flags) checkRemote(cmd *cobra.Command, args []string) error {
	name := strings.TrimPrefix(cmd.CommandPath(), cmd.Root().Name()+" ")
	switch {
	case name == "airgap" && (f.Remote != "" || f.Workspace != ""):
		return usageError("`bulkhead airgap` takes its workspace as an argument", "Leave out --remote and --workspace.")
	case name == "airgap" && f.clean:
		return nil
	case name == "airgap":
		f.Remote = args[0]
	case f.Remote == "":
		for _, flag := range []string{"ssh-config", "remote-grace", "allow-from-remote"} {
			if cmd.Flags().Changed(flag) {
				return usageError("--"+flag+" needs a remote", "Add --remote HOST:DIR, or leave it out.")
			}
		}
		return nil
	case f.Workspace != "":
		return usageError("--remote and --workspace each choose the workspace", "Give only one of them. The folder on the host is the DIR of HOST:DIR.")
	case name == "projects pull":
		return usageError("`bulkhead projects pull` clones only to this machine", "Use `bulkhead exec --remote HOST:DIR --allow-host FORGE -- git clone URL`.")
	case slices.Contains([]string{"demo", "setup", "login", "logout", "config set", "config unset"}, name), cmd.Flags().Changed("cleanup-storage"):
		return usageError("this command works only on this machine", "Leave out --remote.")
	}
	target, err := airgap.ParseTarget(f.Remote)
	if err != nil {
		return usageError(err.Error())
	}
	f.target, f.Remote = target, target.String()
	return nil
}

func (c *console) airgapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "airgap HOST:DIR [PROMPT]",
		Short: "Work on another host over ssh, with the keys staying here",
		Long: "Open the terminal interface here, with every tool in a sandbox on HOST and DIR as the workspace.\n" +
			"The host needs no internet and nothing installed. Keys stay on this machine, whose rules say what tools may reach.\n" +
			"--remote HOST:DIR does the same for run, exec, undo and doctor.\n" +
			"Before --clean, leave any Bulkhead that is open on HOST: it would log in again and put its files back.",
		Example: "  bulkhead airgap me@build:/srv/app\n  bulkhead airgap build:app --allow-host @packages \"make the tests pass\"\n  bulkhead airgap --clean me@build",
		Args:    takes(1, math.MaxInt),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case !c.flags.clean:
				return c.converse(cmd, args[1:])
			case len(args) > 1:
				return usageError("--clean takes one host, and no prompt")
			}
			return c.cleanRemote(args[0])
		},

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&c.flags.clean, "clean", false, "end Bulkhead's sessions on HOST, and remove all that it keeps there, checkpoints included")
	c.flags.addRun(cmd)
	c.flags.addLook(cmd)
	return cmd
}
