// Package gitsync carries values between the shell's private repositories and
// the user's. The exporter runs beside the commands and is as hostile as they
// are. The applier trusts the supervisor, never opens a private folder, and
// checks all that it is sent. The keeper of worktrees trusts no file in one.
package gitsync

import (
	"context"
	"os"
	"slices"
	"sync"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk"
)

// The names under which the supervisor calls.
const (
	lookTool = "git_look"
	syncPipe = "git_sync"
)

// brief is what a worker is to look at. Only the applier is sent it again when it has not changed.
type brief = sandbox.GitBriefing

// finding answers a look.
type finding struct {
	Changed  bool     `json:",omitempty"`
	Rewired  bool     `json:",omitempty"`
	Breached bool     `json:",omitempty"`
	Notes    []string `json:",omitempty"`
	// Stamps, from the applier, hold until it has something to do.
	Stamps [][]byte `json:",omitempty"`
	// Skipped says that the command did not run, and Watched that the warden found nothing after it.
	Skipped bool `json:",omitempty"`
	Watched bool `json:",omitempty"`
}

// Guard is the part in a worker that only reads repositories.
func Guard() sdk.Worker {
	var g guard
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewService(lookTool, func(_ context.Context, _ sdk.Call, b *brief) (finding, error) {
		return finding{Breached: g.breached(b)}, nil
	})}}
}

// guard notices a lost mount: the kernel drops one when the host replaces the file under it.
type guard struct {
	mu    sync.Mutex
	marks []mounted
}

type mounted struct {
	sandbox.Mount
	info os.FileInfo
}

func (g *guard) breached(b *brief) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b != nil && g.marks == nil {
		for _, m := range b.Mounts {
			if m.Purpose != sandbox.ForGit {
				continue
			}
			if info, err := os.Lstat(m.Path); err == nil {
				g.marks = append(g.marks, mounted{m, info})
			}
		}
	}
	return slices.ContainsFunc(g.marks, func(m mounted) bool {
		// A new file may get the number of the one that it replaces.
		info, err := os.Lstat(m.Path)
		return err != nil || !os.SameFile(info, m.info) || m.Access != sandbox.ReadWrite && m.Source == "" && !m.readOnly()
	})
}

func (m mounted) readOnly() bool { return m.Access == sandbox.Hidden || !writable(m.Path) }
