package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/hub"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/catalog/extension"
)

func (c *console) mcpCommand() *cobra.Command {
	k := servers.MCP()
	return group("mcp", "Add, test and trust MCP servers, or be one",
		c.mcpAddCommand(), c.mcpImportCommand(), c.mcpRemoveCommand(k), c.mcpListCommand(k), c.mcpTestCommand(k), c.mcpTrustCommand(k),
		c.mcpLoginCommand(), c.mcpLogoutCommand(), c.mcpSearchCommand(), c.mcpInstallCommand(), c.mcpServeCommand())
}

func completeServers(k servers.Kind) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		all, _ := servers.All(api.Flags{}, api.ProjectSettings{}, nil) // with faulty settings there are none
		for _, s := range k.Of(all) {
			names = append(names, s.Name)
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// withServers starts a supervisor that has no session. Where no workspace could be, it has an empty one.
func (c *console) withServers(k servers.Kind, use func(context.Context, *client.Client, []servers.Server) error) error {
	if c.tooWide() {
		var err error
		if c.flags.Workspace, err = emptyFolder(); err != nil {
			return err
		}
	}
	supervisor, err := c.connect(api.Owner)
	if err != nil {
		return err
	}
	defer supervisor.Close()
	ctx := c.interruptible()
	all, err := c.servers(ctx, supervisor)
	if err != nil {
		return err
	}
	return use(ctx, supervisor, k.Of(all))
}

func (c *console) servers(ctx context.Context, supervisor *client.Client) ([]servers.Server, error) {
	event, err := c.request(ctx, supervisor, api.Request{Trust: new("")}, api.EventProject)
	if err != nil {
		return nil, err
	}
	pins, err := askStore[map[string]string](ctx, c, supervisor, servers.ServicePins, struct{}{})
	if err != nil {
		return nil, err
	}
	return servers.All(c.flags.Flags, *event.Project, pins)
}

func (c *console) mcpListCommand(k servers.Kind) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Show each " + k.Short + " and its grant, without starting it",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return c.withServers(k, func(_ context.Context, _ *client.Client, all []servers.Server) error {
				reports, parts := []servers.Report{}, []string{}
				for _, s := range all {
					reports = append(reports, s.Report())
					parts = append(parts, tty.Style(c.stdout).Extension(s.Name, s.State(), append(servers.Grant(s.Extension), [2]string{"set in", s.Origin})))
				}
				if asJSON {
					return c.print(show.JSON(reports, "  "))
				} else if len(all) == 0 {
					parts = append(parts, "There are no "+k.Noun+"s. Add one with `bulkhead "+k.Command+" add`.\n")
				}
				if mention := servers.Mention(c.flags.Flags); mention != "" && k == servers.MCP() {
					parts = append(parts, mention+"\n")
				}
				return c.print(strings.Join(parts, "\n"), nil)
			})
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON array")
	return cmd
}

// startServer leaves an offer waiting only if the server makes it now.
func (c *console) startServer(ctx context.Context, supervisor *client.Client, s servers.Server) (extension.Answer, error) {
	if s.Idle() != "" {
		return extension.Answer{}, fmt.Errorf("%s is not started: %s", s.Name, s.Idle())
	} else if err := errors.Join(s.Pin.Dismiss(), hub.Verify(s.Name, s.Command)); err != nil {
		return extension.Answer{}, err
	}
	answer, err := askStore[extension.Answer](ctx, c, supervisor, s.Worker, extension.Ask{})
	if err != nil && !strings.HasPrefix(err.Error(), "the MCP server ") {
		err = fmt.Errorf("%s: %w", s.Name, err)
	}
	return answer, err
}

func (c *console) mcpTestCommand(k servers.Kind) *cobra.Command {
	return &cobra.Command{
		Use:   "test [NAME...]",
		Short: "Start " + k.Short + "s in their sandboxes, and list what they offer",
		Long:  "Start " + k.Short + "s in their sandboxes, and list what they offer. With no name, all that are in use. Exits 1 if any fails.",
		RunE: func(_ *cobra.Command, names []string) error {
			return c.withServers(k, func(ctx context.Context, supervisor *client.Client, all []servers.Server) error {
				var chosen []servers.Server
				for _, name := range names {
					s, err := k.Find(all, name)
					if chosen = append(chosen, s); err != nil {
						return err
					}
				}
				if len(names) == 0 {
					chosen = slices.DeleteFunc(all, func(s servers.Server) bool { return s.Idle() != "" })
				}
				if len(chosen) == 0 {
					return c.print("No "+k.Noun+" is in use.\n", nil)
				}
				for _, s := range chosen {
					if answer, err := c.startServer(ctx, supervisor, s); ctx.Err() != nil {
						return ctx.Err()
					} else if err != nil {
						c.status = headless.ExitFailed
						fmt.Fprint(c.stderr, c.style().Error(err.Error()))
					} else if err := c.showOffer(s, answer); err != nil {
						return err
					}
				}
				return nil
			})
		},
		ValidArgsFunction: completeServers(k),
	}
}

func (c *console) showOffer(s servers.Server, answer extension.Answer) error {
	rows, err := s.Offered(answer)
	return c.print(tty.Style(c.stdout).Extension(s.Name, s.State(), rows), err)
}

// explainServer is what `policy explain` says of an MCP server or a plugin beside its worker's grant.
func (c *console) explainServer(worker string) (string, error) {
	if !extension.IsName(worker) {
		return "", nil
	}
	project, err := c.projectSettings()
	if err != nil {
		return "", err
	}
	all, err := servers.All(c.flags.Flags, project, nil)
	if err != nil {
		return "", err
	}
	s, err := servers.KindOf(worker).Find(all, worker)
	return "\n" + tty.Style(c.stdout).Extension("The settings of "+s.Name, s.Origin, servers.Grant(s.Extension)), err
}

// serverRows is what doctor says of them. It starts none.
func (c *console) serverRows(all []servers.Server) (rows []show.DoctorRow) {
	for _, s := range all {
		text, warns := s.Name+": "+s.State(), s.Waiting || s.Pin.Changed()
		for _, row := range servers.Grant(s.Extension) {
			if slices.Contains([]string{"secrets", "key", "warning", "airgap"}, row[0]) && s.Idle() == "" {
				text, warns = text+"\n"+row[0]+": "+row[1], warns || row[0] == "warning"
			}
		}
		if s.Idle() == "" && slices.ContainsFunc(s.Variables(), func(name string) bool { return os.Getenv(name) == "" }) {
			text, warns = text+"\nA variable that it needs is not set.", true
		}
		rows = append(rows, show.Row(s.Kind().Command, text, warns))
	}
	if mention := servers.Mention(c.flags.Flags); mention != "" {
		rows = append(rows, show.Row("mcp", mention, false))
	}
	return rows
}
