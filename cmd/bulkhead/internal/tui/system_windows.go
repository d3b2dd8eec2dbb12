package tui

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"

	"bulkhead/sandbox/winproc"
)

func hangUp(process *os.Process) error { return process.Kill() }

// redrawSignals is empty: a resize arrives as input.
func redrawSignals() []os.Signal { return nil }

func stopJob() {}

func shellCommand(ctx context.Context, command string) *exec.Cmd {
	for _, name := range []string{"pwsh.exe", "powershell.exe"} {
		if path, err := exec.LookPath(name); err == nil {
			return exec.CommandContext(ctx, path, "-NoLogo", "-Command", command)
		}
	}
	cmd := exec.CommandContext(ctx, cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: winproc.CmdLine(cmd.Path, command)}
	return cmd
}

// runOutside runs the user's command with no sandbox. Its output is a pipe.
func runOutside(cmd *exec.Cmd, in, out *os.File, keep io.Writer) (int, error) {
	both := io.MultiWriter(out, keep)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, both, both
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	return cmd.ProcessState.ExitCode(), nil
}
