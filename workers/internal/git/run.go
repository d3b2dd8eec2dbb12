package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/workers/sdk/wire"
)

// maxOutput is how much of a program's output is kept.
const maxOutput = 4 << 20

// These keep git's arguments within what Linux and macOS allow.
const (
	maxPaths     = 2000
	maxPathBytes = 120 << 10
	// maxWord is for a revision, and for the text to find in messages.
	maxWord = 4096
)

// program is a command that ends, with all that it started, when ctx does.
func program(ctx context.Context, dir, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	// A hook may leave something running that holds the output open.
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	ownGroup(cmd)
	return cmd
}

// output runs cmd. Its error is what the program said.
func output(cmd *exec.Cmd) (string, error) {
	var out, complaint capped
	cmd.Stdout, cmd.Stderr = &out, &complaint
	err := explain(cmd, cmd.Run(), complaint.String())
	if out.full {
		return out.String(), errTooLong
	}
	return out.String(), err
}

var errTooLong = fmt.Errorf("the output is over %d MiB\nGive narrower paths.", maxOutput>>20)

func explain(cmd *exec.Cmd, err error, said string) error {
	switch said = strings.TrimSpace(said); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is not installed in the system's folders", cmd.Args[0])
	case said == "":
		return fmt.Errorf("%s failed: %w", cmd.Args[0], err)
	}
	return fmt.Errorf("%s\n(%w)", said, err)
}

// capped keeps the first maxOutput bytes, and then fails, which ends the writer.
type capped struct {
	text strings.Builder
	full bool
}

func (c *capped) Write(p []byte) (int, error) {
	n, _ := c.text.Write(p[:min(len(p), maxOutput-c.text.Len())])
	if n < len(p) {
		c.full = true
		return n, io.ErrShortWrite
	}
	return n, nil
}

func (c *capped) String() string { return c.text.String() }

// pathspecs makes paths literal, so that none is an option, a glob or magic.
func pathspecs(scope wire.Scope, paths []string) ([]string, error) {
	if size := len(strings.Join(paths, "")); len(paths) > maxPaths || size > maxPathBytes {
		return nil, fmt.Errorf("there are %d paths of %d bytes, and the limit is %d of %d KiB in all\nName their folders.", len(paths), size, maxPaths, maxPathBytes>>10)
	}
	var specs []string
	for _, path := range paths {
		if path == "" || strings.Contains(path, "\x00") {
			return nil, fmt.Errorf("%.200q is not a path\nFor the whole workspace, give \".\".", path)
		}
		relative, inside := inWorkspace(scope, path)
		if !inside {
			return nil, fmt.Errorf("cannot read %.200q: it is outside the paths of the workspace", path)
		}
		if hidden(scope, relative) {
			return nil, fmt.Errorf("cannot read %.200q: the path is hidden\nIt is neither shown nor committed.", path)
		}
		specs = append(specs, ":(literal)"+relative)
	}
	return specs, nil
}

func inWorkspace(scope wire.Scope, path string) (string, bool) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(scope.Workspace, path)
	}
	relative, err := filepath.Rel(scope.Workspace, path)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

func hidden(scope wire.Scope, relative string) bool {
	const sep = string(filepath.Separator)
	path := filepath.Join(scope.Workspace, relative) + sep
	return slices.ContainsFunc(scope.Hidden, func(root string) bool { return strings.HasPrefix(path, root+sep) })
}
