package airgap

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/airgap/internal/reach"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
)

// DefaultGrace is how long a host keeps its sandboxes without a link, unless the user says otherwise.
const DefaultGrace = 10 * time.Minute

// Backend is a sandbox.Backend on another host. It connects when first used, and
// afresh when used after the link was lost. Set its fields before that, and Close it.
type Backend struct {
	Remote launcher.Remote
	// Mode is --sandbox on that host. Empty is auto.
	Mode string
	// Worker is this machine's bulkhead-worker. The host's copy stands in for it in a Spec.
	Worker string
	// Environ is ssh's environment.
	Environ []string
	// Verbatim says that queries are in the host's own terms, with a program that
	// is already there, and are sent whole. Otherwise they are this machine's.
	Verbatim bool
	// Tell, if set, hears how the link stands. It must not call the Backend.
	Tell func(sandbox.RemoteNews)

	// writable lists where this machine's workers can write, from where no ssh may come.
	writable []string
	// connect stands in for ssh in tests.
	connect connector

	prepare sync.Once
	// life ends at Close, and turn is held while a link is made.
	life context.Context
	end  context.CancelFunc
	turn chan struct{}
	link *link
	// choice is the last that the host took, for a new link.
	choice atomic.Pointer[launcher.Choice]
}

var errClosed = errors.New("the link to the host was closed")

// Name implements sandbox.Backend. It is the name of the host's backend, once that is known.
func (b *Backend) Name() string {
	if choice := b.choice.Load(); choice != nil {
		return choice.Mode
	}
	return cmp.Or(b.Mode, "auto")
}

// Probe implements sandbox.Backend. The workspace is the target's folder, unless Verbatim is set.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	return b.choose(ctx, cmp.Or(b.Mode, "auto"), q)
}

func (b *Backend) choose(ctx context.Context, mode string, q sandbox.Query) (sandbox.Facts, error) {
	l, err := b.linked(ctx)
	if err != nil {
		return sandbox.Facts{}, err
	}
	if !b.Verbatim {
		q = outbound(q, l.target)
	}
	facts, err := l.choose(ctx, mode, q)
	if err == nil {
		// By name, so that a new link never falls back to a weaker backend unannounced.
		b.choice.Store(&launcher.Choice{Mode: facts.Isolation.Backend, Query: q})
	}
	return facts, err
}

// outbound is what the host may know of a query. The keeper fills in the rest.
func outbound(q sandbox.Query, target Target) sandbox.Query {
	q.Workspace, q.Program, q.Own, q.CacheDir, q.DataDir, q.TreesDir, q.StoreDir = target.Dir, "", nil, "", "", "", ""
	q.Worktree, q.Named = "", travelling(q.Named)
	q.Environ = slices.DeleteFunc(slices.Clone(q.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains(q.AllowEnv, name)
	})
	return q
}

// travelling is a Query.Named without the workers that stay here.
func travelling(all json.RawMessage) json.RawMessage {
	var named map[string]sandbox.Reach
	if json.Unmarshal(all, &named) != nil {
		return nil
	}
	maps.DeleteFunc(named, func(_ string, r sandbox.Reach) bool { return r.Here })
	sent, _ := json.Marshal(named) // it is only text
	return sent
}

// Start implements sandbox.Backend. With no Probe before it, the host chooses by Mode for the target's folder.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	l, err := b.linked(ctx)
	if err == nil && !l.chosen.Load() {
		choice := cmp.Or(b.choice.Load(), &launcher.Choice{Mode: b.Name(), Query: outbound(sandbox.Query{}, l.target)})
		_, err = l.choose(ctx, choice.Mode, choice.Query)
	}
	if err != nil {
		return nil, err
	}
	if s.Program == b.Worker {
		s.Program = ""
	}
	p, err := l.keeper.Start(ctx, s)
	if err != nil {
		return nil, l.failed(ctx, err)
	}
	return process{p, l}, nil
}

// Dial connects to HOST:PORT from the host, which resolves the name.
func (b *Backend) Dial(ctx context.Context, address string) (net.Conn, error) {
	l, err := b.linked(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := l.keeper.Dial(ctx, address)
	return conn, l.failed(ctx, err)
}

// Close has the host end every sandbox, and ends ssh. It waits up to two seconds
// for that. If the link is down it does not wait, and the host's grace period runs out.
func (b *Backend) Close() {
	b.prepare.Do(b.init)
	b.end()
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if b.link != nil {
		b.link.close()
	}
}

func (b *Backend) init() {
	b.life, b.end = context.WithCancel(context.Background())
	b.turn = make(chan struct{}, 1)
}

// linked returns a link that has not been lost, though it may be down.
func (b *Backend) linked(ctx context.Context) (*link, error) {
	b.prepare.Do(b.init)
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if b.life.Err() != nil {
		return nil, errClosed
	} else if b.link != nil && b.link.life.Err() == nil {
		return b.link, nil
	} else if b.link != nil {
		b.link.close()
	}
	target, err := ParseTarget(b.Remote.Target)
	if err != nil {
		return nil, err
	}
	if b.Remote.Grace < 0 {
		return nil, fmt.Errorf("cannot use %v as a grace period", b.Remote.Grace)
	}
	tell := func(news sandbox.RemoteNews) {
		if news.Host, news.Text = target.Host, plain(news.Text); b.Tell != nil {
			b.Tell(news)
		}
	}
	connect := b.connect
	if connect == nil {
		connect = b.ssh(target, tell)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(b.life, cancel)()
	b.link, err = open(ctx, target, cmp.Or(b.Remote.Grace, DefaultGrace), connect, tell)
	return b.link, err
}

func (b *Backend) ssh(target Target, tell func(sandbox.RemoteNews)) connector {
	host := &reach.Host{Name: target.Host, SSHConfig: b.Remote.SSHConfig, Environ: b.Environ, Worker: b.Worker, Writable: b.writable,
		Progress: func(sent, total int64) { tell(sandbox.RemoteNews{State: sandbox.Sending, Sent: sent, Total: total}) }}
	return func(ctx context.Context, args ...string) (connection, error) {
		conn, err := host.Connect(ctx, args...)
		if err != nil {
			return nil, err
		}
		return conn, nil
	}
}

// process is a worker on the host.
type process struct {
	sandbox.Process
	link *link
}

func (p process) Wait() error { return p.link.explain(p.Process.Wait()) }

// connection is one ssh.
type connection interface {
	io.ReadWriteCloser
	// Err explains how it ended.
	Err() error
}

// connector logs in, and runs the host's relay with args.
type connector func(ctx context.Context, args ...string) (connection, error)
