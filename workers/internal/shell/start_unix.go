//go:build unix

package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"bulkhead/workers/internal/shell/denial"
)

func findShell() (string, error) {
	for _, name := range []string{"bash", "sh", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("neither bash nor sh can be found in the sandbox")
}

func noInput() (*os.File, error) { return os.Open(os.DevNull) }

// startLine has the shell at cmd.path run line.
func startLine(cmd command, line, scratch string) (*process, error) {
	// The space keeps a line that begins with - or + from being read as an option.
	if line[0] == '-' || line[0] == '+' {
		line = " " + line
	}
	// Without it, bash first looks the user up.
	if _, given := os.LookupEnv("SHELL"); !given {
		cmd.env = append([]string{"SHELL=" + cmd.path}, cmd.env...)
	}
	cmd.argv = []string{filepath.Base(cmd.path), "-c", line}
	p, err := spawn(cmd)
	if !errors.Is(err, syscall.E2BIG) {
		return p, err
	}
	return startFromFile(scratch, "command-*.sh", line, func(file string) (*process, error) {
		cmd.argv = []string{cmd.argv[0], file}
		return spawn(cmd)
	})
}

// startArgv runs the program that cmd.argv names.
func (*shell) startArgv(cmd command, _ string) (_ *process, err error) {
	if cmd.path = cmd.argv[0]; !strings.Contains(cmd.path, "/") {
		if cmd.path, err = exec.LookPath(cmd.path); err != nil {
			return nil, err
		}
	}
	return spawn(cmd)
}

// whyNoProcess is a further line for an error from starting a process, or empty.
func whyNoProcess(err error) string {
	if errors.Is(err, syscall.EAGAIN) {
		return "\n" + denial.Processes
	}
	return ""
}
