package client

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

// The protocol has no way to say that all diagnostics have come, so silence has to.
const (
	// pause is how long a server is silent when it has no more to say.
	pause = 150 * time.Millisecond
	// patience is how long one may be silent about a changed file. Some say nothing if its problems are the same.
	patience = 3 * time.Second
)

// document is a file that the server reads from us, and not from the disk.
type document struct {
	body string
	used int
}

// Change is what has become of a file on disk.
type Change int

// The protocol's changes.
const (
	Created Change = iota + 1
	Changed
	Deleted
)

// Opened lists the open files, the least recently used first.
func (s *Server) Opened() []string {
	return slices.SortedFunc(maps.Keys(s.documents), func(a, b string) int { return s.documents[a].used - s.documents[b].used })
}

// Open gives the server a file's text, unless it has just that.
func (s *Server) Open(path, language, body string) {
	s.clock++
	d, notice := s.documents[path], aboutFile(path)
	if d != nil && d.body == body {
		d.used = s.clock
		return
	}
	s.documents[path], s.unsettled, notice.Document.Version = &document{body, s.clock}, true, s.clock
	s.note(func() { s.owed[path] = s.clock })
	if d == nil {
		notice.Document.LanguageID, notice.Document.Text = language, &body
		s.notify("textDocument/didOpen", notice)
		return
	}
	notice.Changes = []wholeText{{body}}
	s.notify("textDocument/didChange", notice)
	s.notify("textDocument/didSave", aboutFile(path))
}

// Close leaves a file to the disk again.
func (s *Server) Close(path string) {
	delete(s.documents, path)
	s.unsettled = true
	s.note(func() {
		delete(s.owed, path)
		delete(s.judged, path)
	})
	s.notify("textDocument/didClose", aboutFile(path))
}

// Changed tells the server of changes on disk.
func (s *Server) Changed(changes map[string]Change) {
	type event struct {
		URI  URI    `json:"uri"`
		Type Change `json:"type"`
	}
	var events []event
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		events = append(events, event{uriOf(path), changes[path]})
	}
	if events != nil {
		s.unsettled = true
		s.note(func() {})
		s.notify("workspace/didChangeWatchedFiles", map[string][]event{"changes": events})
	}
}

// catchUp returns once the server has read all that was sent, and so has announced the work that it brings.
func (s *Server) catchUp(ctx context.Context) error {
	opened := s.Opened()
	if len(opened) == 0 {
		return nil
	}
	_, err := s.Symbols(ctx, opened[len(opened)-1])
	if _, refused := errors.AsType[*RefusedError](err); refused || errors.Is(err, ErrNotOffered) {
		return nil
	}
	return err
}

// Idle waits for the work in progress, during which some servers give answers that are incomplete.
func (s *Server) Idle(ctx context.Context) error {
	if s.Exact || !s.unsettled && !s.Busy() {
		return nil
	} else if err := s.catchUp(ctx); err != nil {
		return err
	}
	return s.await(ctx, func() time.Duration { return 0 })
}

// Problems waits for the diagnostics of some open files, and returns by path all that the server has.
// Of those files, unjudged lists the ones that it has never spoken of.
func (s *Server) Problems(ctx context.Context, paths []string) (all map[string][]Diagnostic, unjudged []string, err error) {
	if s.unsettled {
		if err := s.catchUp(ctx); err != nil {
			return nil, nil, err
		}
	}
	if s.has("diagnosticProvider") {
		if err := s.pull(ctx); err != nil {
			return nil, nil, err
		}
	}
	err = s.await(ctx, func() time.Duration {
		switch {
		case s.Exact || !s.unsettled:
			return 0
		case slices.ContainsFunc(paths, func(path string) bool { return s.owed[path] != 0 }):
			return patience
		}
		return pause
	})
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unsettled = false
	return maps.Clone(s.problems), slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return s.judged[path] }), nil
}

// pull asks about every open file, as a change to one may have broken another.
func (s *Server) pull(ctx context.Context) error {
	if err := s.Idle(ctx); err != nil {
		return err
	}
	for _, path := range s.Opened() {
		var report struct{ Items []Diagnostic }
		err := s.call(ctx, "textDocument/diagnostic", aboutFile(path), &report)
		if _, refused := errors.AsType[*RefusedError](err); refused {
			continue
		} else if err != nil {
			return err
		}
		s.note(func() { s.publish(path, 0, report.Items) })
	}
	return nil
}
