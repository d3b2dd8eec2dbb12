package reach

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// loginPatience is how long a login may take if it asks the user nothing.
	loginPatience = 30 * time.Second
	// longPatience is for each step after a prompt or a login: a second factor on a phone, or a slow link's buffers.
	longPatience = 2 * time.Minute
	// maxProcessName is where Linux cuts a process's name.
	maxProcessName = 15
)

var errStalled = errors.New("stalled")

// watch ends a connection attempt that makes no progress. ssh's ConnectTimeout
// would not do: it runs on while a jump host's prompt waits for the user.
type watch struct {
	moved atomic.Bool
}

// run returns errStalled, or nil when ctx ends. The time in which askpass runs in ssh's process group is not counted.
func (w *watch) run(ctx context.Context, patience time.Duration, group int, askpass string) error {
	tick := time.NewTicker(patience / 60)
	defer tick.Stop()
	isPrompt := func(name string) bool {
		return name[:min(len(name), maxProcessName)] == askpass[:min(len(askpass), maxProcessName)]
	}
	askpass = filepath.Base(askpass)
	// Ticks are counted, so a laptop's sleep is not.
	for left := 60; left > 0; left-- {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
		if w.moved.Swap(false) || slices.ContainsFunc(groupNames(group), isPrompt) {
			left = 60 * int(longPatience/loginPatience)
		}
	}
	return errStalled
}
