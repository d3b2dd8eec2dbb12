package history

import (
	"errors"
	"io/fs"
	"path/filepath"

	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const planFile = "plan.md"

// Plan returns the latest plan of the session with exactly this id, and its file. It is empty if there is none.
func Plan(id string) (plan, file string, err error) {
	store, err := storeDir()
	if err != nil {
		return "", "", err
	}
	file = filepath.Join(store, id, planFile)
	data, err := plain.ReadFile(file, wire.MaxMessage)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return string(data), file, err
}
