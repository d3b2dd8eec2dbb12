//go:build linux

package warden

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/workers/internal/bell"
	"bulkhead/workers/sdk/wire"
)

func TestASecretWrittenAfterACommandEndedIsNotTheCommands(t *testing.T) {
	w := newWorld(t, false)
	p := &post{warden: w.warden, out: json.NewEncoder(io.Discard)}
	w.look(wire.Look{Before: true})
	w.sh("echo A=1 > .env")
	p.calm(bell.After)
	time.Sleep(50 * time.Millisecond) // a file's times are coarse
	w.sh("echo B=2 > .env.local")
	if got := w.look(wire.Look{After: true}).Hidden; got == nil || !slices.Equal(got.Paths, []string{w.root + "/.env.local"}) {
		t.Errorf("want only the later file hidden, got %+v", got)
	}
}

func TestAJobThatRingsCannotHaveTheUsersEditUndone(t *testing.T) {
	for _, after := range []bool{false, true} {
		w := newWorld(t, false)
		w.sh("git init -q nested")
		w.look(wire.Look{})
		for w.look(wire.Look{Jobs: true}); !w.glance(bell.Before); w.look(wire.Look{Jobs: true}) {
			time.Sleep(10 * time.Millisecond) // until the new files' stamps can be trusted
		}
		w.sh("git -C nested config core.editor mine")
		w.look(wire.Look{Jobs: true, Before: !after, After: after})
		if kept := strings.Contains(w.sh("cat nested/.git/config"), "mine"); kept == after {
			t.Errorf("with a real call ending: %v, the edit was kept: %v", after, kept)
		}
	}
}
