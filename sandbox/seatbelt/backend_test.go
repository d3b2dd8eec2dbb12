//go:build unix

package seatbelt

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/confine"
	"bulkhead/sandbox/internal/tether"
	"bulkhead/sandbox/sandboxtest/subject"
)

// The test program is its own worker program.
func TestMain(m *testing.M) {
	tether.Enter()
	confine.Enter()
	subject.IfAsked()
	if os.Args[len(os.Args)-1] == "proxy" {
		fd, _ := strconv.Atoi(os.Getenv(sandbox.ProxyVariable))
		listener, err := net.FileListener(os.NewFile(uintptr(fd), "proxy"))
		if err == nil {
			fmt.Println(listener.Addr())
			_, err = listener.Accept()
		}
		fmt.Println(err)
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func query(t *testing.T) sandbox.Query {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	program, err := os.Executable()
	must(t, errors.Join(err, os.Mkdir(dir+"/work", 0o755)))
	return sandbox.Query{Workspace: dir + "/work", CacheDir: dir + "/cache", Program: program, Environ: []string{"PATH=/usr/bin:/bin", "HOME=" + dir}}
}

// standIn has a script in the place of sandbox-exec.
func standIn(t *testing.T, script string) *Backend {
	program := t.TempDir() + "/sandbox-exec"
	must(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script+"\n"), 0o755))
	return &Backend{program: program}
}

const noWalls = `printf %s "$2" >"$0.profile"; while [ "$1" != -- ]; do shift; done; shift; exec "$@"`

func TestASandboxExecThatBuildsNoWallsIsRefusedOnFirstUse(t *testing.T) {
	q := query(t)
	_, err := standIn(t, noWalls).Probe(t.Context(), q)
	if refused, ok := errors.AsType[*sandbox.Unavailable](err); !ok || !strings.Contains(refused.Reason, `"agent cannot read the workspace" is missing`) {
		t.Errorf("got %v", err)
	}
	if kept, _ := filepath.Glob(q.CacheDir + "/verified*"); len(kept) > 0 {
		t.Errorf("it kept %q", kept)
	}
}

func TestSandboxExecsOwnComplaintIsPassedOn(t *testing.T) {
	const complaint = "sandbox-exec: sandbox_apply: Operation not permitted"
	_, err := standIn(t, "echo '"+complaint+"' >&2; exit 71").Probe(t.Context(), query(t))
	if refused, ok := errors.AsType[*sandbox.Unavailable](err); !ok || refused.Reason != complaint {
		t.Errorf("got %v", err)
	}
}

func TestTheProfileNamesThePortThatTheWorkerHasAndNobodyElseCanTake(t *testing.T) {
	b := standIn(t, noWalls)
	proc, err := b.Start(t.Context(), sandbox.Spec{Program: query(t).Program, Args: []string{"proxy"}, Grant: sandbox.Grant{Exec: true, Egress: true}})
	must(t, err)
	defer proc.Kill()
	var address string
	_, err = fmt.Fscanln(proc.Stream(), &address)
	must(t, err)
	number, loopback := strings.CutPrefix(address, "127.0.0.1:")
	if profile, _ := os.ReadFile(b.program + ".profile"); !loopback || !strings.Contains(string(profile), `(remote tcp "localhost:`+number+`")`) {
		t.Fatalf("it listens at %s, under:\n%s", address, profile)
	}
	for _, taken := range []string{address, "[::1]:" + number} {
		if other, err := net.Listen("tcp", taken); err == nil {
			other.Close()
			t.Errorf("%s was free", taken)
		}
	}
	client, err := net.Dial("tcp", address)
	must(t, err)
	defer client.Close()
	if said, _ := io.ReadAll(proc.Stream()); string(said) != "<nil>\n" {
		t.Errorf("it accepted with %s", said)
	}
}

func ask(t *testing.T, proc sandbox.Process, verb, object string) (outcome subject.Outcome) {
	t.Helper()
	must(t, json.NewEncoder(proc.Stream()).Encode(subject.Act{Verb: verb, Object: object}))
	must(t, json.NewDecoder(proc.Stream()).Decode(&outcome))
	return outcome
}

func TestAWorkerHasItsGrantsVariablesAndFolderAndNoOthers(t *testing.T) {
	q := query(t)
	proc, err := standIn(t, noWalls).Start(t.Context(), sandbox.Spec{Program: q.Program, Args: []string{subject.Role},
		Grant: sandbox.Grant{Exec: true, Dir: q.Workspace, Env: []string{"LENT=a=b"}}})
	must(t, err)
	defer proc.Kill()
	if self := strings.Split(ask(t, proc, "self", "").Out, "\n"); !strings.HasSuffix(self[0], " "+subject.Role) || !slices.Equal(self[1:], []string{"LENT=a=b"}) {
		t.Errorf("it has %q", self)
	}
	// A command gets neither the worker's socket nor the launcher's.
	if got := ask(t, proc, "sh", `pwd -P; for fd in 3 4 5 6; do (: <&$fd) 2>/dev/null && echo $fd; done; true`); got.Out != q.Workspace+"\n" {
		t.Errorf("got %+v", got)
	}
}
