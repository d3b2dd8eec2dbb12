package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
)

func (c *console) pluginCommand() *cobra.Command {
	k := servers.Plugins()
	trust := c.mcpTrustCommand(k)
	trust.Long = "A plugin whose program or tools are no longer what they first were is not used.\n" +
		"This shows the program's new hash and asks, and then does the same for its tools."
	return group("plugin", "Add, test and trust plugins", c.pluginAddCommand(), c.mcpRemoveCommand(k), c.mcpListCommand(k), c.mcpTestCommand(k), trust)
}

func (c *console) pluginAddCommand() *cobra.Command {
	var s extension.Settings
	var replace bool
	cmd := &cobra.Command{
		Use:   "add NAME PROGRAM [-- ARGUMENT...]",
		Short: "Add a plugin to your settings, pin its program, and show what it gets",
		Long: "Add a plugin to your settings, pin its program, and show what it gets. It runs in a sandbox of its own,\n" +
			"with none of your files, hosts or variables but those named here. '${workspace}' stands for each session's workspace.",
		Example: "  bulkhead plugin add words ~/bin/wordcount --read '${workspace}' --effects read",
		Args:    takes(2, 1001),
	}
	finish := addGrantFlags(cmd, &s, &replace)
	cmd.Flags().StringVar(&s.SHA256, "sha256", "", "the `HASH` that its maker gives, or that it has on a remote host (default: the file's own)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := finish(); err != nil {
			return err
		}
		s.Command = args[1:]
		s = c.anchored(s, ".")
		switch sum, err := c.programHash(s); {
		case err != nil && s.SHA256 == "":
			return usageError("cannot pin "+args[1]+": "+err.Error(), "For a program that is not on this machine, give --sha256.")
		case s.SHA256 == "":
			s.SHA256 = sum
		case err == nil && !strings.EqualFold(strings.TrimSpace(s.SHA256), sum):
			return fmt.Errorf("%s has the SHA-256 %s, and not the one that you gave", args[1], sum)
		}
		return c.addServer(servers.Plugins(), args[0], s, replace)
	}
	return cmd
}

// programHash only proposes a pin. The plugin's worker checks the bytes that it runs.
func (c *console) programHash(s extension.Settings) (_ string, err error) {
	if c.flags.Remote != "" && !(config.Extension{Settings: s}).StaysHere() {
		return "", fmt.Errorf("it runs on %s", c.flags.Remote)
	}
	path := desktop.Expand(strings.Replace(s.Command[0], extension.WorkspaceWord, ".", 1))
	if !strings.ContainsAny(path, `/\`) {
		if path, err = exec.LookPath(path); err != nil {
			return "", err
		}
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(c.flags.Workspace, path)
	}
	content, err := plain.ReadFile(path, extension.MaxProgram)
	return fmt.Sprintf("%x", sha256.Sum256(content)), err
}

// acceptProgram pins a plugin's program again if it has changed, and the user agrees. It reports whether it did.
func (c *console) acceptProgram(ctx context.Context, s servers.Server, yes bool) (bool, error) {
	sum, err := c.programHash(s.Settings)
	if s.SHA256 == "" || err != nil || sum == s.SHA256 {
		return false, nil //nolint:nilerr // starting it says what is wrong
	} else if s.From != config.FromUser {
		return false, fmt.Errorf("the program of %s now has the SHA-256 %s\nIf that is right, put it in %s, and run `bulkhead trust`.", s.Name, sum, s.Origin)
	}
	rows := slices.Insert(servers.Grant(s.Extension), 2, [2]string{"is now", sum})
	if err := c.agree(ctx, tty.Style(c.stdout).Extension(s.Name, "its program has changed", rows), "Pin the new program?", yes); err != nil {
		return false, err
	}
	s.SHA256 = sum
	_, table, err := config.PluginTable(s.Name, s.Settings)
	if err == nil {
		err = saveServer(s.Kind(), s.Name, table, true)
	}
	return true, c.print("Pinned the new program.\n", err)
}
