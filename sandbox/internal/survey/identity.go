package survey

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bulkhead/sandbox"
)

// maxDotfile bounds each of the user's git and ssh files. A larger one is left out.
const maxDotfile = 4 << 20

// persona is the user's git and ssh settings, on their way into the project's identity folder.
type persona struct {
	facts   sandbox.Facts
	environ []string
	home    string
	// dir is the identity folder, and files what it is to hold, by name.
	dir   string
	files map[string]string
}

// identity writes the harmless part of the user's settings where workers can read it.
func identity(f *sandbox.Facts, q sandbox.Query) error {
	project := filepath.Dir(f.Home)
	p := &persona{facts: *f, environ: q.Environ, home: lookup(q.Environ, "HOME"),
		dir: filepath.Join(project, "identity"), files: map[string]string{}}
	repo := p.repository()
	settings := append(authorOf(parseGitConfig(q.Git)), p.gitSettings(repo)...)
	p.files["gitconfig"] = p.gitConfig(settings)
	p.ssh()
	p.standIns(q.Program)

	f.Identity = sandbox.IdentityFacts{Dir: p.dir}
	for _, s := range authorOf(settings) {
		f.Identity.Author += s.String()
	}
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL"} {
		if value := lookup(q.Environ, name); value != "" {
			f.Identity.Env = append(f.Identity.Env, name+"="+value)
		}
	}
	err := writeAll(p.dir, p.files)
	if err == nil && (q.Signing || q.SSHAgent) {
		f.Identity.Keys, f.Identity.KeyEnv = p.signingKeys(settings, repo, q.Signing)
		f.Identity.KeyTemp = filepath.Join(project, "sign")
		err = os.MkdirAll(f.Identity.KeyTemp, 0o700)
	}
	if err != nil {
		return fmt.Errorf("cannot save your git settings for the sandbox: %w", err)
	}
	// This copy is for `git config --global` and git's libraries. The shell may have put anything in its way.
	_ = writeAll(f.Home, map[string]string{".config/git/config": p.files["gitconfig"]})
	return nil
}

// expand makes a path from a settings file absolute. A relative one starts at dir.
func (p *persona) expand(path, dir string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path, dir = rest, p.home
	}
	if filepath.IsAbs(path) {
		return path
	}
	if path == "" || dir == "" {
		return ""
	}
	return dir + string(filepath.Separator) + path // not cleaned: a link may precede ".."
}

// read returns a dotfile's text, through the user's own links but none of a
// worker's. trusted says that no worker could have written it.
func (p *persona) read(path string) (text string, trusted bool) {
	real, err := Resolve(path, p.facts.Writable())
	if err != nil {
		return "", false
	}
	seen, err := os.Lstat(real)
	if err != nil || !seen.Mode().IsRegular() || seen.Size() > maxDotfile {
		return "", false
	}
	file, err := os.OpenFile(real, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(seen, opened) {
		return "", false
	}
	data, _ := io.ReadAll(io.LimitReader(file, maxDotfile)) // a part serves as well
	return strings.TrimPrefix(string(data), "\ufeff"), !sandbox.Within(real, p.facts.Writable()...)
}

// carry returns the name under which workers find a file that a setting names, or "".
// A file from outside is copied in, unless a worker could have written the setting.
func (p *persona) carry(name, path string, trusted bool) string {
	real, err := Resolve(path, p.facts.Writable())
	if err != nil {
		return ""
	}
	if sandbox.Within(real, p.facts.Writable()...) {
		return real
	}
	if !trusted {
		return ""
	}
	p.files[name], _ = p.read(real)
	return filepath.Join(p.dir, name)
}

func (p *persona) variable(name, otherwise string) string {
	return cmp.Or(lookup(p.environ, name), otherwise)
}

// writeAll replaces those of the files under dir that differ, each at once, and follows no link out of dir.
func writeAll(dir string, files map[string]string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, text := range files {
		if holds(root, name, text) {
			continue
		}
		mode, draft := os.FileMode(0o600), name+"."+rand.Text()
		if slices.Contains([]string{"bin", "libexec"}, filepath.Dir(name)) {
			mode = 0o700
		}
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(draft, []byte(text), mode), root.Rename(draft, name)); err != nil {
			_ = root.Remove(draft)
			return err
		}
	}
	return nil
}

func holds(root *os.Root, name, text string) bool {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(len(text))+1))
	return err == nil && bytes.Equal(data, []byte(text))
}
