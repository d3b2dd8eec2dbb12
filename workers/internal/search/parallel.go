package search

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
)

const (
	batchFiles = 32
	// batchesAhead bounds the memory and the open folders of a search.
	batchesAhead = 16
	maxScanners  = 8
)

// batch is some files that follow each other in the walk.
type batch struct {
	files []found
	// finished are folders that no later batch needs.
	finished []*folder.Folder
	outcomes []outcome
	done     chan struct{}
}

// grepTree walks in one goroutine, searches in several, and reports in the order of the walk.
func grepTree(ctx context.Context, w *walker, place *scope.Place, m *matcher, wanted func(found) bool, r *report) (err error) {
	work, inOrder := make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
	var running sync.WaitGroup
	running.Go(func() {
		defer close(work)
		defer close(inOrder)
		err = feed(ctx, w, place, wanted, func(b *batch) {
			inOrder <- b
			work <- b
		})
	})
	var full atomic.Bool
	for range min(runtime.GOMAXPROCS(0), maxScanners) {
		running.Go(func() {
			s := newScanner(m)
			for b := range work {
				room := r.room
				if full.Load() {
					room = -1 // All that matters now is whether a file matches.
				}
				s.scanBatch(ctx, b, room)
			}
		})
	}
	for b := range inOrder {
		<-b.done
		r.files += len(b.files)
		for _, out := range b.outcomes {
			r.add(out)
		}
		full.Store(r.full())
		for _, dir := range b.finished {
			dir.Close()
		}
	}
	running.Wait()
	return err
}

func feed(ctx context.Context, w *walker, place *scope.Place, wanted func(found) bool, send func(*batch)) error {
	var next *batch
	fresh := func() { next = &batch{files: make([]found, 0, batchFiles), done: make(chan struct{})} }
	sendIfFull := func() {
		if len(next.files)+len(next.finished) == batchFiles {
			send(next)
			fresh()
		}
	}
	fresh()
	w.visit = func(f found) {
		if f.regular && wanted(f) {
			next.files = append(next.files, f)
			sendIfFull()
		}
	}
	w.leave = func(dir *folder.Folder) {
		next.finished = append(next.finished, dir)
		sendIfFull()
	}
	err := w.walk(ctx, place)
	send(next)
	return err
}

func (s *scanner) scanBatch(ctx context.Context, b *batch, room int) {
	defer close(b.done)
	for _, f := range b.files {
		if ctx.Err() != nil {
			return
		}
		out := outcome{path: f.prefix + f.name}
		if file, err := f.dir.Open(f.name); err != nil {
			out.err = err
		} else {
			out = s.scan(ctx, file, out.path, room)
			file.Close()
		}
		if room -= len(out.lines); len(out.lines) > 0 || out.more || out.err != nil {
			b.outcomes = append(b.outcomes, out)
		}
	}
}
