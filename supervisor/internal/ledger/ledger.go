package ledger

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Ledger is one session's ledger, locked for writing. It is safe for concurrent use.
type Ledger struct {
	file   *os.File
	redact func([]byte) []byte
	key    ed25519.PrivateKey

	mu   sync.Mutex
	head Head
	// broken is set once the file may no longer hold what was appended.
	broken error
	// listed says that the file's name is on disk as well as its content.
	listed bool
}

// Open locks a session's ledger, making it if there is none, and gives visit
// each record so far. A last line that was cut short is moved to the file that
// setAside names. redact is applied to every body that is appended. It waits for
// the lock as long as patience.
func (s Store) Open(id ID, patience time.Duration, redact func([]byte) []byte, visit func(Record) error) (l *Ledger, setAside string, err error) {
	path := s.Path(id)
	key, err := s.Key()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return nil, "", err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, "", err
	}
	l = &Ledger{file: file, redact: redact, key: ed25519.NewKeyFromSeed(key.Seed[:])}
	if setAside, err = l.load(patience, visit); err != nil {
		return nil, "", errors.Join(fmt.Errorf("cannot open session %s: %w", id, err), file.Close())
	}
	return l, setAside, nil
}

func (l *Ledger) load(patience time.Duration, visit func(Record) error) (setAside string, err error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		if err = lock(l.file); err == nil {
			break
		} else if time.Now().After(deadline) {
			return "", fmt.Errorf("another Bulkhead is using it (%w)", err)
		}
	}
	if _, err := os.Stat(l.file.Name()); err != nil { // it was deleted under the lock
		return "", err
	}
	l.head, err = Scan(l.file, visit)
	if damage, ok := errors.AsType[*Damage](err); ok {
		if damage.Torn == nil {
			return "", fmt.Errorf("%w\nThe ledger, %s, is left as it is. Start a new session, or restore that file.", damage, l.file.Name())
		}
		setAside = filepath.Join(filepath.Dir(l.file.Name()), fmt.Sprintf("torn-%d", damage.Record))
		if err := os.WriteFile(setAside, damage.Torn, 0o600); err != nil {
			return "", err
		}
		return setAside, l.file.Truncate(l.head.size)
	}
	if err == nil && l.head.unended {
		err = l.write([]byte("\n"))
	}
	return "", err
}

// Append writes one record. It survives the supervisor's death at once, and the
// machine's after Sync.
func (l *Ledger) Append(entry Entry) error { return l.AppendAt(time.Now().UTC(), entry) }

// AppendAt is Append for a record that was first written at another time.
func (l *Ledger) AppendAt(at time.Time, entry Entry) error {
	entry.Body = l.redact(entry.Body)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.broken != nil {
		return l.broken
	}
	line, hash, err := Record{Version: Version, Seq: l.head.seq + 1, Time: at, Entry: entry, Prev: l.head.hash}.seal(l.key)
	if err == nil {
		err = l.write(line)
	}
	if err != nil {
		return fmt.Errorf("cannot write the ledger: %w", err)
	}
	l.head.seq, l.head.hash = l.head.seq+1, hash
	return nil
}

// write adds all of data, or none: a full disk must not leave half a line for
// the next record to follow.
func (l *Ledger) write(data []byte) error {
	if _, err := l.file.WriteAt(data, l.head.size); err != nil {
		l.broken = l.file.Truncate(l.head.size)
		return err
	}
	l.head.size += int64(len(data))
	return nil
}

// Sync puts all records so far on the disk. After a failure the kernel may have
// dropped them, so the ledger takes no more.
func (l *Ledger) Sync() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.broken != nil {
		return l.broken
	}
	err := l.file.Sync()
	if err == nil && !l.listed {
		session := filepath.Dir(l.file.Name())
		err, l.listed = errors.Join(syncDir(session), syncDir(filepath.Dir(session))), true
	}
	if err != nil {
		l.broken = fmt.Errorf("cannot sync the ledger: %w", err)
	}
	return l.broken
}

// Replay gives visit every record so far.
func (l *Ledger) Replay(visit func(Record) error) error {
	l.mu.Lock()
	size := l.head.size
	l.mu.Unlock()
	_, err := Scan(io.NewSectionReader(l.file, 0, size), visit)
	return err
}

// Close releases the lock.
func (l *Ledger) Close() error { return l.file.Close() }
