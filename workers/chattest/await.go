package chattest

import (
	"fmt"
	"slices"
)

// await waits until done, which is called with the lock held, reports true. It is false if stop came first.
func (s *Server) await(stop <-chan struct{}, done func() bool) bool {
	for {
		s.mu.Lock()
		ok, changed := done(), s.changed
		s.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-stop:
			return false
		}
	}
}

// Await returns the latest message in the chat that matches, once there is one.
func (s *Server) Await(chat, what string, matches func(Message) bool) (found Message) {
	s.t.Helper()
	s.must(what, func() bool {
		for _, found = range slices.Backward(s.in(chat)) {
			if matches(found) {
				return true
			}
		}
		return false
	})
	return found
}

// AwaitCount waits for the nth request of a kind.
func (s *Server) AwaitCount(kind string, n int) {
	s.t.Helper()
	s.must(fmt.Sprint(kind, " number ", n), func() bool { return s.counts[kind] >= n })
}

// AwaitAck returns what the user who pressed was shown.
func (s *Server) AwaitAck(receipt string) (text string) {
	s.t.Helper()
	s.must("the answer to a press", func() bool {
		if s.acks[receipt] != nil {
			text = *s.acks[receipt]
		}
		return s.acks[receipt] != nil
	})
	return text
}
