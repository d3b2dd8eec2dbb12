package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/sdk/plain"
)

// Search lists the catalogue's skills that have every word in their name or description.
func (h *Hub) Search(ctx context.Context, words []string) ([]hub.Entry, error) {
	if err := h.readCatalogue(ctx); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(h.entries), func(e hub.Entry) bool {
		text := strings.ToLower(e.Name + " " + e.Description)
		return slices.ContainsFunc(strings.Fields(strings.ToLower(strings.Join(words, " "))), func(word string) bool { return !strings.Contains(text, word) })
	}), nil
}

func (h *Hub) readCatalogue(ctx context.Context) (err error) {
	var answer hub.Answer
	switch {
	case h.entries != nil:
		return nil
	case h.Catalogue == "":
		return errors.New("no catalogue of skills is set\nName one with `bulkhead config set skill_catalogue URL-OR-PATH`, or add a skill by its git URL or its folder.")
	case filepath.IsAbs(h.Catalogue):
		answer, err = h.localCatalogue(ctx)
	default:
		answer, err = h.ask(ctx, h.Catalogue, hub.Job{Catalogue: h.Catalogue})
	}
	if err != nil {
		return fmt.Errorf("cannot read the catalogue %s: %w", lessQuery(h.Catalogue), err)
	}
	h.entries = append([]hub.Entry{}, answer.Entries...)
	return nil
}

func (h *Hub) localCatalogue(ctx context.Context) (hub.Answer, error) {
	content, err := plain.ReadFile(h.Catalogue, hub.MaxDocument)
	if err != nil {
		return hub.Answer{}, err
	}
	e, err := h.errand()
	if err != nil {
		return hub.Answer{}, err
	}
	defer e.close()
	if err := os.WriteFile(filepath.Join(e.dir, hub.Given), content, 0o600); err != nil {
		return hub.Answer{}, err
	}
	return e.run(ctx, hub.Job{Catalogue: hub.Given})
}

// lessQuery leaves out what may be a token.
func lessQuery(address string) string {
	before, _, _ := strings.Cut(address, "?")
	return before
}

// listed is the catalogue's word on a skill.
func (h *Hub) listed(ctx context.Context, name string) (Wish, error) {
	if err := h.readCatalogue(ctx); err != nil {
		return Wish{}, err
	}
	at := slices.IndexFunc(h.entries, func(e hub.Entry) bool { return e.Name == strings.ToLower(name) })
	if at < 0 {
		return Wish{}, fmt.Errorf("the catalogue has no skill named %.80q\nTry `bulkhead skill search`. A folder is written as ./NAME.", name)
	}
	e := h.entries[at]
	if e.Folder != "" {
		top, err := filepath.EvalSymlinks(filepath.Dir(h.Catalogue))
		if err != nil || !filepath.IsAbs(h.Catalogue) || hub.CheckPath(e.Folder) != nil {
			return Wish{}, fmt.Errorf("the catalogue gives a folder for %s, and only one on this machine can, below its own", e.Name)
		}
		e.Folder = filepath.Join(top, e.Folder)
	}
	return Wish{Source: e.Source, Name: e.Name, SHA256: e.SHA256, listed: true}, nil
}
