package shell

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/internal/ignore"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

// ignored has git pass hidden files by in any repository, also in one that the shell has no private copy of.
// Otherwise `git add -A` fails on a masked file and commits an unmasked one, and `git clean` deletes it.
type ignored struct {
	mu sync.Mutex
	// rules are those in the file.
	rules string
}

// into names, in env, a file of the user's global ignore rules and one for each hidden file.
func (g *ignored) into(env []string, within wire.Scope) []string {
	rules := hiddenRules(within)
	if rules == "" || within.Scratch == "" {
		return env
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	file := filepath.Join(within.Scratch, ".gitignore-hidden")
	if _, err := os.Lstat(file); err != nil || rules != g.rules {
		_ = os.Remove(file) // a command may have put anything there
		if os.WriteFile(file, []byte(globalRules(within.Workspace)+"\n"+rules), 0o600) != nil {
			return env
		}
		g.rules = rules
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	n := strconv.Itoa(count)
	return append(withVariable(slices.Clone(env), "GIT_CONFIG_COUNT", strconv.Itoa(count+1)),
		"GIT_CONFIG_KEY_"+n+"=core.excludesFile", "GIT_CONFIG_VALUE_"+n+"="+file)
}

// hiddenRules names each hidden file from the top of its repository, or of the workspace if it has none yet.
func hiddenRules(within wire.Scope) string {
	var rules strings.Builder
	for _, path := range within.Hidden {
		if _, ok := scope.Within(within.Workspace, path); !ok || slices.Contains(strings.Split(filepath.ToSlash(path), "/"), ".git") {
			continue
		}
		top := within.Workspace
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(filepath.Join(dir, ".git", "HEAD")); err == nil || isFile(filepath.Join(dir, ".git")) {
				top = dir
				break
			}
		}
		rules.WriteString(literalFrom(top, path) + "\n")
		// Where all paths show, a repository above the workspace may be none of the project's.
		if len(top) < len(within.Workspace) {
			rules.WriteString(literalFrom(within.Workspace, path) + "\n")
		}
	}
	return rules.String()
}

func literalFrom(top, path string) string {
	return ignore.Literal(filepath.ToSlash(strings.TrimPrefix(path, top+string(filepath.Separator))))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// globalRules reads the file that git would use otherwise.
func globalRules(workspace string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "config", "--path", "core.excludesFile")
	git.Dir, git.WaitDelay = workspace, time.Second
	out, _ := git.Output() // it fails if none is set
	path := strings.TrimSuffix(string(out), "\n")
	if !filepath.IsAbs(path) {
		path = filepath.Join(workspace, path)
	}
	text, _ := plain.ReadText(path, ignore.MaxFile) // git, too, goes on without one that it cannot read
	return text
}
