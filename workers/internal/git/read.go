package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	defaultCommits = 20
	maxCommits     = 500
)

// plainDiff turns off all that would run a program or enter a submodule's work tree.
func plainDiff() []string {
	return []string{"--no-ext-diff", "--no-textconv", "--no-color", "--submodule=short", "--ignore-submodules=dirty", "--src-prefix=a/", "--dst-prefix=b/"}
}

func status(ctx context.Context, call sdk.Call, args catalog.GitStatusArgs) (wire.Result, error) {
	return query{
		args:  []string{"status", "--long", "--no-column", "--ignore-submodules=dirty", "--untracked-files=normal"},
		paths: args.Paths, files: true,
	}.run(ctx, call.Scope)
}

func diff(ctx context.Context, call sdk.Call, args catalog.GitDiffArgs) (wire.Result, error) {
	q := query{args: append([]string{"diff", "--relative"}, plainDiff()...), revision: args.Revision, paths: args.Paths, files: true, empty: "No differences."}
	if args.Staged {
		q.args = append(q.args, "--cached")
	} else if args.Revision == "" {
		q.empty = "No unstaged changes. Staged changes and untracked files are not counted."
	}
	if args.Stat {
		q.args = append(q.args, "--stat=200", "--stat-graph-width=10")
	}
	return q.run(ctx, call.Scope)
}

func log(ctx context.Context, call sdk.Call, args catalog.GitLogArgs) (wire.Result, error) {
	if args.Limit < 0 {
		return wire.Result{}, errors.New("the limit is negative")
	} else if len(args.Grep) > maxWord {
		return wire.Result{}, fmt.Errorf("grep is longer than %d bytes", maxWord)
	}
	q := query{revision: args.Revision, paths: args.Paths, files: args.Patch, empty: "No commits match.",
		args: []string{"log", "--no-color", "--no-show-signature", "--date=short", "--max-count=" + strconv.Itoa(min(cmp.Or(args.Limit, defaultCommits), maxCommits))}}
	if args.Patch {
		q.args = slices.Concat(q.args, plainDiff(), []string{"--format=medium", "--patch", "--relative"})
	} else {
		q.args = append(q.args, "--format=%h %ad %an:%d %s")
	}
	if args.Patch && len(args.Paths) == 0 { // leaving out a file must not leave out commits
		q.args = append(q.args, "--full-history", "--sparse")
	}
	if args.Grep != "" {
		q.args = append(q.args, "--fixed-strings", "--regexp-ignore-case", "--grep="+args.Grep)
	}
	return q.run(ctx, call.Scope)
}

// query is one reading git command.
type query struct {
	args     []string
	revision string
	paths    []string
	// files says that the output has files' names or contents, so hidden ones must be left out.
	files bool
	// empty is said when git says nothing.
	empty string
}

func (q query) run(ctx context.Context, scope wire.Scope) (wire.Result, error) {
	args, err := q.arguments(scope)
	if err != nil {
		return wire.Result{}, err
	}
	options, err := inert(ctx, scope.Workspace)
	if err != nil {
		return wire.Result{}, err
	}
	var barred []string
	var note string
	if err = refuseBarred(scope, q.paths); err == nil && len(scope.Barred) > 0 && q.files && q.args[0] != "status" {
		args = slices.Insert(args, 1, "--no-renames") // a merge would show a barred file's lines under its new name
		barred, note, err = withoutBarred(ctx, scope, options, args, q.revision)
	}
	if err != nil {
		return wire.Result{}, err
	}
	text, err := output(program(ctx, scope.Workspace, "git", slices.Concat(options, args, barred)...))
	if errors.Is(err, errTooLong) {
		text += "\n[" + strings.ReplaceAll(err.Error(), "\n", ". ") + "]"
	} else if err != nil {
		// Outside a repository, git diff prints its whole usage.
		if _, absent := output(program(ctx, scope.Workspace, "git", "rev-parse", "--git-dir")); absent != nil && ctx.Err() == nil {
			err = absent
		}
		return wire.Result{}, err
	}
	if text = cmp.Or(strings.ToValidUTF8(text, "\ufffd"), q.empty); note != "" {
		text = strings.TrimRight(text, "\n") + "\n" + note
	}
	return wire.Result{Text: text}, nil
}

func (q query) arguments(scope wire.Scope) ([]string, error) {
	args := slices.Clone(q.args)
	if len(q.revision) > maxWord {
		return nil, fmt.Errorf("the revision is longer than %d bytes", maxWord)
	} else if q.revision != "" {
		// After a colon comes a file, which could be a hidden one.
		if q.revision[0] == '-' || strings.ContainsAny(q.revision, ":\x00\n") {
			return nil, fmt.Errorf("%.200q is not a commit or a range\nGive a branch, tag or hash, such as HEAD~2 or main..HEAD. Files go in paths.", q.revision)
		}
		args = append(args, q.revision)
	}
	specs, err := pathspecs(scope, q.paths)
	if q.files {
		// The rest of a larger repository's work tree is absent, and would look deleted.
		if len(specs) == 0 && q.args[0] != "log" {
			specs = []string{"."}
		}
		for _, path := range scope.Hidden {
			if relative, inside := inWorkspace(scope, path); inside {
				specs = append(specs, ":(exclude,literal)"+relative)
			}
		}
	}
	return slices.Concat(args, []string{"--"}, specs), err
}

// inert returns options under which no setting makes git run a program.
func inert(ctx context.Context, dir string) ([]string, error) {
	settings := []string{"core.fsmonitor=", "core.hooksPath=/dev/null", "core.quotePath=false", "color.status=false", "advice.statusHints=false",
		"status.submoduleSummary=false", "status.relativePaths=true", "diff.autoRefreshIndex=true", "log.follow=false", "protocol.allow=never"}
	// It fails when there are none. Any other fault shows in the command that follows.
	filters, _ := output(program(ctx, dir, "git", "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|smudge|process|required)$`))
	for name := range strings.SplitSeq(filters, "\x00") {
		if strings.Contains(name, "=") {
			return nil, fmt.Errorf("cannot turn off the repository's %.200q\nRun git in bash instead.", name)
		} else if name != "" {
			settings = append(settings, name+"=")
		}
	}
	options := []string{"--no-pager"}
	for _, setting := range settings {
		options = append(options, "-c", setting)
	}
	return options, nil
}
