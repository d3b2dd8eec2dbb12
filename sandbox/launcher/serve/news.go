package serve

import (
	"sync"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
)

// maxHeld is how much news waits for a watcher.
const maxHeld = 64

type news struct {
	mu      sync.Mutex
	watcher *replies
	held    []sandbox.RemoteNews
}

// Tell sends news to whoever asked to watch, ahead of any later reply.
func (s *Server) Tell(item sandbox.RemoteNews) {
	n := &s.news
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watcher != nil {
		n.watcher.send(launcher.Reply{News: &item}, nil)
	} else if len(n.held) < maxHeld {
		n.held = append(n.held, item)
	}
}

func (n *news) watch(out *replies) {
	n.mu.Lock()
	defer n.mu.Unlock()
	out.send(launcher.Reply{}, nil)
	for _, item := range n.held {
		out.send(launcher.Reply{News: &item}, nil)
	}
	n.watcher, n.held = out, nil
}
