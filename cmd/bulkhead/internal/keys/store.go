package keys

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/workers/sdk/plain"
)

const (
	storeVersion = 1
	maxStore     = 4 << 20
	// lockPatience outlasts another instance's renewal of a token.
	lockPatience = time.Minute
)

// Secret is a key, or a sign-in whose tokens are renewed.
type Secret struct {
	Key    string       `json:"key,omitempty"`
	SignIn *oauth.Grant `json:"sign_in,omitempty"`
}

// Entry is one provider's secret for one origin.
type Entry struct {
	Provider string `json:"provider"`
	Origin   string `json:"origin"`
	// InFile is nil when the secret is in the keyring.
	InFile *Secret `json:"secret,omitempty"`
	// Stale says that the keyring still has an earlier secret, which it would not let be replaced.
	Stale bool `json:"stale_in_keyring,omitempty"`
}

func (e Entry) inRing() bool { return e.InFile == nil || e.Stale }

// versioned is the file, with Entries, or one item of the keyring, with a Secret.
type versioned struct {
	Version int     `json:"version"`
	Entries []Entry `json:"keys,omitempty"`
	Secret
}

// Store is the stored keys. Its file lists them all, so the keyring is asked only for what it has.
type Store struct {
	dir  string
	ring ring
}

// Open creates nothing.
func Open() (*Store, error) {
	state, err := desktop.StateDir()
	if err != nil {
		return nil, err
	}
	return &Store{filepath.Join(state, "keys"), systemRing{ringPatience}}, nil
}

func (s *Store) file() string { return filepath.Join(s.dir, "keys.json") }

// Place says where an entry's secret rests.
func (s *Store) Place(e Entry) string {
	if e.InFile == nil {
		return "the system keyring"
	}
	return s.file()
}

// List returns the entries, the latest last.
func (s *Store) List() ([]Entry, error) {
	info, err := os.Stat(s.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !private(info) {
		return nil, fmt.Errorf("%s is open to other users, so its keys are not used\nReplace any key that they may have read, and run `chmod 600` on the file.", s.file())
	}
	text, err := plain.ReadText(s.file(), maxStore)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", s.file(), err)
	}
	stored, err := parseStored(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", s.file(), err)
	}
	return stored.Entries, nil
}

// InFile returns the keys and tokens that can be had without the keyring, which might ask to be unlocked.
func (s *Store) InFile() (secrets []string) {
	entries, _ := s.List() // whoever needs a key is told of a fault
	for _, e := range entries {
		if e.InFile == nil {
			continue
		}
		if secrets = append(secrets, e.InFile.Key); e.InFile.SignIn != nil {
			secrets = append(secrets, e.InFile.SignIn.Access, e.InFile.SignIn.Refresh)
		}
	}
	return secrets
}

// parseStored does not pass on the parser's error, which may quote a secret.
func parseStored(text string) (v versioned, _ error) {
	err := json.Unmarshal([]byte(text), &v)
	switch {
	case v.Version > storeVersion:
		return v, errors.New("was written by a later Bulkhead\nUse that version.")
	case err != nil || v.Version < 1:
		return v, errors.New("is damaged\nMove it away, and run `bulkhead login` again.")
	}
	return v, nil
}

// Put stores a secret for a provider at an address, and says where in a sentence.
func (s *Store) Put(ctx context.Context, provider, address string, secret Secret) (report string, err error) {
	origin, err := Origin(address)
	if err != nil {
		return "", err
	}
	err = s.locked(ctx, func(entries []Entry) error {
		entry := Entry{Provider: provider, Origin: origin}
		i := slices.IndexFunc(entries, entry.same)
		refusal := s.keep(&entry, secret, i >= 0 && entries[i].inRing())
		report = fmt.Sprintf("The key for %s at %s is stored in %s", provider, origin, s.Place(entry))
		if refusal != nil {
			report += fmt.Sprintf(", which only you can read. The system keyring was not used: %v", refusal)
		}
		report += "."
		if entry.Stale {
			report += " The earlier key is still in the keyring, and is not used."
		}
		return s.write(append(slices.DeleteFunc(entries, entry.same), entry))
	})
	return report, err
}

func (e Entry) same(other Entry) bool {
	return e.Provider == other.Provider && e.Origin == other.Origin
}

func (e Entry) account() string { return e.Provider + " " + e.Origin }

// keep puts a secret in the keyring. If that refuses, the secret goes in the entry.
func (s *Store) keep(e *Entry, secret Secret, wasInRing bool) (refusal error) {
	item, refusal := json.Marshal(versioned{Version: storeVersion, Secret: secret})
	if refusal == nil {
		refusal = s.ring.set(e.account(), string(item))
	}
	if e.InFile, e.Stale = nil, false; refusal != nil {
		e.InFile, e.Stale = &secret, wasInRing
	}
	return refusal
}

func (s *Store) secret(ctx context.Context, e Entry) (Secret, error) {
	if e.InFile != nil {
		return *e.InFile, nil
	}
	text, err := s.ring.get(ctx, e.account())
	if err != nil {
		return Secret{}, fmt.Errorf("cannot get the key for %s from the system keyring: %w\nUnlock the keyring, or run `%s` again.", e.Provider, err, loginCommand(e.Provider))
	}
	item, err := parseStored(text)
	if err != nil {
		return Secret{}, fmt.Errorf("the keyring's item for %s %w", e.Provider, err)
	}
	return item.Secret, nil
}

// Remove forgets an entry, and returns its secret if that could still be read.
func (s *Store) Remove(ctx context.Context, which Entry) (secret Secret, err error) {
	err = s.locked(ctx, func(entries []Entry) error {
		i := slices.IndexFunc(entries, which.same)
		if i < 0 {
			return nil
		}
		secret, _ = s.secret(ctx, entries[i]) // a damaged one must go too
		var left error
		if entries[i].inRing() {
			if err := s.ring.remove(which.account()); err != nil {
				left = fmt.Errorf("the key for %s is no longer used, but is still in the system keyring: %w\nDelete the item %q of %s there.", which.Provider, err, which.account(), ringService)
			}
		}
		return errors.Join(s.write(slices.Delete(entries, i, i+1)), left)
	})
	return secret, err
}

// locked runs change with the entries as they are once no other instance is changing them.
func (s *Store) locked(ctx context.Context, change func([]Entry) error) error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
	defer lock.Close()
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	// A free lock is taken even if ctx has ended, so that a token which was just renewed is kept.
	if free, _ := lock.TryLock(); !free {
		if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
			return fmt.Errorf("cannot lock %s: %w\nAnother Bulkhead may be changing the keys.", lock.Path(), err)
		}
	}
	entries, err := s.List()
	if err != nil {
		return err
	}
	return change(entries)
}

// write also keeps the file "stored", without which the supervisor does not ask for a key.
func (s *Store) write(entries []Entry) error {
	content, err := json.MarshalIndent(versioned{Version: storeVersion, Entries: entries}, "", "  ")
	if err != nil {
		return err
	}
	// One name will do under the lock, and a crash then leaves no copy that outlives a logout.
	draft, marker := s.file()+".new", filepath.Join(s.dir, "stored")
	_ = os.Remove(draft)
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(content, '\n'))
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(draft, s.file())
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	if len(entries) == 0 {
		return os.RemoveAll(marker)
	}
	return os.WriteFile(marker, nil, 0o600)
}
