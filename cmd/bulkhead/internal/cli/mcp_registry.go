package cli

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/hub"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
)

func (c *console) mcpSearchCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find servers by name in the MCP registry, or your mirror of it",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			h, ctx, err := c.openHub(false)
			if err != nil {
				return err
			}
			found, more, err := h.SearchServers(ctx, strings.TrimSpace(args[0]))
			if more {
				defer c.warn("there are more; give more of the name")
			}
			switch {
			case err != nil:
				return err
			case asJSON:
				return c.print(show.JSON(found, "  "))
			case len(found) == 0:
				return c.say("No server fits.", nil)
			}
			rows := [][]string{{"NAME", "VERSION", "OFFERED AS", "DESCRIPTION"}}
			for _, s := range found {
				if s.Deprecated {
					s.Description = "(deprecated) " + s.Description
				}
				rows = append(rows, []string{s.Name, s.Version, strings.Join(s.Kinds, ", "), show.Clip(show.Line(s.Description), 100)})
			}
			return c.print(table(rows)+"Add one with `bulkhead mcp install NAME`.\n", nil)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}

func (c *console) mcpInstallCommand() *cobra.Command {
	var order hub.Order
	var values []string
	var yes, replace bool
	cmd := &cobra.Command{
		Use:   "install SERVER[@VERSION]",
		Short: "Add a server from the MCP registry",
		Long: "Add a server that `bulkhead mcp search` has found. An npm package is downloaded in a sandbox, with no install script run,\n" +
			"and pinned. You see what the server would get, and are asked. It has no network and none of your files unless a flag gives them.",
		Example: "  bulkhead mcp install com.example/forge --host api.example.com\n  bulkhead mcp install com.example/docs@1.2.0 --set folder=/srv/docs --read /srv/docs",
		Args:    takes(1, 1),

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	finish := addGrantFlags(cmd, &order.Granted, &replace)
	cmd.Flags().StringVar(&order.Name, "name", "", "its `NAME` in your settings (default: the end of the registry's)")
	cmd.Flags().StringArrayVar(&values, "set", nil, "give one of its inputs a value, as `NAME=VALUE` (repeatable)")
	cmd.Flags().StringVar(&order.Integrity, "integrity", "", "refuse unless its npm archive has this `HASH`")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "add it without asking")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		order.Set, err = pairs(values, "=", "--set takes NAME=VALUE")
		if err = cmp.Or(err, finish()); err != nil {
			return err
		}
		order.Server, order.Version, _ = strings.Cut(strings.TrimSpace(args[0]), "@")
		order.Name, order.Granted = cmp.Or(order.Name, config.ExtensionName(path.Base(order.Server))), c.anchored(order.Granted, ".")
		return c.installServer(order, yes, replace)
	}
	return cmd
}

func (c *console) installServer(order hub.Order, yes, replace bool) error {
	own, err := servers.List(api.Flags{}, api.ProjectSettings{}, nil)
	if err != nil {
		return err
	} else if order.Name != config.ExtensionName(order.Name) {
		return usageError(fmt.Sprintf("%.80q cannot be a server's name", order.Name), "Try "+config.ExtensionName(order.Name)+".")
	} else if _, absent := servers.Find(own, order.Name); absent == nil && !replace {
		return usageError("you already have a server named "+order.Name, "Choose another with --name, or add --replace.")
	}
	h, ctx, err := c.openHub(yes)
	if err != nil {
		return err
	}
	proposal, err := h.Propose(ctx, order)
	if err != nil {
		return fmt.Errorf("cannot add %s: %w", order.Server, err)
	}
	defer proposal.Close()
	checked, table, err := config.ServerTable(order.Name, proposal.Settings)
	if err != nil {
		return fmt.Errorf("cannot add %s: %w", order.Server, err)
	} else if why := policyInForce().Bars(checked); why != "" {
		return usageError(why)
	}
	card := tty.Style(c.stdout).Extension(order.Name, "", append(proposal.About, servers.Grant(checked)...))
	if err = h.Agree(ctx, card, "Add it to your settings, for every workspace?"); err == nil {
		err = proposal.Accept(ctx, func() error { return saveServer(servers.MCP(), order.Name, table, replace) })
	}
	return c.say("Added "+order.Name+". Try it with `bulkhead mcp test "+order.Name+"`.", err)
}
