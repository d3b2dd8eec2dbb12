// Package kube runs a session's workers in a Kubernetes pod. It runs in bulkhead-container, on the
// user's machine, and has the cluster's credential but no key. It trusts the pod no more than a remote host.
//
// Each container that is needed gets one exec session, with a launcher at its other end. The
// workspace is a volume claim, or a clone whose changes package ferry brings back as a branch.
package kube

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	core "k8s.io/api/core/v1"

	"bulkhead/airgap"
	"bulkhead/sandbox"
	"bulkhead/sandbox/kube/inpod"
	"bulkhead/workers/sdk/wire"
)

// Name is what --sandbox calls this backend.
const Name = "kube"

const (
	// saveEvery is the pace of saving within a turn, and saving how long one save may take.
	saveEvery, saving = 30 * time.Second, 5 * time.Minute
	// leaving bounds the last request, since the supervisor does not wait for long.
	leaving = 3 * time.Second
)

// Backend is one session's pod, which the first Probe makes. Set its fields before that, and Close it.
type Backend struct {
	// Grace is how long the pod waits for a lost link. Zero is the default.
	Grace time.Duration
	// Tell hears warnings, and of the pod's loss. It must not call the Backend.
	Tell func(sandbox.RemoteNews)

	// empty leaves the volume so, with neither a claim nor a clone.
	empty bool

	// probing guards what follows, which the first Probe that succeeds sets for good.
	probing sync.Mutex
	options options
	cluster *cluster
	layout  layout
	program string
	// asked is the spec that was sent, and pod the cluster's record.
	asked, pod *core.Pod
	// adopted says that the session had left the pod.
	adopted bool
	// ready is set once the pod has been of use.
	ready atomic.Bool
	// life ends at Close, or with the reason that the pod was lost.
	life context.Context
	end  context.CancelCauseFunc

	// mu guards peers, which has each container's launcher, and noted.
	mu    sync.Mutex
	peers map[string]*airgap.Peer
	noted []string
	// losing lets one broken link be reported.
	losing sync.Mutex

	// ferrying lets one save run at a time, and guards facts, which are the latest. With a claim clone is nil.
	ferrying sync.Mutex
	clone    *clone
	facts    sandbox.Facts
}

var errClosed = errors.New("the pod was closed")

// Name implements sandbox.Backend.
func (*Backend) Name() string { return Name }

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (_ sandbox.Facts, err error) {
	b.probing.Lock()
	defer b.probing.Unlock()
	if !b.ready.Load() {
		defer func() {
			if err != nil { // nothing new is left, and the next call starts afresh
				b.release(!b.adopted)
			}
		}()
		if err := b.open(ctx, q); err != nil {
			return sandbox.Facts{}, err
		}
	}
	for _, path := range slices.Concat(q.AllowWrite, q.SavedWrite) {
		b.note(fmt.Sprintf("%q is on this machine, so the pod cannot write it", path))
	}
	facts, err := b.survey(ctx, outbound(q, b.layout.workspace))
	for _, path := range q.AllowRead {
		if err == nil && !slices.Contains(facts.AllowRead, path) && !slices.ContainsFunc(facts.Links, func(l sandbox.Link) bool { return l.Path == path }) {
			b.note(fmt.Sprintf("the --allow-read path %q is not in the pod, and is left out", path))
		}
	}
	if err == nil {
		b.ferrying.Lock()
		defer b.ferrying.Unlock()
		b.facts = facts
		b.ready.Store(true)
	}
	return facts, err
}

// outbound is what the pod may know of a query.
func outbound(q sandbox.Query, workspace string) sandbox.Query {
	sent := airgap.Outbound(q, airgap.Target{Dir: workspace})
	sent.AllowWrite, sent.SavedWrite, sent.Options, sent.TryAll = nil, nil, nil, false
	sent.WarmCaches, sent.Limits = false, sandbox.Limits{Processes: q.Limits.Processes} // the pod's spec has the other limits
	return sent
}

func (b *Backend) survey(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	peer, err := b.peer(surveyor)
	if err != nil {
		return sandbox.Facts{}, err
	}
	facts, err := peer.Choose(ctx, inpod.Mode, q)
	if err == nil && facts.Workspace != q.Workspace {
		err = fmt.Errorf("the workspace leads to %q there, through a link in the image", facts.Workspace)
	}
	if err != nil {
		return sandbox.Facts{}, b.explain(err)
	}
	facts.Can, facts.Backends, facts.Verified = sandbox.Abilities{}, nil, nil
	facts.Isolation = isolation(b.options, b.layout, b.asked, b.pod, facts.Isolation)
	return facts, nil
}

// open makes the pod, and gives it the workspace.
func (b *Backend) open(ctx context.Context, q sandbox.Query) (err error) {
	session := cmp.Or(q.Session, strings.ToLower(rand.Text()[:12]))
	if len(session) > 40 || strings.Trim(session, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("cannot name a pod for the session %.60q", session)
	}
	if b.options, err = optionsOf(q, b.Grace); err != nil {
		return err
	} else if b.cluster, err = connect(b.options, append([]string{q.Workspace, q.CacheDir}, q.AllowWrite...)); err != nil {
		return err
	}
	tree := q.Workspace
	if b.options.claim == "" && !b.empty {
		if b.clone, err = newClone(ctx, q, session); err != nil {
			return err
		}
		tree = b.clone.repo.Tree
	}
	if b.layout, err = layoutOf(q.Workspace, tree); err != nil {
		return err
	}
	b.program, b.asked = q.Program, podFor("bulkhead-"+session, b.options, b.layout)
	if b.adopted, err = b.raise(ctx); err != nil {
		return err
	}
	b.life, b.end = context.WithCancelCause(context.Background())
	b.peers = map[string]*airgap.Peer{}
	peer, err := b.peer(surveyor)
	if err != nil {
		return err
	}
	go every(b.life, min(b.options.grace/4, time.Minute), func(ctx context.Context) { peer.Nudge(ctx) })
	if b.clone == nil {
		return nil
	}
	empty, err := b.survey(ctx, sandbox.Query{Workspace: tree, Session: q.Session})
	if err != nil {
		return err
	}
	notes, err := b.clone.out(ctx, inPod(b, empty))
	if b.note(notes...); err != nil {
		return unavailable("cannot clone the workspace into the pod: "+err.Error(), "The image needs git, and kube_storage room for the repository.")
	}
	go every(b.life, saveEvery, func(ctx context.Context) { _ = b.Save(ctx) }) // it has told the user
	return nil
}

// raise sets b.pod to one that runs, and is cut off from the network.
func (b *Backend) raise(ctx context.Context) (adopted bool, err error) {
	c, checked := b.cluster, !b.options.waived
	if checked {
		if err := c.checkPolicy(ctx, b.asked); err != nil {
			return false, err
		}
	}
	c.sweep(ctx)
	if b.pod, adopted, err = c.acquire(ctx, b.asked); err != nil {
		return false, err
	}
	var witness *core.Pod
	if checked {
		if witness, err = c.create(ctx, witnessFor(b.pod, b.options)); err != nil {
			return adopted, c.refusal("make a pod", err)
		}
		defer b.discard(witness)
	}
	tell := func(text string) { b.note(text) }
	running, err := c.await(ctx, b.pod.Name, tell)
	if err != nil {
		return adopted, err
	} else if b.pod = running; !checked {
		return adopted, nil
	} else if witness, err = c.await(ctx, witness.Name, tell); err != nil {
		return adopted, err
	}
	return adopted, c.checkEnforced(ctx, b.pod, witness)
}

func every(ctx context.Context, pace time.Duration, do func(context.Context)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pace):
			do(ctx)
		}
	}
}

// Start implements sandbox.Backend. The image's worker program stands in for this machine's.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	container, err := b.layout.containerFor(s.Grant)
	if err != nil {
		return nil, err
	}
	peer, err := b.peer(container)
	if err != nil {
		return nil, err
	}
	if s.Grant = b.layout.furnished(s.Grant); s.Program == b.program {
		s.Program = inpod.Program
	}
	started, err := peer.Start(ctx, s)
	if err != nil {
		return nil, b.explain(err)
	}
	return started, nil
}

// peer returns a container's launcher, which is started when it is first needed.
func (b *Backend) peer(container string) (_ *airgap.Peer, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life == nil {
		return nil, errors.New("there is no pod yet")
	} else if b.life.Err() != nil {
		return nil, context.Cause(b.life)
	} else if b.peers[container] == nil {
		b.peers[container], err = b.cluster.link(b.life, b.pod.Name, container, []string{inpod.Program, inpod.Role, inpod.Serve, wire.Build()}, b.loser())
	}
	return b.peers[container], err
}

// explain prefers the reason that the pod was lost.
func (b *Backend) explain(err error) error {
	if b.life.Err() != nil {
		return context.Cause(b.life)
	} else if refused, ok := errors.AsType[*sandbox.Unavailable](err); ok {
		reason, fix, _ := strings.Cut(refused.Reason, "\n")
		return unavailable("in the pod, "+reason, fix)
	}
	return prefixed("in the pod, ", err)
}

// note tells the user each thing once.
func (b *Backend) note(texts ...string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, text := range texts {
		if !slices.Contains(b.noted, text) {
			b.noted = append(b.noted[max(0, len(b.noted)-64):], text)
			b.Tell(sandbox.RemoteNews{Host: Name, State: sandbox.Note, Text: airgap.Plain(text)})
		}
	}
}
