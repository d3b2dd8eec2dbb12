package host

import (
	"errors"
	"os"
	"path/filepath"

	"bulkhead/cmd/bulkhead/internal/history"
)

// Served has the size of the ledger of each session that a Host made, by id.
func Served() (map[string]int64, error) {
	store, err := history.Store()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(string(store))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, entry := range entries {
		folder := filepath.Join(string(store), entry.Name())
		if _, err := os.Stat(filepath.Join(folder, recordFile)); err != nil {
			continue
		} else if ledger, err := os.Stat(filepath.Join(folder, ledgerFile)); err == nil {
			sizes[entry.Name()] = ledger.Size()
		}
	}
	return sizes, nil
}
