package gitsync

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox/capture"
)

// folder is a git folder, private or real.
type folder struct {
	dir, common string
	// empty is a folder with nothing in it, which stands for the work tree. A real one would have git run filters.
	empty string
	// width is the length of an object's name.
	width int
}

func (f folder) at(names ...string) string {
	return filepath.Join(append([]string{f.dir}, names...)...)
}

// shared is for what a linked worktree has in common with the others.
func (f folder) shared(names ...string) string {
	return filepath.Join(append([]string{f.common}, names...)...)
}

func (f folder) zero() string { return strings.Repeat("0", f.width) }

// isID reports whether text is an object's full name.
func (f folder) isID(text string) bool {
	return len(text) == f.width && strings.Trim(text, "0123456789abcdef") == "" && text != f.zero()
}

// command is a git that runs no other program and reads no settings but the repository's.
func (f folder) command(ctx context.Context, args ...string) *exec.Cmd {
	var fixed []string
	for _, setting := range []string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=false", "core.splitIndex=false", "index.sparse=false",
		"core.sparseCheckout=false", "core.ignoreStat=false", "core.filesRefLockTimeout=2000", "core.packedRefsTimeout=2000", "core.logAllRefUpdates=true", "gc.auto=0", "protocol.allow=never"} {
		fixed = append(fixed, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(fixed, args)...)
	cmd.Dir = f.empty
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_DIR=" + f.dir, "GIT_WORK_TREE=" + f.empty,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1", "GIT_COMMITTER_NAME=Bulkhead", "GIT_COMMITTER_EMAIL=bulkhead@localhost"}
	return cmd
}

// git runs a command on some input, and returns its output.
func (f folder) git(ctx context.Context, input string, args ...string) (string, error) {
	var out bytes.Buffer
	err := run(f.command(ctx, args...), strings.NewReader(input), &out)
	return out.String(), err
}

// onIndex is git for another index than the repository's.
func (f folder) onIndex(ctx context.Context, index, input string, args ...string) error {
	cmd := f.command(ctx, args...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
	return run(cmd, strings.NewReader(input), nil)
}

func run(cmd *exec.Cmd, in io.Reader, out io.Writer) error {
	said := capture.Head{Most: 400}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &said
	if err := cmd.Run(); err != nil && said.String() != "" {
		return fmt.Errorf("git says: %s", said.Words())
	} else if err != nil {
		return fmt.Errorf("cannot run git: %w", err)
	}
	return nil
}

// kinds returns the type of each of these objects that exists.
func (f folder) kinds(ctx context.Context, ids []string) (map[string]string, error) {
	found := map[string]string{}
	if len(ids) == 0 {
		return found, nil
	}
	out, err := f.git(ctx, strings.Join(ids, "\n")+"\n", "cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)")
	for line := range strings.Lines(out) {
		if id, kind, _ := strings.Cut(strings.TrimSpace(line), " "); kind != "missing" {
			found[id] = kind
		}
	}
	return found, err
}

// reaches reports whether the commit old is in the history of tip.
func (f folder) reaches(ctx context.Context, tip, old string) bool {
	if !f.isID(tip) || !f.isID(old) {
		return false
	}
	_, err := f.git(ctx, "", "merge-base", "--is-ancestor", old, tip)
	return err == nil
}
