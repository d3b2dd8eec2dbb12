package kube

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"bulkhead/airgap"
	"bulkhead/sandbox/capture"
)

// maxSaid is how much is kept of what a command in the pod prints.
const maxSaid = 4 << 10

// head keeps the start of a pod's words.
type head struct{ capture.Head }

func newHead() *head { return &head{capture.Head{Most: maxSaid}} }

func (h *head) String() string { return airgap.Plain(strings.TrimSpace(h.Head.String())) }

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
		said := newHead()
		err := c.exec(session, pod, container, command, theirIn, theirOut, said)
		if ctx.Err() == nil {
			broken(said.explain(cmp.Or(context.Cause(session), err, errors.New("its launcher ended"))))
		}
	}()
	return peer, nil
}
