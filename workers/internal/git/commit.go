package git

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// commit leaves the staging to `git commit`, which takes it back when a hook refuses.
func commit(ctx context.Context, call sdk.Call, args catalog.GitCommitArgs) (wire.Result, error) {
	if strings.TrimSpace(args.Message) == "" {
		return wire.Result{}, errors.New("the message is empty")
	}
	specs, err := pathspecs(call.Scope, args.Paths)
	if err != nil {
		return wire.Result{}, err
	}
	git := func(args ...string) *exec.Cmd { return program(ctx, call.Scope.Workspace, "git", args...) }
	if _, err := output(git("rev-parse", "--git-dir")); err != nil {
		return wire.Result{}, err
	}
	// With no editor there are no comments to strip, so a line may begin with #.
	command := []string{"commit", "--file=-", "--cleanup=whitespace"}
	if len(specs) == 0 {
		if _, staged := output(git("diff", "--cached", "--quiet", "--no-ext-diff", "--ita-invisible-in-index")); staged == nil {
			command, specs = append(command, "--include"), []string{"."}
		}
	}
	if len(specs) > 0 {
		if err := announce(git, call.Scope, specs); err != nil {
			return wire.Result{}, err
		}
	}
	cmd := git(slices.Concat(command, []string{"--"}, specs)...)
	said := &tail{}
	cmd.Env = append(os.Environ(), "NO_COLOR=1")
	cmd.Stdin, cmd.Stdout = strings.NewReader(args.Message), io.MultiWriter(said, call.Progress)
	cmd.Stderr = cmd.Stdout
	err = cmd.Run()
	text := strings.ToValidUTF8(string(said.text), "\ufffd")
	if ctx.Err() != nil {
		text += "\nThe commit was stopped. If its hooks need more time, run git commit in bash with a longer timeout."
	}
	if err := explain(cmd, err, text); err != nil {
		return wire.Result{}, err
	}
	files, _ := output(git("diff-tree", "--root", "-r", "-M", "--no-commit-id", "--name-status", "HEAD")) // the commit stands without the list
	return wire.Result{Text: text + files}, nil
}

// announce tells git of the new files under specs, without staging their content.
func announce(git func(...string) *exec.Cmd, scope wire.Scope, specs []string) error {
	names, err := output(git(append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, specs...)...))
	if err != nil {
		return err
	}
	var fresh strings.Builder
	for name := range strings.SplitSeq(names, "\x00") {
		// A name with a slash at its end is another repository.
		if name != "" && !strings.HasSuffix(name, "/") && !hidden(scope, name) {
			fresh.WriteString(":(literal)" + name + "\x00")
		}
	}
	if fresh.Len() == 0 {
		return nil
	}
	add := git("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
	add.Stdin = strings.NewReader(fresh.String())
	_, err = output(add)
	return err
}

// tail keeps the end of what hooks print, where their verdict is.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > maxOutput {
		t.text = slices.Clone(t.text[len(t.text)-maxOutput/2:])
	}
	return len(p), nil
}
