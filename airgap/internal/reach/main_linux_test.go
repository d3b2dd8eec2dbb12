package reach

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bulkhead/airgap/sshtest"
)

var built string

func TestMain(m *testing.M) {
	var err error
	if built, err = os.MkdirTemp("", "bulkhead-reach-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(built)
	m.Run()
}

var building sync.Mutex

// build builds a program once.
func build(t *testing.T, source, version string) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	path := filepath.Join(built, filepath.Base(source)+"-"+version)
	if _, err := os.Stat(path); err != nil {
		cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags", "-s -w -X main.version="+version, "-o", path, source)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return path
}

func echo(t *testing.T, version string) string { return build(t, "./testdata/echo", version) }

func hostOf(t *testing.T, remote *sshtest.Remote, environ ...string) *Host {
	return &Host{Name: remote.Alias, SSHConfig: remote.Config, Worker: echo(t, "dev"), Environ: append([]string{"PATH=/usr/bin:/bin"}, environ...)}
}

// visit is a connection to the echo program.
type visit struct {
	*Conn
	worker, root, run string
	args, environ     []string
	uploads           int
	bytes             int64
}

func connect(t *testing.T, h *Host, args ...string) visit {
	t.Helper()
	var v visit
	h.Progress = func(sent, total int64) {
		if sent == total {
			v.uploads++
			v.bytes = total
		}
	}
	conn, err := h.Connect(t.Context(), args...)
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	reader := bufio.NewReader(conn)
	list := func() []string {
		text, err := reader.ReadString('\n')
		if err != nil {
			t.Fatalf("%v: %v", err, conn.Err())
		}
		text, err = strconv.Unquote(strings.TrimSpace(text))
		check(t, err)
		return strings.Split(text, "\x00")
	}
	argv := list()
	v.Conn, v.worker, v.root, v.run, v.args, v.environ = conn, argv[0], argv[2], argv[3], argv[4:], list()
	v.ping(t)
	return v
}

func (v visit) ping(t *testing.T) {
	t.Helper()
	const message = "\n~.\r\n\x00\xff\x04"
	_, err := io.WriteString(v, message)
	check(t, err)
	got := make([]byte, len(message))
	if _, err := io.ReadFull(v, got); err != nil || string(got) != message {
		t.Fatalf("the pipe gave back %q, %v", got, err)
	}
}

// fails checks that Connect fails with all of these words.
func fails(t *testing.T, h *Host, passing bool, words ...string) {
	t.Helper()
	conn, err := h.Connect(t.Context())
	if err == nil {
		conn.Close()
	}
	failure, ok := errors.AsType[*Failure](err)
	if !ok || failure.Passing != passing {
		t.Fatalf("want a failure with Passing %v, got %#v", passing, err)
	}
	t.Log(err)
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error lacks %q", word)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never came about: %s", what)
		}
	}
}

// script makes a program on this machine.
func script(t *testing.T, name, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	// A file that this process had open for writing could be busy when it is run.
	cmd := exec.Command("/bin/sh", "-c", `cat >"$0" && chmod 755 "$0"`, path)
	cmd.Stdin = strings.NewReader(fmt.Sprintf("#!/bin/sh\n%s\n", body))
	check(t, cmd.Run())
	return path
}

func need(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not installed", name)
	}
	check(t, err)
	return path
}
