package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/giturl"
	"bulkhead/cmd/bulkhead/internal/relay"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func (c *console) projectsCommand() *cobra.Command {
	return group("projects", "List the known workspaces, or clone one", c.listProjectsCommand(), c.pullCommand())
}

// occupy keeps --cleanup-storage away from this workspace's project while the console runs.
func (c *console) occupy() {
	if workspace := c.workspace(); c.occupied == nil && workspace != "" {
		c.occupied, _ = storage.Occupy(workspace) // the supervisor reports a state folder that cannot be used
	}
}

func (c *console) listProjectsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the workspaces that Bulkhead has been used in", Args: takes(0, 0)}
	return listing(c, cmd, "There are no projects.", func([]string) ([]storage.Project, error) { return storage.Projects() }, func(projects []storage.Project) string {
		rows := [][]string{{"LAST USED", "SESSIONS", "WORKSPACE"}}
		for _, p := range projects {
			if p.Gone {
				p.Workspace += " (gone)"
			}
			rows = append(rows, []string{p.Used.Local().Format(minutes), strconv.Itoa(p.Sessions), p.Workspace})
		}
		return table(rows)
	})
}

func (c *console) pullCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "pull URL [DIR]",
		Short: "Clone a git repository in a sandbox",
		Long: "Clone a git repository into a new or empty folder. Git runs in a sandbox that can write that folder\n" +
			"and reach the URL's host. A private repository needs --credential, or --allow-ssh-agent.",
		Example: "  bulkhead projects pull https://git.example.com/team/shop.git --credential forge",
		Args:    takes(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			from, err := giturl.Parse(args[0])
			if err != nil {
				return err
			}
			dir := from.Folder
			if len(args) > 1 {
				dir = args[1]
			}
			if dir == "" || c.flags.Workspace != "" {
				return usageError("cannot tell which folder to clone into", "Give it after the URL, and not with --workspace.")
			}
			return c.pull(from, dir)
		},
	}
}

func (c *console) pull(from giturl.URL, dir string) error {
	takeBack, err := makeEmpty(dir)
	if err != nil {
		return err
	}
	c.flags.Workspace = realPath(dir)
	from.Allow(&c.flags.Flags)
	if err := c.clone(from.Text); err != nil {
		_ = c.occupied.Close()
		return errors.Join(err, takeBack(), storage.Forget(c.flags.Workspace))
	}
	return c.print("Cloned into "+show.Line(c.flags.Workspace)+".\n", nil)
}

// makeEmpty makes a folder, unless it exists and is empty. takeBack leaves things as they were.
func makeEmpty(dir string) (takeBack func() error, err error) {
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		return func() error {
			entries, err := os.ReadDir(dir)
			for _, entry := range entries {
				_, failed := storage.RemoveAll(filepath.Join(realPath(dir), entry.Name()))
				err = errors.Join(err, failed)
			}
			return err
		}, nil
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, os.ErrExist) {
		return nil, usageError(dir+" exists, and is not an empty folder", "Give another folder after the URL.")
	} else if err != nil {
		return nil, fmt.Errorf("cannot make the folder: %w", err)
	}
	made := realPath(dir)
	return func() error {
		_, err := storage.RemoveAll(made)
		return err
	}, nil
}

// clone runs git in the workspace. Its output holds the server's words, so it is shown as text.
func (c *console) clone(url string) error {
	nothing, err := os.Open(os.DevNull)
	if err != nil {
		return err
	}
	defer nothing.Close()
	said, say, err := os.Pipe()
	if err != nil {
		return err
	}
	shown := make(chan struct{})
	go func() { defer close(shown); copyAsText(c.stderr, said); said.Close() }()
	defer func() { say.Close(); <-shown }()

	client, err := c.connect(api.Owner)
	if err != nil {
		return err
	}
	defer client.Close()
	progress := "--quiet"
	if tty.Is(c.stderr) {
		progress = "--progress"
	}
	argv := []string{"git", "clone", progress, "--template=", "--no-recurse-submodules", "--", url, "."}
	status, err := relay.Run(client, wire.ExecStart{Argv: argv}, relay.Streams{Stdin: nothing, Stdout: say, Stderr: say}, nil)
	if err == nil && status != 0 {
		err = fmt.Errorf("cannot clone %s: git ended with status %d\nA private repository needs --credential NAME, or --allow-ssh-agent.", url, status)
	}
	return err
}

// copyAsText keeps the carriage returns of a progress meter, and no other control character.
func copyAsText(to io.Writer, from io.Reader) {
	lines := bufio.NewScanner(from)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexAny(data, "\r\n")
		if end < 0 && (atEOF && len(data) > 0 || len(data) > 4<<10) {
			return len(data), []byte(string(data) + "\n"), nil
		} else if end < 0 {
			return 0, nil, nil
		}
		return end + 1, data[:end+1], nil
	})
	for lines.Scan() {
		line := lines.Text()
		fmt.Fprint(to, show.Prose(line[:len(line)-1])+line[len(line)-1:])
	}
}
