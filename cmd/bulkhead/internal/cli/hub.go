package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/hub"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/workers/config"
)

// openHub reads the user's settings. With yes, nothing is asked.
func (c *console) openHub(yes bool) (*hub.Hub, context.Context, error) {
	if c.flags.Remote != "" {
		return nil, nil, errHubIsLocal()
	}
	own, err := userfile.Read(c.flags.Flags)
	if err != nil {
		return nil, nil, usageError(err.Error())
	}
	c.openTerminal()
	layers := own.Stack()
	return &hub.Hub{
		Flags: c.flags.Flags, Debug: c.flags.debug, Stderr: c.stderr, Style: tty.Style(c.stderr), CardStyle: tty.Style(c.stdout),
		Catalogue: config.Text(layers, "skill_catalogue"), Registry: config.Text(layers, "mcp_registry"),
		Agree: func(ctx context.Context, card, question string) error {
			return c.agree(ctx, card, show.Line(question), yes)
		},
	}, c.interruptible(), nil
}

func errHubIsLocal() error {
	return usageError("this command works on this machine, and not with --remote", "Install here, and copy the result to the host.")
}

// addScope adds --scope, and returns what gives the shelves that it names: both, if it is left out.
func (c *console) addScope(cmd *cobra.Command, usual string) func() ([]hub.Shelf, error) {
	scope := cmd.Flags().String("scope", usual, "whose skills: `user|project`")
	_ = cmd.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions([]string{"user", "project"}, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
	return func() ([]hub.Shelf, error) {
		home, project := hub.Shelf{Top: realPath(userfile.Home())}, hub.Shelf{Top: realPath(cmp.Or(c.flags.Workspace, ".")), Project: true}
		shelves, known := map[string][]hub.Shelf{"user": {home}, "project": {project}, "": {home, project}}[strings.ToLower(*scope)]
		switch {
		case c.flags.Remote != "":
			return nil, errHubIsLocal()
		case !known:
			return nil, usageError("--scope is user or project")
		case userfile.Home() == "" || home.Top == "" || project.Top == "":
			return nil, usageError("cannot find your home folder, or the workspace")
		case home.Top == project.Top:
			return []hub.Shelf{home}, nil
		}
		return shelves, nil
	}
}
