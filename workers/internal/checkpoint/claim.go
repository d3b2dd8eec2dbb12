package checkpoint

import (
	"context"
	"errors"
	"os"
	"time"
)

// beat is how often a running turn notes the time.
const beat = 50 * time.Millisecond

var errLocked = errors.New("another session is using the checkpoints")

// claim is a locked file that shows other sessions that a turn runs. After a
// kill, the file's time tells the turn's changes from the user's later ones.
type claim struct {
	file *os.File
	stop func()
}

func newClaim(path string) (*claim, error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := tryLock(f); err != nil {
		f.Close()
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ; ctx.Err() == nil; time.Sleep(beat) {
			_, _ = f.WriteAt([]byte{0}, 0) // without it, undo asks about more files
		}
	}()
	return &claim{f, stop}, nil
}

func (c *claim) release() {
	if c != nil {
		c.stop()
		c.file.Close()
	}
}

// abandoned reports whether nobody holds a claim, and until when somebody may have.
func abandoned(path string) (until time.Time, ok bool) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return until, true
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil {
		until = info.ModTime().Add(beat + beat/4)
	}
	return until, tryLock(f) == nil
}
