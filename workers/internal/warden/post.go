package warden

import (
	"encoding/json"
	"sync"
	"time"

	"bulkhead/workers/internal/bell"
	"bulkhead/workers/sdk/wire"
)

// lull lets a build's events gather, so that they are not woken for one by one.
const lull = 2 * time.Millisecond

// post is where the supervisor, the kernel and the shell's bell meet the warden.
type post struct {
	*warden
	bell  *bell.Bell
	repos repoStamps

	// mu also keeps a notice from overtaking the answer that it outdates.
	mu  sync.Mutex
	out *json.Encoder
	// promised says that the supervisor relies on the latest answer until it is told otherwise.
	promised bool
}

func (p *post) answer(look wire.Look) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	sight := p.look(look)
	// While a call writes, the look after it is sure to come.
	sight.Watching = sight.Watching && !look.Before
	p.promised = sight.Watching
	sight.Settled = p.repos.replace(look.Stamps) && look.Before && p.repos.hold()
	sight.Bell = sight.Watching && p.bell.Hangs() && p.synced()
	return p.out.Encode(sight)
}

// synced reports whether the shell's repositories have nothing to take from the user's.
func (p *post) synced() bool {
	if len(p.repos) == 0 {
		return !p.args.Mounts || len(p.args.Git) == 0
	}
	return !p.args.Mounts || p.repos.hold()
}

// stir takes in the kernel's events.
func (p *post) stir() {
	p.mu.Lock()
	if p.tree.listen() {
		p.withdraw()
	}
	quiet := !p.promised
	p.mu.Unlock()
	if quiet {
		time.Sleep(lull)
	}
}

// calm answers the bell.
func (p *post) calm(moment bell.Moment) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if moment == bell.After {
		p.ended = time.Now().UnixNano()
	}
	calm := p.promised && (moment == bell.After || p.synced()) && p.glance(moment)
	if !calm {
		p.withdraw()
	}
	return calm
}

func (p *post) withdraw() {
	if p.promised {
		p.promised = false
		_ = p.out.Encode(wire.Sight{Stale: true}) // the next answer meets the same error
	}
}
