// Package local chooses the backend for this machine, by really starting one.
// It trusts the mode and the query, which come from the user.
package local

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/off"
)

const tryDoctor = "Run `bulkhead doctor` to see what works here, or use `--sandbox auto`."

// Backends returns this system's backends, strongest first. The last is off.
func Backends() []sandbox.Backend { return append(walled(), off.Backend{}) }

// Modes lists the values of --sandbox on this system.
func Modes() []string {
	modes := []string{"auto", "on", "off"}
	for _, b := range append(walled(), byName()...) {
		modes = append(modes, b.Name())
	}
	return modes
}

// Choose probes for the backend that mode asks for. When no sandbox starts, the
// error wraps an *sandbox.Unavailable; any other is a fault of mode or q.
func Choose(ctx context.Context, mode string, q sandbox.Query) (sandbox.Backend, sandbox.Facts, error) {
	if !slices.Contains(Modes(), mode) {
		return nil, sandbox.Facts{}, fmt.Errorf("there is no sandbox mode %q\nUse one of: %s.", mode, strings.Join(Modes(), ", "))
	}
	candidates := walled()
	if mode != "auto" && mode != "on" {
		candidates = slices.DeleteFunc(append(Backends(), byName()...), func(b sandbox.Backend) bool { return b.Name() != mode })
	}
	var failed []*sandbox.Unavailable
	for _, b := range candidates {
		facts, err := b.Probe(ctx, q)
		if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
			failed = append(failed, unavailable)
			continue
		}
		if err != nil {
			return nil, sandbox.Facts{}, err
		}
		if mode == "on" && facts.Isolation.Strength != sandbox.Full {
			return nil, sandbox.Facts{}, refusal(failed, "`--sandbox on` takes only full strength. `--sandbox "+b.Name()+"` works here, and protects less.", offer(q))
		}
		if len(failed) > 0 && facts.Isolation.Strength != sandbox.Full {
			// The last to fail needs the least, so its reason is the machine's.
			last := failed[len(failed)-1]
			facts.Isolation.Fix = fmt.Sprintf("%s did not start: %s. %s", last.Backend, strings.TrimSuffix(last.Reason, "."), last.Fix)
			facts.Isolation.Fix = strings.TrimSpace(facts.Isolation.Fix + " " + offer(q))
		}
		if q.TryAll {
			facts.Backends = tryAll(ctx, q)
		}
		return b, facts, nil
	}
	if mode != "auto" && mode != "on" {
		return nil, sandbox.Facts{}, refusal(failed, tryDoctor)
	}
	return nil, sandbox.Facts{}, refusal(failed, offer(q), "`--sandbox off` runs with no protection at all.")
}

func tryAll(ctx context.Context, q sandbox.Query) (all []sandbox.BackendStatus) {
	for _, b := range Backends() {
		status := sandbox.BackendStatus{Name: b.Name()}
		facts, err := b.Probe(ctx, q)
		if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
			status.Problem, status.Fix = unavailable.Reason, unavailable.Fix
		} else if err != nil {
			status.Problem = err.Error()
		} else {
			status.Isolation = &facts.Isolation
		}
		all = append(all, status)
	}
	return all
}

func refusal(failed []*sandbox.Unavailable, advice ...string) error {
	if len(failed) == 0 {
		failed = []*sandbox.Unavailable{{Backend: runtime.GOOS, Reason: "Bulkhead has no sandbox for this system", Fix: "Run it on Linux."}}
	}
	lines := []string{failed[0].Fix}
	for _, other := range failed[1:] {
		if lines = append(lines, other.Error()); other.Fix != failed[0].Fix {
			lines = append(lines, other.Fix)
		}
	}
	lines = slices.DeleteFunc(append(lines, advice...), func(line string) bool { return line == "" })
	return fmt.Errorf("cannot start a sandbox: %w\n%s", failed[0], strings.Join(lines, "\n"))
}

// Only is Choose for a backend that this package does not link.
func Only(ctx context.Context, b sandbox.Backend, q sandbox.Query) (sandbox.Backend, sandbox.Facts, error) {
	facts, err := b.Probe(ctx, q)
	if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
		err = refusal([]*sandbox.Unavailable{unavailable}, tryDoctor)
	}
	return b, facts, err
}
