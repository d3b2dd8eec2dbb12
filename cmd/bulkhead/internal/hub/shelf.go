package hub

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/workers/catalog/hub"
)

// Shelf is the user's or a project's folder of skills.
type Shelf struct {
	// Top is the home folder or the workspace, free of links.
	Top     string
	Project bool
}

// dir is the folder's path.
func (s Shelf) dir() string { return filepath.Join(s.Top, ".agents", "skills") }

func (s Shelf) scope() string {
	if s.Project {
		return "project"
	}
	return "user"
}

// open follows the user's links anywhere. A project's must lead to another folder of skills in the project.
func (s Shelf) open(create bool) (*os.Root, error) {
	if !s.Project {
		if create {
			if err := os.MkdirAll(s.dir(), 0o755); err != nil {
				return nil, err
			}
		}
		return os.OpenRoot(s.dir())
	}
	below := ".agents/skills"
	if real, err := filepath.EvalSymlinks(s.dir()); err == nil {
		inside, _ := filepath.Rel(s.Top, real) // a failure is not a plain path
		if below = filepath.ToSlash(inside); hub.CheckPath(below) != nil || filepath.Base(real) != "skills" {
			return nil, fmt.Errorf("%s is a link to %s, which is not a folder named skills in this project", s.dir(), real)
		}
	}
	return descendAll(s.Top, below, create)
}

// pins reads the lock file. Without the folder there are none.
func (s Shelf) pins() (map[string]pin, error) {
	root, err := s.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	l, err := readLock(root)
	if err != nil {
		return nil, fmt.Errorf("in %s: %w", s.dir(), err)
	}
	return l.Skills, nil
}

// stateFile is a path in the hub's part of the state folder, which no worker can reach.
func stateFile(name string) (string, error) {
	state, err := desktop.StateDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(state, "hub", name), os.MkdirAll(filepath.Join(state, "hub"), 0o700)
}

// alone runs change while no other console changes what is installed.
func alone(ctx context.Context, change func() error) error {
	file, err := stateFile("lock")
	if err != nil {
		return err
	}
	held := flock.New(file)
	if _, err := held.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer held.Close()
	return change()
}

// change gives edit the folder and its lock file.
func (s Shelf) change(ctx context.Context, edit func(*os.Root, lock) error) error {
	return alone(ctx, func() error {
		root, err := s.open(true)
		if err != nil {
			return err
		}
		defer root.Close()
		l, err := readLock(root)
		if err != nil {
			return err
		}
		return edit(root, l)
	})
}

// mark is a file that exists if the user has named this source themselves. A lock file cannot say so, since a model may write it.
func (s Shelf) mark(from hub.Source) (string, error) {
	return stateFile(fmt.Sprintf("chosen-%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.Top, from.Git, from.Folder))))
}

func (s Shelf) chosen(from hub.Source) bool {
	file, err := s.mark(from)
	if err == nil {
		_, err = os.Lstat(file)
	}
	return err == nil
}

func (s Shelf) choose(from hub.Source) error {
	file, err := s.mark(from)
	if err != nil {
		return err
	}
	return os.WriteFile(file, nil, 0o600)
}

// keptFolder holds the copies that had edits when they were replaced or removed.
const keptFolder = ".kept"

// retire deletes a folder that has left its place, unless it differs from these files. It then says where that is kept.
func (s Shelf) retire(root *os.Root, spare, name string, files map[string]string) (string, error) {
	if look(root, spare).edits(files) == nil {
		return "", root.RemoveAll(spare)
	}
	kept := filepath.Join(keptFolder, name+time.Now().Format("-20060102-150405-")+strings.ToLower(spare[len(spare)-4:]))
	folder, err := descend(root, keptFolder, true)
	if err == nil {
		err = errors.Join(folder.Close(), root.Rename(spare, kept))
	}
	if err != nil {
		kept = spare
	}
	return "Your copy is kept in " + filepath.Join(s.dir(), kept) + ".", nil
}

// The states of an installed skill.
const (
	Intact   = "intact"
	Changed  = "changed"
	Missing  = "missing"
	Unpinned = "unpinned"
)

// Skill is one folder of a shelf, or one pin of its lock file.
type Skill struct {
	Name  string `json:"name"`
	Scope string `json:"scope"`
	State string `json:"state"`
	hub.Source
	Commit string   `json:"commit,omitempty"`
	SHA256 string   `json:"sha256,omitempty"`
	Edits  []string `json:"edits,omitempty"`
}

// List compares each pinned skill with its pin, and names the other folders.
func (s Shelf) List() (all []Skill, _ error) {
	pins, err := s.pins()
	if err != nil || pins == nil {
		return nil, err
	}
	root, err := s.open(false)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	for name, p := range pins {
		now := look(root, name)
		one := Skill{Name: name, Scope: s.scope(), State: Intact, Source: p.Source, Commit: p.Commit, SHA256: p.SHA256, Edits: now.edits(p.Files)}
		if !now.exists {
			one.State = Missing
		} else if one.Edits != nil || now.hash() != p.SHA256 {
			one.State = Changed
		}
		all = append(all, one)
	}
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if _, pinned := pins[entry.Name()]; !pinned && entry.Name()[0] != '.' && !entry.Type().IsRegular() {
			all = append(all, Skill{Name: entry.Name(), Scope: s.scope(), State: Unpinned})
		}
	}
	slices.SortFunc(all, func(a, b Skill) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Remove takes an installed skill away. One with edits needs force, and is then kept aside.
func (s Shelf) Remove(ctx context.Context, name string, force bool) (said string, _ error) {
	if _, err := s.pinOf(name); err != nil {
		return "", err
	}
	err := s.change(ctx, func(root *os.Root, l lock) error {
		old, now, spare := l.Skills[name], look(root, name), spareName()
		if edits := now.edits(old.Files); edits != nil && !force {
			return edited(name, edits)
		} else if now.exists {
			if err := root.Rename(name, spare); err != nil {
				return err
			}
		}
		delete(l.Skills, name)
		if err := l.write(root); err != nil {
			_ = root.Rename(spare, name) // there may be none
			return err
		}
		kept, err := s.retire(root, spare, name, old.Files)
		said = strings.TrimSpace("Removed " + name + ". " + kept)
		return err
	})
	return said, err
}

func (s Shelf) pinOf(name string) (pin, error) {
	pins, err := s.pins()
	p, ok := pins[name]
	if err == nil && !ok {
		err = fmt.Errorf("no skill named %.80q was installed in %s\n`bulkhead skill list` shows what was.", name, s.dir())
	}
	return p, err
}

func edited(name string, edits []string) error {
	return fmt.Errorf("%s has been changed here, and stays as it is: %s\nWith --force, your copy is kept aside.", name, some(edits, 10))
}
