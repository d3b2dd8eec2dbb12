package conformance_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bulkhead/airgap"
	"bulkhead/airgap/sshtest"
	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/launcher"
	"bulkhead/workers/sdk/wire"
)

const workspace = "/srv/app"

// session is a backend with a host to itself.
type session struct {
	*sshtest.Remote
	backend *airgap.Backend
	job     string
	facts   sandbox.Facts

	news sshtest.News
}

func open(t *testing.T, mode string, grace time.Duration) *session {
	t.Helper()
	s := &session{Remote: sshtest.Start(t, sshtest.Options{})}
	s.job = install(t, s.Remote, "job")
	// The worker is put where it would be sent, since compressing it costs more than most tests here.
	s.Run(t, fmt.Sprintf(`mkdir %s; umask 077; sum=$(sha256sum <%s); cache=.bulkhead-airgap/workers/%s-${sum%%%% *}; mkdir -p $cache; mv %[2]s $cache`,
		workspace, install(t, s.Remote, "bulkhead-worker"), wire.Build()))
	s.backend = &airgap.Backend{Remote: launcher.Remote{Target: s.Alias + ":" + workspace, SSHConfig: s.Config, Grace: grace},
		Mode: mode, Worker: built(t, "bulkhead-worker"), Tell: s.news.Hear}
	t.Cleanup(s.backend.Close)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("down: %q\nlost: %q", s.news.Told(sandbox.Down), s.news.Told(sandbox.Lost))
		}
	})
	var err error
	s.facts, err = s.backend.Probe(t.Context(), sandbox.Query{Session: "test"})
	if _, unavailable := errors.AsType[*sandbox.Unavailable](err); unavailable && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	check(t, err)
	return s
}

// await waits until there have been n pieces of news of one kind.
func (s *session) await(t *testing.T, state sandbox.LinkState, n int) {
	t.Helper()
	eventually(t, func() error {
		if got := len(s.news.Told(state)); got < n {
			return fmt.Errorf("the link was said to be %s %d times, want %d", state, got, n)
		}
		return nil
	})
}

// start runs a script under the shell's grant.
func (s *session) start(ctx context.Context, script string) (sandbox.Process, error) {
	return s.backend.Start(ctx, sandbox.Spec{Program: s.job, Args: []string{"sh", script}, Grant: grants.Derive(s.facts, policy.Shell()), Stderr: os.Stderr})
}

// begin starts a script, and returns once it runs, with the rest of its output.
func (s *session) begin(t *testing.T, script string) (sandbox.Process, io.Reader) {
	t.Helper()
	p, err := s.start(t.Context(), "echo running\n"+script)
	check(t, err)
	output := bufio.NewReader(p.Stream())
	if line, err := output.ReadString('\n'); line != "running\n" {
		t.Fatalf("the script said %q, %v", line, err)
	}
	return p, output
}

// clients finds the ssh processes that this session's backend started: this process's children that name its config file.
func (s *session) clients() (found []*os.Process) {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			process, err := os.FindProcess(pid) // first, so that the pid cannot pass to another
			if err != nil {
				continue
			}
			args, _ := os.ReadFile("/proc/" + child + "/cmdline")
			if strings.Contains(string(args), "ssh\x00-F\x00"+s.Config+"\x00") {
				found = append(found, process)
			} else {
				_ = process.Release()
			}
		}
	}
	return found
}

// killSSH reports whether there was one to kill.
func (s *session) killSSH() (killed bool) {
	for _, client := range s.clients() {
		killed = client.Kill() == nil || killed
	}
	return killed
}

// running lists the host's processes that have this argument.
func (s *session) running(arg string) []sshtest.Process {
	return slices.DeleteFunc(s.Processes(), func(p sshtest.Process) bool { return !slices.Contains(p.Args, arg) })
}

// keeper returns the only keeper, and its socket.
func (s *session) keeper(t *testing.T) (keeper sshtest.Process, socket string) {
	t.Helper()
	keepers := s.running("--keep")
	if len(keepers) != 1 {
		t.Fatalf("want one keeper, got %v", keepers)
	}
	args := keepers[0].Args
	return keepers[0], args[3] + "/" + args[4] + ".sock"
}

// traces names whatever a session has on the host or here, less the worker and the caches that are meant to stay.
func (s *session) traces() error {
	sockets, _ := filepath.Glob(s.Path("/tmp/bulkhead-airgap-*/run/*"))
	scratch, _ := filepath.Glob(s.Path(s.facts.Scratch))
	if processes, files, clients := s.Processes(), append(sockets, scratch...), len(s.clients()); len(processes)+len(files)+clients > 0 {
		return fmt.Errorf("there are %d ssh, %d files for sockets and %d scratch folders, and the processes %v", clients, len(sockets), len(scratch), processes)
	}
	return nil
}

// leavesTraces is the control for traces.
func (s *session) leavesTraces(t *testing.T) {
	t.Helper()
	if err := s.traces(); err == nil || !strings.Contains(err.Error(), "1 ssh, 2 files for sockets and 1 scratch") || !strings.Contains(err.Error(), "--keep") {
		t.Fatalf("a live session looks like this: %v", err)
	}
}
