//go:build amd64 || arm64

package reader

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "sealed" && os.Args[1] != "open" {
		os.Exit(m.Run())
	}
	if os.Args[1] == "sealed" && seal() != nil {
		os.Exit(1)
	}
	runtime.GC() // the runtime's threads must go on working
	_, file := os.Open(os.Args[0])
	_, socket := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	signal := unix.Tgkill(os.Getppid(), os.Getppid(), 0)
	_, program := os.StartProcess("/bin/sh", []string{"sh", "-c", ":"}, &os.ProcAttr{})
	fmt.Print(file == nil, socket == nil, signal == nil, program == nil)
	os.Exit(0)
}

func TestASealedReaderHasNoFilesSocketsSignalsOrPrograms(t *testing.T) {
	for mode, want := range map[string]string{"open": "true true true true", "sealed": "false false false false"} {
		if got, err := exec.Command(os.Args[0], mode).Output(); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v", mode, got, err)
		}
	}
}
