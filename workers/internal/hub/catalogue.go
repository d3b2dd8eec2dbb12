package hub

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/internal/text"
)

const maxEntries = 5000

func catalogue(ctx context.Context, client *http.Client, from string) ([]hub.Entry, error) {
	read := func(address string) ([]byte, error) { return get(ctx, client, address) }
	if from == hub.Given {
		read = os.ReadFile
	}
	content, err := read(from)
	if err != nil {
		return nil, err
	}
	return parseCatalogue(content)
}

func parseCatalogue(content []byte) ([]hub.Entry, error) {
	// The version comes first, since a later one may have another shape.
	if head, err := decode[struct{ Version int }](content); err != nil {
		return nil, err
	} else if head.Version != hub.CatalogueVersion {
		return nil, fmt.Errorf("its version is %d, and this Bulkhead reads version %d", head.Version, hub.CatalogueVersion)
	}
	whole, err := decode[struct{ Skills []hub.Entry }](content)
	if err != nil {
		return nil, err
	} else if len(whole.Skills) > maxEntries {
		return nil, fmt.Errorf("it has over %d skills", maxEntries)
	}
	seen := map[string]bool{}
	for i := range whole.Skills {
		e := &whole.Skills[i]
		e.Name, e.SHA256, e.Description = strings.ToLower(strings.TrimSpace(e.Name)), strings.ToLower(e.SHA256), text.Clip(e.Description, 1024)
		if err := checkEntry(*e, seen[e.Name]); err != nil {
			return nil, fmt.Errorf("skill %d, %.64q: %w", i+1, e.Name, err)
		}
		seen[e.Name] = true
	}
	return whole.Skills, nil
}

func checkEntry(e hub.Entry, seen bool) error {
	switch sum, err := hex.DecodeString(e.SHA256); {
	case hub.CheckName(e.Name) != nil:
		return hub.CheckName(e.Name)
	case seen:
		return errors.New("another has that name")
	case (e.Git == "") == (e.Folder == ""):
		return errors.New("it needs either git or folder")
	case e.Folder != "" && (e.Ref+e.Path != "" || hub.CheckPath(e.Folder) != nil):
		return errors.New("folder must be a path below the catalogue's own folder, with no ref or path")
	case e.SHA256 != "" && (err != nil || len(sum) != 32):
		return errors.New("sha256 must be 64 hexadecimal digits")
	}
	return nil
}
