package airgap

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hashicorp/yamux"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
)

// Peer is a launcher on another machine, over a stream that the caller has made and
// will close. It is trusted no more than a host, and meets the same limits.
type Peer struct {
	mux    *yamux.Session
	client *launcher.Launcher
}

// Meet speaks to the launcher at the other end of stream.
func Meet(stream io.ReadWriter) (*Peer, error) {
	config := launcher.MuxConfig()
	config.MaxStreamWindowSize = channelWindow
	mux, err := yamux.Client(newGuard(stream), config)
	if err != nil {
		return nil, err
	}
	return &Peer{mux, launcher.Over(mux)}, nil
}

// Choose has the peer probe a backend, and vets its facts.
func (p *Peer) Choose(ctx context.Context, mode string, q sandbox.Query) (sandbox.Facts, error) {
	view, err := p.client.Choose(ctx, mode, q)
	if err != nil {
		return sandbox.Facts{}, inPlainWords(err)
	}
	facts, err := sandbox.FactsOf(view)
	if err == nil {
		err = vet(&facts, mode)
	}
	if err != nil {
		return sandbox.Facts{}, inPlainWords(fmt.Errorf("it describes itself wrongly: %w", err))
	}
	return facts, nil
}

// Start is sandbox.Backend's.
func (p *Peer) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	started, err := p.client.Start(ctx, s)
	if err != nil {
		return nil, inPlainWords(err)
	}
	return peerProcess{started}, nil
}

// Nudge shows the peer that someone is still there, by a request that it refuses.
func (p *Peer) Nudge(ctx context.Context) {
	if conn, err := p.client.Dial(ctx, "nowhere"); err == nil {
		_ = conn.Close()
	}
}

// Ended closes when the stream has, or when the peer breaks a limit.
func (p *Peer) Ended() <-chan struct{} { return p.mux.CloseChan() }

// Plain cuts another machine's text short, and takes out what a terminal would act on.
func Plain(text string) string { return plain(text) }

type peerProcess struct{ sandbox.Process }

func (p peerProcess) Wait() error { return inPlainWords(p.Process.Wait()) }

func inPlainWords(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	said := hostError{text: plain(err.Error())}
	if refused, ok := errors.AsType[*launcher.Refusal](err); ok && refused.Unavailable {
		said.unavailable = &sandbox.Unavailable{Reason: said.text}
	}
	return said
}

// Outbound is what another machine may know of a query.
func Outbound(q sandbox.Query, target Target) sandbox.Query { return outbound(q, target) }
