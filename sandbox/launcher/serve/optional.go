package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/workers/sdk/wire"
)

// buildOption is the key in Query.Options under which a launcher names its release to bulkhead-container.
const buildOption = "launcher_build"

// Optional is the backend of the modes whose libraries only bulkhead-container links. It runs that program
// as a second launcher. Unlike the first, that one is not killed, so it removes what it made once its stream ends.
type Optional struct {
	// Tell hears the news of a remote mode. It may be nil.
	Tell func(sandbox.RemoteNews)

	second atomic.Pointer[launcher.Launcher]
	mode   atomic.Pointer[string]
}

// Choose hands c over. With a c.Remote that has a Target, the program runs in launcher.RemoteRole.
func (o *Optional) Choose(ctx context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
	program := filepath.Join(filepath.Dir(c.Query.Program), "bulkhead-container")
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if _, err := os.Stat(program); err != nil {
		const fix = "Install it beside Bulkhead's other programs, as `make install` does."
		return nil, sandbox.Facts{}, fmt.Errorf("cannot start a sandbox: %w\n%s",
			&sandbox.Unavailable{Backend: c.Mode, Reason: "it needs " + program + ", which is missing", Fix: fix}, fix)
	}
	o.second.CompareAndSwap(nil, launcher.NewRemote(program, *cmp.Or(c.Remote, &launcher.Remote{}), o.relay))
	o.mode.Store(&c.Mode)
	options := map[string]string{buildOption: wire.Build()}
	maps.Copy(options, c.Query.Options)
	c.Query.Options = options
	view, err := o.second.Load().Choose(ctx, c.Mode, c.Query)
	if err != nil {
		return nil, sandbox.Facts{}, o.restate(err)
	}
	facts, err := sandbox.FactsOf(view)
	return o, facts, err
}

func (o *Optional) relay(encoded json.RawMessage) {
	var item sandbox.RemoteNews
	if o.Tell != nil && json.Unmarshal(encoded, &item) == nil {
		o.Tell(item)
	}
}

// Name implements sandbox.Backend. Like the methods below, it needs an earlier Choose.
func (o *Optional) Name() string { return *o.mode.Load() }

// Probe implements sandbox.Backend.
func (o *Optional) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	_, facts, err := o.Choose(ctx, launcher.Choice{Mode: o.Name(), Query: q})
	return facts, err
}

// Start implements sandbox.Backend.
func (o *Optional) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	process, err := o.second.Load().Start(ctx, s)
	return process, o.restate(err)
}

// Dial is for Server.Dial.
func (o *Optional) Dial(ctx context.Context, address string) (net.Conn, error) {
	second := o.second.Load()
	if second == nil {
		return nil, errors.New("no sandbox has been chosen")
	}
	return second.Dial(ctx, address)
}

// Save is for Server.Save.
func (o *Optional) Save(context.Context) { o.second.Load().Save() }

// Close ends the second launcher, if there is one, and waits for it.
func (o *Optional) Close() { o.second.Load().Close() }

// unavailable has the second launcher's words, and is still a *sandbox.Unavailable.
type unavailable struct {
	error
	cause *sandbox.Unavailable
}

func (u unavailable) Unwrap() error { return u.cause }

func (o *Optional) restate(err error) error {
	if refusal, ok := errors.AsType[*launcher.Refusal](err); ok && refusal.Unavailable {
		return unavailable{err, &sandbox.Unavailable{Backend: o.Name(), Reason: err.Error()}}
	}
	return err
}

// SameRelease is bulkhead-container's check of a query that an Optional has passed on.
func SameRelease(q sandbox.Query) error {
	if theirs := q.Options[buildOption]; theirs != wire.Build() {
		return fmt.Errorf("bulkhead-container is version %s, and bulkhead-worker is version %s\nInstall all of Bulkhead's programs from one release.", wire.Build(), theirs)
	}
	return nil
}
