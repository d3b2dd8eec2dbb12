//go:build darwin || windows

package sandboxtest_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/confine"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/off"
	"bulkhead/sandbox/sandboxtest"
	"bulkhead/sandbox/sandboxtest/subject"
)

// The test program is its own worker program.
func TestMain(m *testing.M) {
	confine.Enter()
	subject.IfAsked()
	m.Run()
}

// TestSuiteOnThisSystem is the entry point for seatbelt and for appcontainer.
func TestSuiteOnThisSystem(t *testing.T) {
	name, parent, environ := "seatbelt", "/tmp", []string{"PATH=/usr/bin:/bin"} // the usual temp folder is too long for a socket
	if runtime.GOOS == "windows" {
		name, parent, environ = "appcontainer", "", os.Environ()
	}
	var backend sandbox.Backend
	for _, b := range local.Backends() {
		if b.Name() == name {
			backend = b
		}
	}
	dir, err := os.MkdirTemp(parent, "sb")
	if err == nil {
		defer os.RemoveAll(dir)
		dir, err = filepath.EvalSymlinks(dir)
	}
	program, lost := os.Executable()
	if backend == nil || err != nil || lost != nil {
		t.Fatalf("%s is %v: %v, %v", name, backend, err, lost)
	}
	// The option spares the first-use check, which would say less.
	results, err := sandboxtest.Verify(t.Context(), sandboxtest.Target{Backend: backend, Outside: off.Backend{}, Program: program, Args: []string{subject.Role},
		Dir: dir, Environ: environ, Options: map[string]string{sandbox.VerifyOption: "full"}})
	if err != nil || len(results) < 50 {
		t.Fatalf("%d checks ran: %v", len(results), err)
	}
	for _, r := range results {
		t.Run(r.Name, func(t *testing.T) {
			if t.Log(r.Verdict, r.Detail); r.Verdict != sandboxtest.Held && r.Verdict != sandboxtest.Excused {
				t.Fail()
			}
		})
	}
}
