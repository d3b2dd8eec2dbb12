package shell

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox"
	"bulkhead/sandbox/winproc"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/shell/denial"
	"bulkhead/workers/internal/shell/dialect"
)

// findShell takes the one that the launcher found, which the model has been told of.
func findShell() (string, error) {
	if path := os.Getenv(sandbox.ShellVariable); filepath.IsAbs(path) {
		return path, nil
	}
	return cmdPath()
}

func cmdPath() (string, error) {
	system, err := windows.GetSystemDirectory()
	return filepath.Join(system, "cmd.exe"), err
}

// noInput is a pipe that has ended, since an AppContainer may be refused NUL.
func noInput() (*os.File, error) {
	read, write, err := os.Pipe()
	write.Close()
	return read, err
}

// startLine has the shell at cmd.path run script.
func startLine(cmd command, script, scratch string) (*process, error) {
	shell := dialect.Shell{Path: cmd.path, Terminal: cmd.terminal != nil}
	line, fits, err := shell.Line(script)
	if err != nil {
		return nil, err
	} else if fits {
		return spawn(cmd, line)
	}
	extension, content := shell.File(script)
	return startFromFile(scratch, "command-*"+extension, content, func(file string) (*process, error) {
		line, err := shell.FileLine(file)
		if err != nil {
			return nil, err
		}
		return spawn(cmd, line)
	})
}

// startArgv runs the program that cmd.argv names.
func (s *shell) startArgv(cmd command, scratch string) (_ *process, err error) {
	if script, ok := relayed.ShellLine(cmd.argv); ok {
		if cmd.path, err = s.program(); err != nil {
			return nil, err
		}
		return startLine(cmd, script, scratch)
	}
	name := cmd.argv[0]
	if strings.ContainsAny(name, `\/`) && !filepath.IsAbs(name) {
		if name, err = filepath.Abs(filepath.Join(cmd.dir, name)); err != nil {
			return nil, err
		}
	}
	if cmd.path, err = exec.LookPath(name); err != nil {
		return nil, err
	}
	var line string
	if slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(cmd.path))) {
		if line, err = winproc.BatchScript(cmd.path, cmd.argv[1:]...); err == nil {
			cmd.path, err = cmdPath()
		}
		line = winproc.CmdLine(cmd.path, line)
	} else {
		line, err = winproc.Line(cmd.path, cmd.argv[1:]...)
	}
	if err != nil {
		return nil, err
	}
	return spawn(cmd, line)
}

// whyNoProcess is a further line for an error from starting a process, or empty.
func whyNoProcess(err error) string {
	if errors.Is(err, windows.ERROR_NOT_ENOUGH_QUOTA) {
		return "\n" + denial.Processes
	}
	return ""
}

// withTerminal leaves the terminal's kind to the console, which is the same under any.
func withTerminal(env []string, _ relayed.Terminal, _ string) []string {
	return slices.DeleteFunc(env, func(entry string) bool { return entry == "TERM=dumb" || entry == "PAGER=cat" })
}
