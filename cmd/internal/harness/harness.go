// Package harness runs the real programs for end-to-end tests, each test with
// a home and a workspace of its own, a cleared environment and a made-up key.
// A package that uses it calls Main from its TestMain.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// BinVariable names a folder of built programs that every user can read.
const BinVariable = "BULKHEAD_TEST_BIN"

// built is the one build that a test process shares.
var built struct {
	once sync.Once
	dir  string
	err  error
}

// Main runs the tests, and then each of after, and removes the programs built for them.
func Main(m *testing.M, after ...func()) {
	code := m.Run()
	for _, do := range after {
		do()
	}
	if built.dir != "" {
		_ = os.RemoveAll(built.dir)
	}
	os.Exit(code)
}

// Bin is the folder that holds the programs.
func Bin(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("Bulkhead has a sandbox only for Linux")
	}
	if dir := os.Getenv(BinVariable); dir != "" {
		return dir
	}
	built.once.Do(func() { built.err = build() })
	if built.err != nil {
		t.Fatal(built.err)
	}
	return built.dir
}

func build() (err error) {
	if built.dir, err = os.MkdirTemp("", "bulkhead-bin-"); err != nil {
		return err
	}
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", built.dir+string(filepath.Separator),
		"bulkhead/cmd/bulkhead", "bulkhead/cmd/bulkhead-supervisor", "bulkhead/cmd/bulkhead-agent", "bulkhead/cmd/bulkhead-worker", "bulkhead/cmd/bulkhead-store")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build the programs: %w\n%s", err, out)
	}
	return os.Chmod(built.dir, 0o755)
}

// Missing skips a test for something that this machine lacks. Under CI it fails.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI may not skip: "+format, args...)
	}
	t.Skipf(format, args...)
}

// Need returns the path of a program on PATH, which is otherwise Missing.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, "%s is not installed", program)
	}
	return path
}

// Build is the version of the programs in Bin, which a test needs in order to be their console.
func Build(t testing.TB) string {
	t.Helper()
	out, err := exec.Command(filepath.Join(Bin(t), "bulkhead"), "--version").Output()
	Must(t, err)
	words := strings.Fields(string(out))
	return words[len(words)-1]
}
