package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/hub"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const maxSharedFile = 4 << 20

func (c *console) mcpAddCommand() *cobra.Command {
	var s extension.Settings
	var headers []string
	var finish func() error
	var replace bool
	cmd := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND...)",
		Short: "Add a server to your settings, and show what it gets",
		Long: "Add a server to your settings, and show what it gets. A command runs in a sandbox of its own,\n" +
			"with none of your files, hosts or variables but those named here. '${workspace}' stands for each session's workspace.",
		Example: "  bulkhead mcp add docs --read ~/docs --effects read -- mcp-server-filesystem ~/docs\n" +
			"  bulkhead mcp add forge --host api.example.com --secret FORGE_TOKEN -- forge-mcp\n  bulkhead mcp add tracker https://mcp.example.com/mcp",
		Args: takes(2, 1001),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if s.Command = args[1:]; len(args) == 2 && strings.Contains(args[1], "://") {
				s.URL, s.Command = args[1], nil
			}
			if err = finish(); err != nil {
				return err
			} else if s.Headers, err = pairs(headers, ":", "--header takes 'NAME: VALUE'. For a key, use --key-env NAME."); err != nil {
				return err
			}
			return c.addServer(servers.MCP(), args[0], c.anchored(s, "."), replace)
		},
	}
	set := cmd.Flags()
	set.StringArrayVar(&headers, "header", nil, "send `'NAME: VALUE'` to the URL (repeatable)")
	set.StringVar(&s.KeyEnv, "key-env", "", "send the key in the variable `NAME` to the URL")
	set.StringVar(&s.AuthHeader, "auth-header", "", "the `HEADER` for that key (default Authorization, after Bearer)")
	set.StringVar(&s.AuthPrefix, "auth-prefix", "", "the `WORD` before that key")
	set.StringVar(&s.Transport, "transport", "", "the `KIND` that the URL speaks: http or sse (default: whichever answers)")
	register(cmd, map[string]cobra.CompletionFunc{"transport": oneOf("http", "sse")})
	finish = addGrantFlags(cmd, &s, &replace)
	return cmd
}

// addGrantFlags adds the flags of any program that runs as an extension. finish completes s, once they are parsed.
func addGrantFlags(cmd *cobra.Command, s *extension.Settings, replace *bool) (finish func() error) {
	var env []string
	set := cmd.Flags()
	set.StringArrayVar(&s.Read, "read", nil, "let it read `PATH` (repeatable)")
	set.StringArrayVar(&s.Write, "write", nil, "let it read and change `PATH` (repeatable)")
	set.StringArrayVar(&s.Hosts, "host", nil, "let it connect to `HOST[:PORT]`, or to @packages (repeatable)")
	set.StringArrayVar(&env, "env", nil, "give it `NAME=VALUE`, which is no secret (repeatable)")
	set.StringArrayVar(&s.Secrets, "secret", nil, "give it the variable `NAME`, and keep that from all else (repeatable)")
	set.StringVar(&s.Runs, "runs", "", "`WHERE` it runs under --remote: here or workspace")
	set.StringSliceVar(&s.Effects, "effects", nil, "judge its calls by `LIST`, of read, write, net and exec; or none (default: all four)")
	set.IntVar(&s.Timeout, "timeout", 0, "`SECONDS` to start, and for a call (default 30 and 120)")
	set.BoolVar(replace, "replace", false, "take the place of one that has the name")
	register(cmd, map[string]cobra.CompletionFunc{
		"runs": oneOf(extension.Here, extension.AtWorkspace), "effects": oneOf("read", "write", "net", "exec", "none"), "host": oneOf("@packages"),
	})
	return func() (err error) {
		if slices.Equal(s.Effects, []string{"none"}) {
			s.Effects = []string{}
		}
		s.Env, err = pairs(env, "=", "--env takes NAME=VALUE. For a secret, use --secret NAME.")
		return err
	}
}

// pairs does not repeat a faulty item, which may be a secret.
func pairs(items []string, between, fault string) (map[string]string, error) {
	all := map[string]string{}
	for _, item := range items {
		name, value, ok := strings.Cut(item, between)
		if all[name] = value; !ok {
			return nil, usageError(fault)
		}
	}
	return all, nil
}

// anchored makes relative paths absolute, since in the user's file they would lead into every workspace.
func (c *console) anchored(s extension.Settings, base string) extension.Settings {
	anchor := func(paths []string) {
		for i, path := range paths {
			if whole, err := filepath.Abs(filepath.Join(base, path)); err == nil && c.flags.Remote == "" && path != "" && !filepath.IsAbs(path) && !strings.ContainsAny(path[:1], "~$") {
				paths[i] = whole
			}
		}
	}
	anchor(s.Read)
	anchor(s.Write)
	if len(s.Command) > 0 && strings.ContainsAny(s.Command[0], `/\`) {
		anchor(s.Command[:1])
	}
	return s
}

// addServer writes a server to the user's file, and shows its grant.
func (c *console) addServer(k servers.Kind, name string, s extension.Settings, replace bool) error {
	tableOf := config.ServerTable
	if k == servers.Plugins() {
		tableOf = config.PluginTable
	}
	checked, table, err := tableOf(name, s)
	if err != nil {
		return usageError(err.Error())
	} else if why := policyInForce().Bars(checked); why != "" {
		return usageError(why)
	} else if err := saveServer(k, name, table, replace); err != nil {
		return err
	}
	return c.print(tty.Style(c.stdout).Extension(name, "added", servers.Grant(checked))+"Try it with `bulkhead "+k.Command+" test "+name+"`.\n", nil)
}

// saveServer leaves the file as it was unless a session could start with the result.
func saveServer(k servers.Kind, name, table string, replace bool) error {
	return userfile.Change(func(file string, old []byte) ([]byte, error) {
		content, found, err := config.EditTable(file, old, k.Key, name, table)
		if err != nil {
			return nil, usageError(err.Error())
		} else if found && !replace {
			return nil, usageError("you already have a "+k.Short+" named "+name, "Choose another name, or add --replace.")
		}
		text := wire.SettingsText{File: file, Content: content, Home: userfile.Home()}
		if fault := config.Resolve(resolved.Request{SettingsText: text}).Fault; fault != "" {
			return nil, usageError(fault)
		}
		return content, nil
	})
}

func (c *console) mcpRemoveCommand(k servers.Kind) *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Take a " + k.Short + " out of your settings" + map[string]string{"mcp": ", with its sign-in and what was installed for it"}[k.Key],
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			err := userfile.Change(func(file string, old []byte) ([]byte, error) {
				content, found, err := config.EditTable(file, old, k.Key, args[0], "")
				if err == nil && !found {
					err = usageError(fmt.Sprintf("%s has no %s named %.64q", file, k.Noun, args[0]), "`bulkhead "+k.Command+" list` says where each is set.")
				}
				return content, err
			})
			if err := c.print("Removed "+show.Line(args[0])+".\n", err); err != nil || k != servers.MCP() {
				return err
			}
			_, err = c.logoutServer(args[0])
			return errors.Join(err, hub.Uninstall(args[0]))
		},
		ValidArgsFunction: firstArgument(completeServers(k)),
	}
}

func (c *console) mcpImportCommand() *cobra.Command {
	var yes, replace bool
	var only []string
	cmd := &cobra.Command{
		Use:   "import [FILE]",
		Short: "Add the servers of a .mcp.json to your settings",
		Long: "Add the servers of another program's file, by default the workspace's .mcp.json, to your settings.\n" +
			"It shows what each would get, and asks. A ${VARIABLE} becomes a secret. No path is granted.",
		Args: takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 && c.flags.Remote != "" {
				return usageError("a file is imported from this machine", "Copy it here, and name it.")
			}
			return c.importServers(cmp.Or(strings.Join(args, ""), filepath.Join(c.flags.Workspace, servers.SharedFile)), only, yes, replace)
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "add them without asking")
	cmd.Flags().BoolVar(&replace, "replace", false, "take the place of those that have the same names")
	cmd.Flags().StringSliceVar(&only, "only", nil, "import only these `NAMES`")
	return cmd
}

func (c *console) importServers(file string, only []string, yes, replace bool) error {
	content, err := plain.ReadFile(file, maxSharedFile)
	var found []servers.Imported
	if err == nil {
		found, err = servers.ParseShared(content, os.Getenv)
	}
	if err != nil {
		return usageError(fmt.Sprintf("cannot import %s: %v", file, err))
	}
	own, err := servers.List(api.Flags{}, api.ProjectSettings{}, nil)
	if err != nil {
		return err
	}
	var card string
	var tables [][2]string
	for _, s := range found {
		if only != nil && !slices.ContainsFunc(only, func(name string) bool { return strings.EqualFold(config.ExtensionName(name), s.Name) }) {
			continue
		}
		checked, table, err := config.ServerTable(s.Name, c.anchored(s.Settings, filepath.Dir(file)))
		if _, absent := servers.Find(own, s.Name); absent == nil && !replace {
			err = errors.New("you have one of that name, which --replace would replace")
		} else if fault := config.Resolve(resolved.Request{SettingsText: wire.SettingsText{File: file, Content: []byte(table)}}).Fault; fault != "" {
			err = errors.New(strings.TrimPrefix(fault, file+":1: bad mcp: "))
		} else if why := policyInForce().Bars(checked); err == nil && why != "" {
			err = errors.New(why)
		}
		if err = cmp.Or(s.Fault, err); err != nil {
			c.warn(s.Name + " is left out: " + err.Error())
			continue
		}
		rows := servers.Grant(checked)
		for _, note := range s.Notes {
			rows = append(rows, [2]string{"note", note})
		}
		card, tables = card+tty.Style(c.stdout).Extension(s.Name, "", rows)+"\n", append(tables, [2]string{s.Name, table})
	}
	if len(tables) == 0 {
		return errors.New("there is no server to import")
	}
	c.openTerminal()
	if err := c.agree(c.interruptible(), card, "Add these to your settings, for every workspace?", yes); err != nil {
		return err
	}
	for _, table := range tables {
		if err := c.print("Added "+table[0]+".\n", saveServer(servers.MCP(), table[0], table[1], replace)); err != nil {
			return err
		}
	}
	return nil
}
