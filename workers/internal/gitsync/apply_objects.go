package gitsync

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	// unpackLimit is git's own: fewer objects than this are stored loose.
	unpackLimit = 100
	// strict checks every object and link, but lets through harmless faults of old histories.
	strict = "--strict=zeroPaddedFilemode=ignore,badTimezone=ignore,missingSpaceBeforeDate=ignore,missingTaggerEntry=ignore"
)

// incoming is where git writes the offer's objects. What a killed git leaves there can be told from the
// work of the user's own. Each project has one, since each has its own lock.
func (a *applying) incoming() string {
	return a.shared("objects", fmt.Sprintf("incoming-%.8x.bulkhead", sha256.Sum256([]byte(a.data))))
}

func (a *applying) storeObjects(ctx context.Context) error {
	if a.pack == nil {
		return nil
	}
	var header [12]byte
	if _, err := a.pack.ReadAt(header[:], 0); err != nil {
		return errors.New("the sandbox's git could not pack its objects")
	}
	args := []string{"index-pack", "--stdin", strict}
	if count := binary.BigEndian.Uint32(header[8:]); count == 0 {
		return nil
	} else if count < unpackLimit {
		args = []string{"unpack-objects", "-q", strict}
	}
	if _, err := a.pack.Seek(0, 0); err != nil {
		return err
	}
	incoming := a.incoming()
	defer os.RemoveAll(incoming)
	if err := errors.Join(os.RemoveAll(incoming), replace(filepath.Join(incoming, "info", "alternates"), []byte("..\n"))); err != nil {
		return err
	}
	git := a.command(ctx, args...)
	git.Env = append(git.Env, "GIT_OBJECT_DIRECTORY="+incoming)
	if err := run(git, a.pack, nil); err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(incoming, "info")); err != nil {
		return err
	}
	return moveObjects(incoming, a.shared("objects"))
}

// moveObjects replaces nothing. A pack's index goes last, since that is how git finds the pack.
func moveObjects(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(entries, func(e os.DirEntry) bool { return filepath.Ext(e.Name()) == ".idx" }); at >= 0 {
		entries = slices.Concat(entries[:at], entries[at+1:], entries[at:at+1])
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		if !exists(target) {
			err = os.Rename(source, target)
		} else if entry.IsDir() {
			err = moveObjects(source, target)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
