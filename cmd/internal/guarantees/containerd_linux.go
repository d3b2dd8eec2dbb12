package main

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"bulkhead/sandbox/enginetest"
)

// withContainerd runs a test beside a private daemon. Both are in the test's namespaces, so that it sees the containers' processes.
func withContainerd(ctx context.Context, command []string) error {
	if len(command) == 0 {
		return errors.New("no test is named")
	}
	dir, err := os.MkdirTemp("", "c")
	if err != nil {
		return err
	}
	daemon, err := enginetest.StartContainerd(dir)
	if err != nil {
		return err
	}
	defer daemon.Close()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), enginetest.ContainerdVariable+"="+daemon.Address)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
