package conformance_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"bulkhead/sandbox"
)

// lasting is a job that would never end, with a child that has left its session.
const lasting = "setsid sleep 86401 >/dev/null 2>&1 & sleep 86402"

func TestGrace(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){"a job outlives a drop": jobOutlivesADrop, "it runs out": graceRunsOut}
	for _, mode := range []string{"bwrap", "namespaces", "landlock", "off"} {
		tests["the keeper is killed with "+mode] = func(t *testing.T) { keeperIsKilled(t, mode) }
	}
	together(t, tests)
}

func jobOutlivesADrop(t *testing.T) {
	s := open(t, "auto", 0)
	p, output := s.begin(t, "until [ -e go ]; do sleep 0.05; done; seq 5000; echo ran >>ledger; exit 0")
	s.Drop()
	s.await(t, sandbox.Down, 1)
	s.killSSH() // as after a long sleep, the old connection does not come back
	s.Write(t, workspace+"/go", "")
	eventually(t, func() error {
		_, err := os.Stat(s.Path(workspace + "/ledger"))
		return err
	})
	if ups := len(s.news.Told(sandbox.Up)); ups != 1 {
		t.Fatalf("the link came up %d times before the drop ended", ups)
	}
	s.Restore()
	got, err := io.ReadAll(output)
	check(t, errors.Join(err, p.Wait()))
	if string(got) != s.Run(t, "seq 5000") || s.Read(t, workspace+"/ledger") != "ran\n" || s.Logins() < 2 {
		t.Errorf("after %d logins there are %d bytes of output, and the ledger has %q", s.Logins(), len(got), s.Read(t, workspace+"/ledger"))
	}
	s.await(t, sandbox.Up, 2)
}

func graceRunsOut(t *testing.T) {
	s := open(t, "auto", 5*time.Second)
	p := s.beginLasting(t)
	s.Drop()
	s.failsWith(t, p, "longer than the grace period of 5s")
	// Only sshd's own process may stay while no packet tells it that the connection is over.
	eventually(t, func() error {
		for _, left := range s.Processes() {
			if !strings.HasPrefix(left.Args[0], "sshd") {
				return fmt.Errorf("%v still runs", left)
			}
		}
		return nil
	})
	s.Restore()
	eventually(t, s.traces)
	s.startsAfresh(t)
}

func keeperIsKilled(t *testing.T, mode string) {
	s := open(t, mode, 0)
	p := s.beginLasting(t)
	keeper, _ := s.keeper(t)
	s.Run(t, fmt.Sprint("kill -KILL ", keeper.PID))
	s.failsWith(t, p, "its keeper is gone")
	eventually(t, s.traces)
	s.startsAfresh(t)
}

func (s *session) beginLasting(t *testing.T) sandbox.Process {
	t.Helper()
	p, _ := s.begin(t, lasting)
	eventually(t, func() error {
		if len(s.running("86401")) == 0 || len(s.running("86402")) == 0 {
			return fmt.Errorf("the job is not among %v", s.Processes())
		}
		return nil
	})
	s.leavesTraces(t)
	return p
}

// failsWith checks that the worker's caller and the user each hear once why the link was lost.
func (s *session) failsWith(t *testing.T, p sandbox.Process, why string) {
	t.Helper()
	err := p.Wait()
	if err == nil || !strings.HasPrefix(err.Error(), "the link to "+s.Alias+" was lost: ") || !strings.Contains(err.Error(), why) {
		t.Errorf("the job ended with %v, want %q", err, why)
	}
	if lost := s.news.Told(sandbox.Lost); len(lost) != 1 || !strings.Contains(lost[0], why) {
		t.Errorf("the user was told %q, want %q", lost, why)
	}
}

func (s *session) startsAfresh(t *testing.T) {
	t.Helper()
	p, _ := s.begin(t, "true")
	check(t, p.Wait())
	s.backend.Close()
	eventually(t, s.traces)
}
