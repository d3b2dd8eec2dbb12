package checkpoint

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"slices"
	"sync"
	"syscall"
	"time"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
)

const (
	// maxFile is the largest file that a checkpoint saves.
	maxFile = 100 << 20
	// Once one checkpoint has copied maxCopied, it saves only files up to smallFile.
	maxCopied = 2 << 30
	smallFile = 1 << 20
	noLimit   = math.MaxInt64

	modeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
)

var buffers = sync.Pool{New: func() any { return new([ownPack]byte) }}

func stampOf(numbers ...int64) (stamp uint64) {
	for _, n := range numbers {
		stamp = (stamp ^ uint64(n)) * 0x9e3779b97f4a7c15
		stamp ^= stamp >> 29
	}
	return max(stamp, 1)
}

func fullStamp(info folder.Info) uint64 {
	return stampOf(info.Size, info.Modified, info.Changed, int64(info.Inode), int64(info.Mode))
}

// racy reports whether a file could change again without its times doing so.
func racy(info folder.Info) bool {
	tick := 50 * time.Millisecond
	if info.Changed%int64(10*time.Millisecond) == 0 { // as on FAT and HFS+
		tick = 3 * time.Second
	}
	return time.Since(time.Unix(0, info.Changed)) < tick
}

// record saves a file or a link, unless it is still as known says.
func (s *store) record(in *folder.Folder, name string, info folder.Info, known entry, limit int64) (e entry, err error) {
	if slices.Contains(s.Retired, known.Blob.Pack) || known.Kind != file && known.Kind != link && known.Kind != large {
		known = entry{}
	}
	e = entry{name: name, Kind: file, Mode: info.Mode & modeBits, Stamp: fullStamp(info)}
	unsaved := entry{name: name, Kind: large, Mode: e.Mode, Stamp: stampOf(info.Size, info.Modified)}
	switch {
	case known.Stamp == e.Stamp:
		return known, nil
	case known == unsaved, info.Size > limit, limit != noLimit && info.Size > smallFile && s.size() > maxCopied:
		return unsaved, nil
	case racy(info):
		e.Stamp = 0
	}
	if info.Mode&fs.ModeSymlink != 0 {
		var target string
		if target, err = in.Readlink(name); err == nil {
			e.Kind, e.Mode = link, 0
			e.Blob, err = s.put([]byte(target), known.Blob)
		}
	} else {
		e.Blob, err = s.saveContent(in, name, info.Size, known.Blob)
	}
	switch {
	case errors.As(err, &storeError{}):
		return e, err
	case errors.Is(err, fs.ErrNotExist):
		return entry{}, nil
	case err != nil:
		unsaved.Kind = unreadable
		return unsaved, nil
	}
	return e, nil
}

func (s *store) saveContent(in *folder.Folder, name string, size int64, known blob) (blob, error) {
	f, err := in.Open(name)
	if err != nil {
		return blob{}, err
	}
	defer f.Close()
	buffer := buffers.Get().(*[ownPack]byte)
	defer buffers.Put(buffer)
	if size >= ownPack {
		return s.putLarge(f, known, buffer[:])
	}
	n, err := io.ReadFull(f, buffer[:])
	if err == nil {
		return blob{}, errors.New("it grew while it was read")
	} else if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return blob{}, err
	}
	return s.put(buffer[:n], known)
}

// reach opens a folder of the workspace, through no link.
func (s *store) reach(path relPath) (*folder.Folder, error) {
	at, err := folder.Of(s.root, s.hiddenIDs)
	for _, name := range path.names() {
		if err != nil {
			break
		}
		parent := at
		at, err = parent.Enter(name)
		parent.Close()
	}
	return at, err
}

// capture saves one path as it is now, whatever the ignore rules say.
func (s *store) capture(path relPath, known entry, limit int64) (e entry, info folder.Info, err error) {
	for p := path; p != ""; p, _ = p.split() {
		if _, name := p.split(); s.hides(p) {
			return entry{Kind: hidden}, info, nil
		} else if scope.IsGit(name) {
			return entry{Kind: repository}, info, nil
		}
	}
	parent, name := path.split()
	in, err := s.reach(parent)
	if err == nil {
		defer in.Close()
		info, err = in.Lstat(name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP):
		return entry{}, folder.Info{}, nil
	case err != nil:
		return entry{Kind: unreadable}, folder.Info{}, nil
	case info.Mode.IsDir():
		return entry{Kind: dir, Mode: info.Mode & modeBits}, info, nil
	case info.Mode.Type()&^fs.ModeSymlink != 0:
		return entry{Kind: skipped}, info, nil
	}
	e, err = s.record(in, name, info, known, limit)
	return e, info, err
}
