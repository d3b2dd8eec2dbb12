package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bulkhead/cmd/bulkhead/internal/chat"
	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/config"
)

func (c *console) chatCommand() *cobra.Command {
	return group("chat", "Say who may use bulkhead serve from Telegram and Discord", c.pairCommand(), c.listPairingsCommand(), c.unpairCommand())
}

func (c *console) pairCommand() *cobra.Command {
	var maxCost float64
	cmd := &cobra.Command{
		Use:   "pair [telegram|discord]",
		Short: "Print a code that pairs one user with this workspace",
		Long: "Print a code that pairs one user with this workspace. They send it to the bot, within ten minutes.\n" +
			"--profile, --allow-host and --max-cost set the most that they get. The profile is by default that of your settings.",
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			cmd.Flags().Visit(func(flag *pflag.Flag) {
				if !slices.Contains([]string{"workspace", "profile", "allow-host", "max-cost", "debug"}, flag.Name) {
					err = usageError("a pairing cannot carry --"+flag.Name, "It has a workspace, a profile, hosts and a cost limit.")
				}
			})
			if err != nil {
				return err
			}
			return c.pair(bots.Service(strings.ToLower(strings.Join(args, ""))), maxCost)
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{string(bots.Telegram), string(bots.Discord)}, cobra.ShellCompDirectiveNoFileComp),
	}
	cmd.Flags().Float64Var(&maxCost, "max-cost", 0, "stop each of their prompts once the model has cost `USD`")
	return cmd
}

func (c *console) pair(service bots.Service, maxCost float64) error {
	flags := c.flags.Flags
	if maxCost != 0 {
		flags.MaxCost = &maxCost
	}
	own, err := userfile.Read(flags)
	if err != nil {
		return usageError(err.Error())
	}
	switch set := chatServices(own); {
	case service == "" && len(set) == 1:
		service = set[0]
	case service == "" && len(set) > 1, service != "" && !slices.Contains(bots.Services(), service):
		return usageError("say which service the code is for", "Use telegram or discord.")
	case !slices.Contains(set, service):
		return usageError(string(cmp.Or(service, "a chat service"))+" is not set up", "Add [chat."+string(cmp.Or(service, bots.Telegram))+"] to your settings, and export the bot's token.")
	}
	place := client.Locate(flags, os.Environ())
	if place.Fault != "" {
		return usageError(place.Fault)
	} else if err := c.fitsPolicy(place.Workspace); err != nil {
		return err
	}
	folder, err := chat.Usual()
	if err != nil {
		return err
	}
	profile := config.Text(own.Stack(), "profile")
	code, err := folder.Offer(chat.Grant{Service: service, Workspace: place.Workspace, Profile: profile, Hosts: flags.AllowHost, MaxCost: maxCost}, time.Now())
	if err != nil {
		return err
	}
	fmt.Fprintf(c.stderr, "Send this to your %s bot as a direct message, within %.0f minutes and while `bulkhead serve` runs.\nWhoever sends it first gets %s, in the profile %s.\n",
		service, chat.CodeLife.Minutes(), show.Line(place.Workspace), profile)
	return c.print("/pair "+code+"\n", nil)
}

func (c *console) listPairingsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the paired users of all workspaces", Args: takes(0, 0)}
	return listing(c, cmd, "Nobody is paired.", func([]string) ([]chat.Pairing, error) {
		folder, err := chat.Usual()
		if err != nil {
			return nil, err
		}
		return folder.List()
	}, func(all []chat.Pairing) string {
		rows := [][]string{{"USER", "NAME", "CHAT", "PAIRED", "PROFILE", "HOSTS", "WORKSPACE"}}
		for _, p := range all {
			rows = append(rows, []string{p.ID(), cmp.Or(p.Name, "-"), p.Chat, p.Paired.Local().Format(minutes), p.Profile, cmp.Or(strings.Join(p.Hosts, ","), "-"), p.Workspace})
		}
		return table(rows)
	})
}

func (c *console) unpairCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unpair SERVICE:USER",
		Short: "Stop hearing a user, and end their turn",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			folder, err := chat.Usual()
			if err != nil {
				return err
			}
			found, err := folder.Unpair(strings.TrimSpace(args[0]))
			if err == nil && !found {
				return usageError(fmt.Sprintf("%.80q is not paired", args[0]), "`bulkhead chat list` names each user, as in telegram:42.")
			}
			return c.print("Unpaired "+show.Line(args[0])+".\n", err)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
}

func chatServices(own config.Layers) []bots.Service {
	return slices.Sorted(maps.Keys(config.Chats(own)))
}

// newChats starts nothing. log may be nil.
func (c *console) newChats(log *slog.Logger) (*chat.Chats, error) {
	own, err := userfile.Read(c.flags.Flags)
	if err != nil {
		return nil, usageError(err.Error())
	}
	folder, err := chat.Usual()
	return chat.New(chat.Options{Folder: folder, Services: chatServices(own), Off: func() error { return turnedOff(config.Chat) }, Flags: c.flags.Flags, Log: log,
		Connect: func(role api.Role, flags api.Flags) (host.Supervisor, error) {
			return c.startSupervisor(role, flags, c.stderr, nil)
		}}), err
}

// chatRows has a line of doctor's for each chat service. No request is made to one.
func (c *console) chatRows() (rows []show.DoctorRow) {
	own, _ := userfile.Read(c.flags.Flags) // a fault has its own line
	for _, service := range chatServices(own) {
		s := config.Chats(own)[service]
		text := fmt.Sprintf("%s: its worker reaches only %s\nsecrets: it holds the value of %s, since the supervisor cannot add that token for it",
			service, strings.Join(config.ChatHosts(s), ", "), s.TokenEnv)
		unset := strings.TrimSpace(os.Getenv(s.TokenEnv)) == ""
		if unset {
			text = fmt.Sprintf("%s: the variable that holds its token is not set\nExport it where `bulkhead serve` runs. token_env takes its name, not the token.", service)
		}
		rows = append(rows, show.Row("chat", text, unset))
	}
	return rows
}
