package composer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/google/shlex"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/supervisor/api"
)

var errNotOpen = errors.New("the session is not open yet")

type edited struct {
	text string
	err  error
}

// editor lends the terminal to the user's editor. Run replaces text.
type editor struct {
	workspace, text string
	stdin           io.Reader
	stdout, stderr  io.Writer
}

func (e *editor) SetStdin(r io.Reader)  { e.stdin = r }
func (e *editor) SetStdout(w io.Writer) { e.stdout = w }
func (e *editor) SetStderr(w io.Writer) { e.stderr = w }

func (m *Model) openEditor() tea.Cmd {
	if m.workspace == "" {
		m.tell(errNotOpen)
		return nil
	}
	e := &editor{workspace: m.workspace, text: m.unfold(fold.sent)}
	return tea.Exec(e, func(err error) tea.Msg { return edited{e.text, err} })
}

func (m *Model) takeEdited(e edited) {
	if m.tell(e.err); e.err != nil || e.text == m.unfold(fold.sent) {
		return
	}
	typed := 0
	if marker := m.marked().marker(); strings.HasPrefix(e.text, marker) {
		typed = len(marker)
	}
	m.buffer.Set(m.repack(e.text, typed, m.images()), typed)
	m.hush()
}

func (e *editor) Run() error {
	cmd, err := e.command()
	if err != nil {
		return fmt.Errorf("cannot start an editor: %w\nSet VISUAL or EDITOR, as in EDITOR='code --wait'.", err)
	}
	if cmd.Dir, err = e.folder(); err != nil {
		return fmt.Errorf("cannot make a file for the editor: %w", err)
	}
	path, keep := filepath.Join(cmd.Dir, "prompt.md"), false
	defer func() {
		if !keep {
			_ = os.RemoveAll(cmd.Dir) // it is private, so a leftover does no harm
		}
	}()
	// Editors end the last line, so one line end is added here and taken off again.
	if err := os.WriteFile(path, []byte(e.text+"\n"), 0o600); err != nil {
		return fmt.Errorf("cannot make a file for the editor: %w", err)
	}
	cmd.Args, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(cmd.Args, path), e.stdin, e.stdout, e.stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor failed, so the draft is as it was: %w", err)
	}
	data, err := desktop.ReadFile(path, api.MaxPrompt+1)
	if keep = err != nil; keep {
		return fmt.Errorf("cannot take the editor's text: %w\nIt is left in %s", err, path)
	}
	e.text = strings.TrimSuffix(unixLines(strings.TrimPrefix(string(data), "\ufeff")), "\n")
	return nil
}

func (e *editor) command() (*exec.Cmd, error) {
	find := func(name string, args ...string) (*exec.Cmd, error) {
		return desktop.Command(context.Background(), e.workspace, name, args...)
	}
	setting := cmp.Or(strings.TrimSpace(os.Getenv("VISUAL")), strings.TrimSpace(os.Getenv("EDITOR")))
	if setting == "" {
		for _, name := range []string{"editor", "nano", "vi", "notepad"} {
			if cmd, err := find(name); err == nil {
				return cmd, nil
			}
		}
		return nil, errors.New("none is set")
	}
	if cmd, err := find(setting); err == nil {
		return cmd, nil
	}
	words, err := shlex.Split(setting)
	if err != nil || len(words) == 0 {
		return nil, fmt.Errorf("%q is not a command line", setting)
	}
	return find(words[0], words[1:]...)
}

// folder makes a private one that no worker can write.
func (e *editor) folder() (string, error) {
	state, _ := desktop.StateDir() // the other may do
	err := errors.New("the state and temporary folders both lie in the workspace")
	for _, parent := range []string{state, os.TempDir()} {
		if !filepath.IsAbs(parent) || desktop.Inside(e.workspace, parent) {
			continue
		}
		var dir string
		if dir, err = os.MkdirTemp(parent, "draft-"); err == nil {
			return dir, nil
		}
	}
	return "", err
}
