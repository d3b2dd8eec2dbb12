package ferry

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// uncommitted is the subject of the commit that holds what the work tree had beyond HEAD.
const uncommitted = "Keep the uncommitted work of a Bulkhead session"

// git runs that program in one folder.
type git struct {
	dir string
	env []string
}

func newGit(dir string, environ []string) git {
	return git{dir, environ}.with("GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_NO_LAZY_FETCH=1",
		"GIT_AUTHOR_NAME=Bulkhead", "GIT_AUTHOR_EMAIL=bulkhead@localhost", "GIT_COMMITTER_NAME=Bulkhead", "GIT_COMMITTER_EMAIL=bulkhead@localhost")
}

func (g git) with(env ...string) git { return git{g.dir, slices.Concat(g.env, env)} }

func (g git) stream(in io.Reader, out io.Writer, args ...string) error {
	cmd := exec.Command("git", slices.Concat([]string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false",
		"-c", "core.splitIndex=false", "-c", "core.safecrlf=false"}, args)...)
	var said bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = g.dir, g.env, in, out, &said
	if err := cmd.Run(); errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not installed")
	} else if err != nil {
		return fmt.Errorf("git %s: %.1000s", args[0], cmp.Or(strings.TrimSpace(said.String()), err.Error()))
	}
	return nil
}

func (g git) feed(in string, args ...string) (string, error) {
	var out strings.Builder
	err := g.stream(strings.NewReader(in), &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (g git) run(args ...string) (string, error) { return g.feed("", args...) }

// ask returns nothing where git has no answer.
func (g git) ask(args ...string) string {
	if answer, err := g.run(args...); err == nil {
		return answer
	}
	return ""
}

func (g git) resolve(name string) string { return g.ask("rev-parse", "--quiet", "--verify", name) }

// take adds a pack to the repository. git reads no further than the pack's end, so in need not close.
func (g git) take(in *os.File, options ...string) error {
	return g.stream(in, io.Discard, append([]string{"index-pack", "--stdin", "--max-input-size=" + strconv.Itoa(MaxPack)}, options...)...)
}

// aside returns a git that writes its index and its objects in temp, and so changes nothing in the repository.
func (g git) aside(temp string) (git, error) {
	var paths [2]string
	for i, name := range []string{"index", "objects"} {
		path, err := g.run("rev-parse", "--git-path", name)
		if err != nil {
			return g, err
		} else if paths[i] = path; !filepath.IsAbs(path) {
			paths[i] = filepath.Join(g.dir, path)
		}
	}
	index, objects := filepath.Join(temp, "index"), filepath.Join(temp, "objects")
	err := errors.Join(os.RemoveAll(index), os.RemoveAll(index+".lock"), copyIndex(paths[0], index), os.MkdirAll(filepath.Join(objects, "info"), 0o700))
	if err == nil {
		err = os.WriteFile(filepath.Join(objects, "info", "alternates"), []byte(paths[1]+"\n"), 0o600)
	}
	return g.with("GIT_INDEX_FILE="+index, "GIT_OBJECT_DIRECTORY="+objects), err
}

// copyIndex keeps its time, by which git knows the entries that it must not trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(to, content, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// snapshot returns the tree of the files under g.dir as they stand, less what is ignored or hidden. g must be aside.
func (g git) snapshot(hidden []string) (tree string, left []string, _ error) {
	changed, err := g.run("ls-files", "-z", "--modified", "--deleted")
	if err != nil {
		return "", nil, err
	}
	others, err := g.run("ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return "", nil, err
	}
	var added strings.Builder
	for name := range strings.FieldsFuncSeq(others, func(r rune) bool { return r == 0 }) {
		// With a slash it is a repository of its own.
		if !strings.HasSuffix(name, "/") && !slices.Contains(hidden, filepath.Join(g.dir, name)) {
			added.WriteString(name + "\x00")
		} else if len(left) < maxLeft {
			left = append(left, name)
		}
	}
	if changed != "" {
		_, err = g.run("add", "--update", "--", ".")
	}
	if err == nil {
		_, err = g.feed(added.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	if err == nil && len(hidden) > 0 { // a command may once have put one in the index
		_, err = g.feed(strings.Join(hidden, "\x00")+"\x00", "update-index", "--force-remove", "-z", "--stdin")
	}
	if err == nil {
		tree, err = g.run("write-tree")
	}
	return tree, left, err
}

// split takes a branch's tip apart again, into a commit and the files on top of it.
func (g git) split(tip string) (head, tree string) {
	if head = tip; strings.HasSuffix(g.ask("cat-file", "commit", tip), "\n\n"+uncommitted) {
		head = g.resolve(tip + "^")
	}
	return head, g.resolve(tip + "^{tree}")
}

// join is the reverse of split.
func (g git) join(head, tree string) (tip string, _ error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", uncommitted, tree}
	if head == "" {
		return g.run(args...)
	} else if g.resolve(head+"^{tree}") == tree {
		return head, nil
	}
	return g.run(append(args, "-p", head)...)
}
