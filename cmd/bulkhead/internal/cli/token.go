package cli

import (
	"cmp"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tokens"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/hosts"
)

func (c *console) tokenCommand() *cobra.Command {
	return group("token", "Make and revoke the tokens of bulkhead serve", c.createTokenCommand(), c.listTokensCommand(), c.revokeTokenCommand())
}

func (c *console) createTokenCommand() *cobra.Command {
	var also []string
	var maxCost float64
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Print a new bearer token for this workspace",
		Long: "Print a new bearer token for this workspace. It is shown once, and only its hash is kept.\n" +
			"--profile, --allow-host and --max-cost set the most that it gets. The profile is by default that of your settings.",
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			cmd.Flags().Visit(func(flag *pflag.Flag) {
				if strings.HasPrefix(flag.Name, "allow-") && flag.Name != "allow-host" || slices.Contains([]string{"remote", "credential", "publish-port"}, flag.Name) {
					err = usageError("a token cannot carry --"+flag.Name, "It has workspaces, a profile, hosts and a cost limit.")
				} else if slices.Contains([]string{"model", "provider", "base-url", "sandbox", "image"}, flag.Name) {
					c.warn("a token does not keep --" + flag.Name + "\nGive it to `bulkhead serve`.")
				}
			})
			if err != nil {
				return err
			}
			return c.createToken(args[0], also, maxCost)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().StringArrayVar(&also, "also", nil, "let it use the workspace `DIR` too (repeatable)")
	cmd.Flags().Float64Var(&maxCost, "max-cost", 0, "stop each of its prompts once the model has cost `USD`")
	return cmd
}

func (c *console) createToken(name string, also []string, maxCost float64) error {
	flags := c.flags.Flags
	if math.IsNaN(maxCost) || math.IsInf(maxCost, 0) {
		return usageError("--max-cost takes an amount in US dollars, such as 2.50")
	} else if maxCost != 0 {
		flags.MaxCost = &maxCost
	}
	own, err := userfile.Read(flags)
	if err != nil {
		return usageError(err.Error())
	}
	rules, err := hostRules(flags.AllowHost)
	if err != nil {
		return err
	}
	token := tokens.Token{Name: name, Profile: config.Text(own.Stack(), "profile"), Hosts: rules, MaxCost: maxCost}
	for _, dir := range slices.Concat([]string{flags.Workspace}, also) {
		if place := client.Locate(api.Flags{Workspace: dir}, os.Environ()); place.Fault != "" {
			return usageError(place.Fault)
		} else if err := c.fitsPolicy(place.Workspace); err != nil {
			return err
		} else if !slices.Contains(token.Workspaces, place.Workspace) {
			token.Workspaces = append(token.Workspaces, place.Workspace)
		}
	}
	file, err := tokens.Usual()
	if err != nil {
		return err
	}
	secret, err := file.Create(token)
	return c.print(secret+"\n", err)
}

// hostRules puts each --allow-host in its one spelling.
func hostRules(given []string) (rules []string, _ error) {
	const packages = "@packages"
	for _, text := range given {
		if text = strings.TrimSpace(text); strings.EqualFold(text, packages) {
			rules = append(rules, packages)
		} else if rule, err := hosts.ParseRule(text); err != nil {
			return nil, usageError("bad --allow-host: " + err.Error())
		} else {
			rules = append(rules, rule.String())
		}
	}
	return rules, nil
}

func (c *console) listTokensCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens of all workspaces", Args: takes(0, 0)}
	return listing(c, cmd, "There are no tokens.", func([]string) ([]tokens.Token, error) {
		file, err := tokens.Usual()
		if err != nil {
			return nil, err
		}
		all, err := file.List()
		for i := range all {
			all[i].Hash = ""
		}
		return all, err
	}, func(all []tokens.Token) string {
		rows := [][]string{{"NAME", "CREATED", "PROFILE", "HOSTS", "WORKSPACES"}}
		for _, t := range all {
			rows = append(rows, []string{t.Name, t.Created.Local().Format(minutes), t.Profile, cmp.Or(strings.Join(t.Hosts, ","), "-"), strings.Join(t.Workspaces, ", ")})
		}
		return table(rows)
	})
}

func (c *console) revokeTokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "revoke NAME",
		Short: "End a token, with its open streams and its turns",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			file, err := tokens.Usual()
			if err == nil {
				err = file.Revoke(args[0])
			}
			return c.print("Revoked "+show.Line(args[0])+".\n", err)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
}
