package conformance_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"bulkhead/airgap/sshtest"
)

// patience bounds every wait. It is there to end a test that hangs.
const patience = 2 * time.Minute

var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "bulkhead-conformance-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	m.Run()
}

var build = sync.OnceValue(func() error {
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", bin,
		"bulkhead/cmd/bulkhead-worker", "bulkhead/sandbox/sandboxtest/internal/subjectmain", "./testdata/job")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

// built returns the path of a program on this machine.
func built(t *testing.T, name string) string {
	t.Helper()
	check(t, build())
	return filepath.Join(bin, name)
}

// install copies a program to the host, for every user there, and returns its path.
func install(t *testing.T, remote *sshtest.Remote, name string) string {
	t.Helper()
	content, err := os.ReadFile(built(t, name))
	check(t, err)
	path := "/srv/bin/" + name
	remote.Write(t, path, string(content))
	remote.Run(t, "chmod 755 /srv/bin "+path)
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until there is no fault.
func eventually(t *testing.T, fault func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := fault(); err != nil; err = fault() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// together runs subtests at once, whatever -parallel says, since they mostly wait.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}
