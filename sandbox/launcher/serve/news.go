package serve

import (
	"encoding/json"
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
		n.watcher.send(report(item), nil)
	} else if len(n.held) < maxHeld {
		n.held = append(n.held, item)
	}
}

func report(item sandbox.RemoteNews) launcher.Reply {
	encoded, _ := json.Marshal(item) // it cannot fail
	return launcher.Reply{News: encoded, Link: item.State}
}

func (n *news) watch(out *replies) {
	n.mu.Lock()
	defer n.mu.Unlock()
	out.send(launcher.Reply{}, nil)
	for _, item := range n.held {
		out.send(report(item), nil)
	}
	n.watcher, n.held = out, nil
}
