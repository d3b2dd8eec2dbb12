package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"bulkhead/workers/catalog/hub"
)

// Wish is a skill to install: from Source, or else the catalogue's of this Name.
type Wish struct {
	hub.Source
	Name string
	// SHA256, if set, is the hash that its content must have.
	SHA256 string
	// Force replaces a copy that has edits, or another source.
	Force bool

	// chosen says that the user has named Source, and listed that the catalogue has.
	chosen, listed bool
}

// fetched is a skill in an errand's workspace.
type fetched struct {
	hub.Skill
	tree
	files *os.Root
}

// Add installs a skill, and says what it did.
func (h *Hub) Add(ctx context.Context, to Shelf, w Wish) (string, error) {
	if w.chosen = w.Source != (hub.Source{}); !w.chosen {
		listed, err := h.listed(ctx, w.Name)
		if err != nil {
			return "", err
		}
		listed.Force, listed.SHA256 = w.Force, cmp.Or(w.SHA256, listed.SHA256)
		w = listed
	}
	return h.install(ctx, to, w)
}

// Update fetches an installed skill again. ref, if set, takes the place of its own.
func (h *Hub) Update(ctx context.Context, on Shelf, name, ref string, force bool) (string, error) {
	old, err := on.pinOf(name)
	if err != nil {
		return "", err
	}
	w := Wish{Source: old.Source, Name: name, chosen: on.chosen(old.Source)}
	switch {
	case ref != "" && old.Git == "":
		return "", fmt.Errorf("%s came from a folder, which has no ref", name)
	case ref != "":
		w.Ref = ref
	case old.Catalogue && h.Catalogue != "":
		if w, err = h.listed(ctx, name); err != nil {
			return "", err
		}
	case old.Folder != "" && !w.chosen:
		return "", fmt.Errorf("%s comes from the folder %.200q, which you have not named yourself\nIf it is the right one, give it to `bulkhead skill add`.", name, old.Folder)
	case old.Catalogue:
		w.listed = true
	}
	w.Force = force
	return h.install(ctx, on, w)
}

func (h *Hub) install(ctx context.Context, to Shelf, w Wish) (string, error) {
	e, err := h.errand()
	if err != nil {
		return "", err
	}
	defer e.close()
	f, err := e.fetch(ctx, w)
	if f.files != nil {
		defer f.files.Close()
	}
	if err != nil {
		return "", fmt.Errorf("cannot get the skill from %s: %w", Origin(w.Source), err)
	}
	pins, err := to.pins()
	if err != nil {
		return "", err
	}
	now, err := to.look(f.Name)
	if err != nil {
		return "", err
	}
	old, pinned := pins[f.Name]
	next, edits := pin{w.Source, w.listed, f.Commit, f.hash(), f.sums}, now.edits(old.Files)
	record := func(root *os.Root, l lock) error {
		if w.chosen {
			if err := to.choose(w.Source); err != nil {
				return err
			}
		}
		l.Skills[f.Name] = next
		return l.write(root)
	}
	samePlace := pinned && (old.Git == w.Git && old.Folder == w.Folder || old.Catalogue && w.listed)
	switch same := now.exists && now.edits(f.sums) == nil; {
	case samePlace && same && maps.Equal(now.executable, f.executable):
		return f.Name + " is up to date.", to.change(ctx, record)
	case w.Force || same: // nothing is lost
	case samePlace && edits != nil && old.SHA256 == next.SHA256:
		return f.Name + " has nothing new, and your changes stay: " + some(edits, 10) + ".", to.change(ctx, record)
	case pinned && !samePlace:
		return "", fmt.Errorf("a skill named %s is installed already, from %s\nUse --force to replace it.", f.Name, Origin(old.Source))
	case !pinned && now.exists:
		return "", fmt.Errorf("%s exists, and was not installed by this command\nWith --force, it is kept aside.", filepath.Join(to.dir(), f.Name))
	case edits != nil:
		return "", edited(f.Name, edits)
	}
	verb, done := "Install", "Installed"
	if pinned && now.exists {
		verb, done = "Update", "Updated"
	}
	if err := h.Agree(ctx, h.skillCard(to, w, f, old, now), verb+" "+f.Name+"?"); err != nil {
		return "", err
	}
	var kept string
	err = to.change(ctx, func(root *os.Root, l lock) error {
		staged := spareName()
		err := stage(f.files, root, staged, f.tree, hub.SkillLimits())
		if err == nil {
			err = swap(root, staged, f.Name)
		}
		if err != nil {
			return errors.Join(err, root.RemoveAll(staged))
		}
		// The old copy is looked at afresh, so that an edit made during the question is kept too.
		failed := record(root, l)
		kept, err = to.retire(root, staged, f.Name, old.Files)
		return cmp.Or(failed, err)
	})
	return strings.TrimSpace(fmt.Sprintf("%s %s in %s. %s", done, f.Name, to.dir(), kept)), err
}

func (e *errand) fetch(ctx context.Context, w Wish) (f fetched, err error) {
	job, own := hub.Job{Fetch: &w.Source}, []string{e.Catalogue}
	if w.chosen {
		own = append(own, w.Git)
	}
	if w.Folder != "" {
		job = hub.Job{Describe: filepath.Base(w.Folder)}
		f.leftOut, err = e.copyIn(w.Folder)
	} else if err = e.allow(w.Git, own...); w.Git != strings.TrimSpace(w.Git) {
		err = errors.New("its URL has spaces around it")
	}
	if err != nil {
		return f, err
	}
	answer, err := e.run(ctx, job)
	if err != nil || answer.Skill == nil {
		return f, cmp.Or(err, errNoAnswer)
	}
	f.Skill = *answer.Skill
	f.LeftOut = append(f.LeftOut, f.leftOut...)
	if f.files, err = e.out(); err == nil {
		f.tree, err = readTree(f.files, nil, hub.SkillLimits())
	}
	switch f.LeftOut = append(f.LeftOut, f.leftOut...); {
	case err != nil:
	case hub.CheckName(f.Name) != nil:
		err = fmt.Errorf("it is named %.80q, and %w", f.Name, hub.CheckName(f.Name))
	case w.Name != "" && w.Name != f.Name:
		err = fmt.Errorf("it is named %s, and not %s", f.Name, w.Name)
	case w.SHA256 != "" && !strings.EqualFold(w.SHA256, f.hash()):
		err = fmt.Errorf("its content has the hash %s, and not %s", f.hash(), w.SHA256)
	}
	return f, err
}

// copyIn puts a local folder's plain files where the sandbox can read them. The path is absolute, and must still be free of links.
func (e *errand) copyIn(folder string) (leftOut []string, _ error) {
	if real, err := filepath.EvalSymlinks(folder); err != nil {
		return nil, err
	} else if real != folder {
		return nil, errors.New("a link is on the way to it")
	}
	from, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	to, err := descendAll(e.dir, hub.Out, true)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	copied, err := readTree(from, to, hub.SkillLimits())
	return copied.leftOut, err
}

// Origin words a source.
func Origin(s hub.Source) string {
	text := cmp.Or(s.Folder, s.Git)
	if s.Path != "" {
		text += " --path " + s.Path
	}
	if s.Ref != "" {
		text += " --ref " + s.Ref
	}
	return text
}
