package hub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/sdk/plain"
)

const (
	// lockFile lies among the skills, or in an installed server's folder.
	lockFile    = ".bulkhead-lock.json"
	lockVersion = 1
)

// lock is the format of lockFile.
type lock struct {
	Version int            `json:"version"`
	Skills  map[string]pin `json:"skills,omitempty"`
	Server  *serverPin     `json:"server,omitempty"`
}

// pin is a skill as it was installed.
type pin struct {
	hub.Source
	// Catalogue says that the source came from one, and is looked up again for an update.
	Catalogue bool   `json:"catalogue,omitempty"`
	Commit    string `json:"commit,omitempty"`
	SHA256    string `json:"sha256"`
	// Files has the SHA-256 of each.
	Files map[string]string `json:"files"`
}

// serverPin is an npm package as it was installed. npm's own lock file, beside it, has its dependencies.
type serverPin struct {
	Name      string `json:"name"`
	Package   string `json:"package"`
	Version   string `json:"version"`
	Integrity string `json:"integrity"`
	SHA256    string `json:"sha256"`
}

func readLock(in *os.Root) (lock, error) {
	content, err := readPlain(in, lockFile, hub.MaxDocument)
	if errors.Is(err, fs.ErrNotExist) {
		return lock{Version: lockVersion, Skills: map[string]pin{}}, nil
	} else if err != nil {
		return lock{}, err
	}
	return parseLock(content)
}

func parseLock(content []byte) (lock, error) {
	var l lock
	text, err := plain.Text(content)
	if err == nil {
		err = json.Unmarshal([]byte(text), &l)
	}
	if l.Version != lockVersion && (err == nil || l.Version != 0) {
		return lock{}, fmt.Errorf("%s is of version %d, and this Bulkhead reads version %d", lockFile, l.Version, lockVersion)
	} else if err != nil {
		return lock{}, fmt.Errorf("%s is damaged: %w", lockFile, err)
	}
	for name := range l.Skills {
		if err := hub.CheckName(name); err != nil {
			return lock{}, fmt.Errorf("%s has %.80q: %w", lockFile, name, err)
		}
	}
	if l.Skills == nil {
		l.Skills = map[string]pin{}
	}
	return l, nil
}

func (l lock) write(in *os.Root) error {
	content, _ := json.MarshalIndent(l, "", "  ") // it is only text
	if len(content) >= hub.MaxDocument {
		return fmt.Errorf("%s would be over the limit of %d MiB", lockFile, hub.MaxDocument>>20)
	}
	return replaceFile(in, lockFile, append(content, '\n'))
}
