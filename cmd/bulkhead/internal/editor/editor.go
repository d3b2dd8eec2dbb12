// Package editor lends the terminal to the user's editor, which runs with no sandbox.
// It trusts the user's environment, and nothing in the workspace.
package editor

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

	"github.com/google/shlex"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/plain"
)

// Editor is one spell of editing. Bubble Tea can run it.
type Editor struct {
	Text string

	ctx                     context.Context
	workspace, name, before string
	stdin                   io.Reader
	stdout, stderr          io.Writer
}

// New prepares to edit a prompt.
func New(ctx context.Context, workspace, text string) *Editor {
	return &Editor{Text: text, ctx: ctx, workspace: workspace, name: "prompt.md", before: text}
}

// ForPlan prepares to edit a model's plan, whose control characters become escapes.
func ForPlan(ctx context.Context, workspace, plan string) *Editor {
	e := New(ctx, workspace, show.Prose(plan))
	e.name = "plan.md"
	return e
}

// Changed takes Run's error and returns the edited plan. Leaving an editor without saving is no approval.
func (e *Editor) Changed(err error) (string, error) {
	switch text := strings.TrimSpace(e.Text); {
	case err != nil:
		return "", err
	case text == "":
		return "", errors.New("the edited plan is empty, so nothing is approved yet")
	case text == strings.TrimSpace(e.before):
		return "", errors.New("the plan was not changed, so nothing is approved yet")
	default:
		return text, nil
	}
}

// SetStdin gives the editor its input.
func (e *Editor) SetStdin(r io.Reader) { e.stdin = r }

// SetStdout gives it its output.
func (e *Editor) SetStdout(w io.Writer) { e.stdout = w }

// SetStderr gives it its error output.
func (e *Editor) SetStderr(w io.Writer) { e.stderr = w }

func unixLines(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}

// Run replaces Text with what the user saves.
func (e *Editor) Run() error {
	cmd, err := e.command()
	if err != nil {
		return fmt.Errorf("cannot start an editor: %w\nSet VISUAL or EDITOR, as in EDITOR='code --wait'.", err)
	}
	if cmd.Dir, err = e.folder(); err != nil {
		return fmt.Errorf("cannot make a file for the editor: %w", err)
	}
	path, keep := filepath.Join(cmd.Dir, e.name), false
	defer func() {
		if !keep {
			_ = os.RemoveAll(cmd.Dir) // it is private, so a leftover does no harm
		}
	}()
	// Editors end the last line, so one line end is added here and taken off again.
	if err := os.WriteFile(path, []byte(e.Text+"\n"), 0o600); err != nil {
		return fmt.Errorf("cannot make a file for the editor: %w", err)
	}
	cmd.Args, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(cmd.Args, path), e.stdin, e.stdout, e.stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor failed, so the text is as it was: %w", err)
	}
	text, err := plain.ReadText(path, api.MaxPrompt+1)
	if keep = err != nil; keep {
		return fmt.Errorf("cannot take the editor's text: %w\nIt is left in %s", err, path)
	}
	e.Text = strings.TrimSuffix(unixLines(text), "\n")
	return nil
}

func (e *Editor) command() (*exec.Cmd, error) {
	find := func(name string, args ...string) (*exec.Cmd, error) {
		return desktop.Command(e.ctx, e.workspace, name, args...)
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
func (e *Editor) folder() (string, error) {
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
