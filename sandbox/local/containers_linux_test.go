package local

import (
	"cmp"
	"os"
	"strings"
	"syscall"
	"testing"

	"bulkhead/sandbox"
)

func TestEnginesAreOfferedAndNeverRun(t *testing.T) {
	bin := t.TempDir()
	// A program that never confines itself stands for a machine on which no backend starts.
	q := sandbox.Query{Workspace: t.TempDir(), CacheDir: t.TempDir(), Program: "/bin/true", TryAll: true,
		Environ: []string{"PATH=" + bin}, Options: map[string]string{"containerd_address": bin + "/socket"}}
	if _, _, err := Choose(t.Context(), "auto", q); err == nil || strings.Contains(err.Error(), "Containers") {
		t.Errorf("with no engine: %v", err)
	}
	if err := cmp.Or(os.WriteFile(bin+"/podman", []byte("#!/bin/sh\n: >$0.ran\n"), 0o755), syscall.Mknod(bin+"/socket", syscall.S_IFSOCK, 0)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Choose(t.Context(), "auto", q); err == nil || !strings.Contains(err.Error(), "with `--sandbox podman` or `--sandbox containerd`.") {
		t.Errorf("with two: %v", err)
	}
	if _, _, err := Choose(t.Context(), "off", q); err != nil {
		t.Logf("doctor's own probe: %v", err)
	}
	if _, err := os.Stat(bin + "/podman.ran"); err == nil {
		t.Error("Podman was run unasked")
	}
	if _, _, err := Choose(t.Context(), "podman", q); err == nil || !strings.Contains(err.Error(), "`podman info`") {
		t.Errorf("a broken Podman gave %v", err)
	}
	if _, err := os.Stat(bin + "/podman.ran"); err != nil {
		t.Errorf("Podman was not run when asked for: %v", err)
	}
}
