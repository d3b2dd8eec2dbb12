package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/peers"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
)

func (c *console) sessionsCommand() *cobra.Command {
	return group("sessions", "List, read, export and delete saved sessions",
		c.listSessionsCommand(), c.showSessionCommand(), c.replayCommand(), c.exportCommand(), c.searchCommand(), c.deleteCommand(), c.pruneCommand())
}

// workspace is the folder or HOST:DIR that the supervisor will take, or empty if there is none.
func (c *console) workspace() string { return workspaceOf(c.flags.Flags) }

func workspaceOf(flags api.Flags) string {
	if flags.Remote != "" {
		return flags.Remote
	}
	dir, err := filepath.Abs(flags.Workspace) // as the client does, before any link is followed
	if err != nil {
		return ""
	}
	return realPath(dir)
}

// sessionsOf is the workspace whose sessions are meant, or empty for all.
func (c *console) sessionsOf(all bool) (string, error) {
	if all {
		return "", nil
	} else if workspace := c.workspace(); workspace != "" {
		return workspace, nil
	}
	return filepath.Abs(c.flags.Workspace) // its sessions outlive it
}

// ledgers lists this workspace's, or all.
func (c *console) ledgers(all bool) ([]history.Summary, error) {
	workspace, err := c.sessionsOf(all)
	if err != nil {
		return nil, err
	}
	return history.Ledgers(workspace)
}

// elsewhere asks after other servers' sessions. It fails only if it is interrupted.
func elsewhere[T any](c *console, all bool, ask func(peers.Store, context.Context, peers.Scope) ([]T, error)) ([]T, error) {
	store := c.peers()
	workspace, err := c.sessionsOf(all)
	if store == nil || err != nil {
		return nil, err
	}
	found, err := ask(store, c.interruptible(), peers.Scope{Workspaces: []string{workspace}, All: all})
	if errors.Is(err, context.Canceled) {
		return nil, err
	} else if err != nil {
		c.warn(err.Error())
	}
	return found, nil
}

// resolveSession replaces a name, or the start of an id, with the id, which is all that the supervisor takes.
func resolveSession(typed *string) error {
	if *typed == "" {
		return nil
	}
	s, err := history.Find(*typed)
	*typed = s.ID
	return err
}

func (c *console) listSessionsCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List this workspace's sessions, newest first",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			sessions, err := c.ledgers(all)
			if err != nil {
				return err
			}
			if !all {
				sessions = slices.DeleteFunc(sessions, func(s history.Summary) bool { return !s.Conversation && !s.Served() && s.Problem == "" })
			}
			others, err := elsewhere(c, all, peers.Store.List)
			switch sessions = history.Newest(append(sessions, others...)); {
			case err != nil:
				return err
			case asJSON:
				return c.print(show.JSON(sessions, "  "))
			case len(sessions) > 0:
				return c.print(sessionTable(sessions, all), nil)
			case all:
				return c.print("There are no sessions.\n", nil)
			}
			return c.print("There are no sessions in this workspace. --all lists those of every one.\n", nil)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().BoolVar(&all, "all", false, "every workspace's, and the ledgers of exec and undo")
	return cmd
}

func (c *console) exportCommand() *cobra.Command {
	var format, output string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "export SESSION [FILE]",
		Short:   "Write a session as Markdown or JSON",
		Long:    "Write a session as Markdown or JSON, to standard output or to a file that does not exist yet.",
		Example: "  bulkhead sessions export parser-fix notes.md\n  bulkhead sessions export 20260114 --format json | jq .usage",
		Args:    takes(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				output = args[1]
			}
			if asJSON || strings.EqualFold(filepath.Ext(output), ".json") {
				format = cmp.Or(format, "json")
			}
			var text bytes.Buffer
			if err := history.Export(args[0], format, &text); err != nil || output == "" || output == "-" {
				return c.print(text.String(), err)
			}
			return writeNew(output, text.Bytes())
		},
		ValidArgsFunction: firstArgument(completeSessions),
	}
	cmd.Flags().StringVar(&format, "format", "", "`markdown|json` (default: by the file's name, else markdown)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "the same as --format json")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`")
	register(cmd, map[string]cobra.CompletionFunc{"format": oneOf("markdown", "json")})
	return cmd
}

// writeNew replaces nothing, and so follows no link that a command left in the workspace under that name.
func writeNew(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return fmt.Errorf("%s exists already\nRemove it, or give another name.", path)
	} else if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

func (c *console) searchCommand() *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "search TEXT...",
		Short: "Find plain text in this workspace's prompts and answers",
		Args:  takes(1, math.MaxInt),
		RunE: func(_ *cobra.Command, args []string) error {
			text := strings.TrimSpace(strings.Join(args, " "))
			if text == "" {
				return usageError("the text to find is empty")
			}
			sessions, err := c.ledgers(all)
			if err != nil {
				return err
			}
			leads, err := c.leads(sessions, text)
			if err != nil {
				return err
			}
			hits, err := history.Search(sessions, text, leads)
			if err != nil {
				c.warn(err.Error())
			}
			others, err := elsewhere(c, all, func(store peers.Store, ctx context.Context, in peers.Scope) ([]history.Hit, error) {
				return store.Search(ctx, in, text)
			})
			if hits = append(hits, others...); err != nil {
				return err
			} else if asJSON {
				return c.print(show.JSON(append([]history.Hit{}, hits...), "  "))
			}
			var rows [][]string
			for _, hit := range hits {
				rows = append(rows, []string{hit.ID, hit.From, onServer(hit.Server) + hit.Excerpt})
			}
			return c.print(cmp.Or(table(rows), "Nothing was found.\n"), nil)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().BoolVar(&all, "all", false, "search every workspace's")
	return cmd
}
