package gitsync

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bulkhead/sandbox/stamp"
)

const (
	// maxFile bounds an index or a list of refs, and maxState a file of state.
	maxFile  = 512 << 20
	maxState = 4 << 20
	// patience is how long one of git's own locks is waited for.
	patience = 2 * time.Second
	// draft ends the name under which a file is prepared.
	draft = ".bulkhead"
)

// readFile returns a plain file, or nothing if there is none.
func readFile(path string, limit int64) ([]byte, fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|noWait, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, limit>>20)
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // it is being rewritten, which its stamp will show
	}
	return data[:n], info, err
}

// readText is readFile for a file that may as well be missing.
func readText(path string) string {
	data, _, _ := readFile(path, maxState)
	return string(data)
}

// replace writes a file whole or not at all. The caller holds the lock that makes the temporary name its own.
func replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temp := path + draft
	_ = os.RemoveAll(temp) // left by a kill, if at all
	if err := os.WriteFile(temp, data, 0o666); err != nil {
		_ = os.Remove(temp)
		return err
	}
	return os.Rename(temp, path)
}

func saveStamp(path string, s stamp.Stamp) error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return replace(path, data)
}

// holds checks a stamp, and then the saved one, which another session may have renewed.
func holds(s *stamp.Stamp, path string) bool {
	if s.Holds() {
		return true
	}
	*s = stamp.Load(path)
	return s.Holds()
}

// lock waits for a lock among Bulkhead's sessions. Closing the file ends it.
func lock(ctx context.Context, path string, shared bool) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|noWait, 0o600)
	if err != nil {
		return nil, err
	}
	if !retry(ctx, time.Minute, func() bool { return tryLock(file, shared) }) {
		file.Close()
		return nil, errors.New("another session has been synchronising it for over a minute")
	}
	return file, nil
}

// retry tries until it succeeds or the time is up.
func retry(ctx context.Context, within time.Duration, try func() bool) bool {
	for deadline := time.Now().Add(within); !try(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
