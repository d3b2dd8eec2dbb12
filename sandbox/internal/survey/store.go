package survey

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"bulkhead/sandbox"
)

// store makes the store's folder, and resolves the folders that are named for the index.
func store(f *sandbox.Facts, q sandbox.Query) error {
	// A session can do without the store, which says what is wrong when it is asked.
	if q.StoreDir != "" && os.MkdirAll(q.StoreDir, 0o700) == nil {
		f.Store, _ = Resolve(q.StoreDir, f.Writable())
	}
	for _, path := range q.Documents {
		real, err := Resolve(path, f.Writable())
		if errors.Is(err, fs.ErrNotExist) { // such as on a disk that is not mounted; `bulkhead index` says so
			real, f.Gone = path, append(f.Gone, path)
		} else if err != nil {
			return fmt.Errorf("cannot use the documents folder %q: %w", path, err)
		}
		f.Documents = append(f.Documents, real)
	}
	return nil
}
