package tui

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
)

func hangUp(process *os.Process) error { return process.Kill() }

// redrawSignals is empty: a resize arrives as input.
func redrawSignals() []os.Signal { return nil }

func stopJob() {}

func shellCommand(ctx context.Context, command string) *exec.Cmd {
	return exec.CommandContext(ctx, cmp.Or(os.Getenv("ComSpec"), "cmd.exe"), "/c", command)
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
