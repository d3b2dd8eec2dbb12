package gitsync

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// plainSettings are those of a repository that say how its files lie on disk. None names a program.
const plainSettings = `^core\.(autocrlf|eol|symlinks|filemode|ignorecase|precomposeunicode)$`

// plainGit runs git on the worktree's files, index and HEAD, from a git folder
// that has none of the repository's config or hooks. So no filter can run.
func (w worktree) plainGit(ctx context.Context, args ...string) (string, error) {
	own, plain := w.own(), w.outer
	plain.dir = w.data + ".git"
	head, config := own.commit(ctx, "HEAD"), "[core]\nrepositoryformatversion = 1\n"
	if head == "" {
		return "", errors.New("its HEAD is not a commit")
	}
	if w.repo.SHA256 {
		config += "[extensions]\nobjectformat = sha256\n"
	}
	defer os.RemoveAll(plain.dir)
	if err := errors.Join(
		os.MkdirAll(plain.at("refs"), 0o700), os.MkdirAll(plain.at("info"), 0o700),
		os.WriteFile(plain.at("HEAD"), []byte(head+"\n"), 0o600), os.WriteFile(plain.at("config"), []byte(config), 0o600),
		os.WriteFile(plain.at("info", "exclude"), []byte(readText(own.shared("info", "exclude"))), 0o600),
	); err != nil {
		return "", err
	}
	set, _ := own.git(ctx, "", "config", "--null", "--get-regexp", plainSettings) // it fails if there are none
	var options []string
	for setting := range strings.FieldsFuncSeq(set, func(r rune) bool { return r == 0 }) {
		options = append(options, "-c", strings.Replace(setting, "\n", "=", 1))
	}
	plain.empty = w.path
	cmd := plain.command(ctx, append(options, args...)...)
	cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+own.shared("objects"), "GIT_INDEX_FILE="+own.at("index"), "GIT_OPTIONAL_LOCKS=0")
	var out bytes.Buffer
	err := run(cmd, nil, &out)
	return out.String(), err
}

// uncommitted lists the paths that may differ from HEAD, ignored files aside.
func (w worktree) uncommitted(ctx context.Context) (paths []string, err error) {
	// Git would look into a submodule by running there, under a config that a command wrote.
	status, err := w.plainGit(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(status, "\x00") {
		if len(line) > len("XY ") {
			paths = append(paths, line[len("XY "):])
		}
	}
	index, err := w.plainGit(ctx, "ls-files", "-z", "-v", "--stage")
	for line := range strings.SplitSeq(index, "\x00") {
		entry, path, _ := strings.Cut(line, "\t")
		if strings.HasPrefix(entry, "H 160000") {
			if inside, _ := os.ReadDir(filepath.Join(w.path, path)); len(inside) > 0 {
				paths = append(paths, path+"/")
			}
		} else if entry != "" && entry[0] != 'H' && entry[0] != 'M' { // status was told to pass over it
			paths = append(paths, path)
		}
	}
	return paths, err
}
