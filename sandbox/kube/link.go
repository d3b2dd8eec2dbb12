package kube

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"bulkhead/airgap"
)

// maxSaid is how much is kept of what a command in the pod prints.
const maxSaid = 4 << 10

// head keeps the start of a pod's words.
type head struct {
	mu   sync.Mutex
	kept []byte
}

func (h *head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.kept = append(h.kept, p[:min(len(p), maxSaid-len(h.kept))]...)
	return len(p), nil
}

func (h *head) String() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return airgap.Plain(strings.TrimSpace(string(h.kept)))
}

// explain prefers a command's own account of its failure.
func (h *head) explain(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(cmp.Or(h.String(), airgap.Plain(err.Error())))
}

// link starts a launcher in one container, and speaks to it until ctx ends. If it
// ends sooner, broken is told why, before any of its workers is seen to have ended.
func (c *cluster) link(ctx context.Context, pod, container string, command []string, broken func(error)) (*airgap.Peer, error) {
	theirIn, toThem := io.Pipe()
	fromThem, theirOut := io.Pipe()
	peer, err := airgap.Meet(struct {
		io.Reader
		io.Writer
	}{fromThem, toThem})
	if err != nil {
		return nil, err
	}
	session, end := context.WithCancelCause(ctx)
	go func() {
		<-peer.Ended()
		end(errors.New("it broke the protocol"))
	}()
	go func() {
		defer theirIn.Close()
		defer theirOut.Close()
		var said head
		err := c.exec(session, pod, container, command, theirIn, theirOut, &said)
		if ctx.Err() == nil {
			broken(said.explain(cmp.Or(context.Cause(session), err, errors.New("its launcher ended"))))
		}
	}()
	return peer, nil
}
