package sshtest

import (
	"slices"
	"sync"

	"bulkhead/sandbox"
)

// News keeps what a backend tells of its link.
type News struct {
	mu  sync.Mutex
	all []sandbox.RemoteNews
}

// Hear is a backend's Tell.
func (n *News) Hear(news sandbox.RemoteNews) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.all = append(n.all, news)
}

// All lists the news so far.
func (n *News) All() []sandbox.RemoteNews {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.all)
}

// Told lists the texts of the news of one kind.
func (n *News) Told(state sandbox.LinkState) (texts []string) {
	for _, news := range n.All() {
		if news.State == state {
			texts = append(texts, news.Text)
		}
	}
	return texts
}
