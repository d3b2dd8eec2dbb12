package symbols

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/search"
	"bulkhead/workers/sdk/wire"
)

const (
	scanTime = 30 * time.Second
	// settling is longer than a tick of any file system's clock. A younger file can change and keep its stamp.
	settling = 2 * time.Second
)

// source is one file's symbols. Its path is relative to the workspace, or absolute outside it.
type source struct {
	path    string
	stamp   folder.Info
	settled bool
	symbols []symbol
}

// index remembers the files that it has read. It is for one goroutine at a time.
type index struct {
	known map[string]*source
}

// scan returns the files at a path that have a language, having read those that changed. The notes say what it left out.
func (x *index) scan(ctx context.Context, granted scope.Scope, path string) (sources []*source, notes string, err error) {
	place, err := granted.ForRead(path)
	if err != nil {
		return nil, "", err
	}
	defer place.Close()
	if place.Info == nil {
		return nil, "", place.Fail(fs.ErrNotExist)
	} else if !place.Info.IsDir() {
		one, err := readOne(place)
		return []*source{one}, "", err
	}
	bounded, stop := context.WithTimeout(ctx, scanTime)
	defer stop()
	s := &scan{index: x, hidden: granted.HiddenIDs, old: time.Now().Add(-settling).UnixNano(), stop: stop}
	s.readers.SetLimit(runtime.GOMAXPROCS(0))
	notes, err = search.EachFile(bounded, granted, place, s.visit)
	_ = s.readers.Wait() // none fails
	if bounded.Err() != nil {
		notes += "[The search was stopped at its limit, and is not complete. Narrow the path.]\n"
	}
	if s.large > 0 {
		notes += "[Files over 4 MiB were not searched.]\n"
	}
	if x.known == nil || place.Path == granted.Workspace && bounded.Err() == nil {
		x.known = make(map[string]*source, len(s.sources)) // which forgets the files that are gone
	}
	for _, one := range s.sources {
		x.known[one.path] = one
	}
	return s.sources, notes, errors.Join(err, ctx.Err())
}

// scan is one walk.
type scan struct {
	*index
	hidden  []wire.FileID
	old     int64
	stop    func()
	readers errgroup.Group
	symbols atomic.Int64
	sources []*source
	large   int
}

func (s *scan) visit(file search.Visited) {
	read := readerFor(file.Name())
	if read == nil {
		return
	}
	stamp, err := file.Stamp()
	if err != nil {
		return
	} else if stamp.Size > maxFile {
		s.large++
		return
	}
	// Only opening it tells whether it has been hidden under another name since.
	suspect := slices.ContainsFunc(s.hidden, func(id wire.FileID) bool { return id[1] == stamp.Inode })
	if known := s.known[file.Path()]; known != nil && known.settled && known.stamp == stamp && !suspect {
		s.sources = append(s.sources, known)
		s.count(known)
		return
	}
	opened, err := file.Open()
	if err != nil {
		return
	}
	one := &source{path: file.Path(), stamp: stamp, settled: max(stamp.Modified, stamp.Changed) < s.old}
	s.sources = append(s.sources, one)
	s.readers.Go(func() error {
		defer opened.Close()
		content := make([]byte, stamp.Size)
		n, _ := io.ReadFull(opened, content) // one that has shrunk has another stamp next time
		one.symbols = slices.Clone(read(bodyOf(content[:n])))
		s.count(one)
		return nil
	})
}

func (s *scan) count(one *source) {
	if s.symbols.Add(int64(len(one.symbols))) > maxSymbols {
		s.stop()
	}
}

func readOne(place *scope.Place) (*source, error) {
	read := readerFor(place.Path)
	if read == nil {
		return nil, place.Fail(errors.New("its language is not known\nUse grep."))
	}
	body, err := bodyAt(place)
	return &source{path: place.Shown, symbols: read(body)}, err
}

func bodyAt(place *scope.Place) (string, error) {
	file, err := place.Open(os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if place.Info.Size() > maxFile {
		return "", place.Fail(errors.New("it is over the limit of 4 MiB\nUse grep."))
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFile))
	return bodyOf(content), err
}
