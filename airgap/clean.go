package airgap

import (
	"context"
	"os/exec"
	"strings"

	"bulkhead/airgap/internal/reach"
)

// Clean ends this user's sessions on a host and removes all that Bulkhead keeps
// there, checkpoints included. It returns a line for each folder that it
// removed, even with an error. ssh may prompt on the caller's terminal.
func Clean(ctx context.Context, host, sshConfig string, environ []string) (removed []string, err error) {
	if host, err = ParseHost(host); err != nil {
		return nil, err
	}
	folders, err := (&reach.Host{Name: host, SSHConfig: sshConfig, Environ: environ}).Clean(ctx)
	for _, folder := range folders {
		if len(folder.Held) > 0 {
			folder.Path += " (" + strings.Join(folder.Held, ", ") + ")"
		}
		removed = append(removed, folder.Path)
	}
	return removed, err
}

// Outside returns a command that runs the user's own command line in the
// target's folder, with their login shell there and in no sandbox. With
// terminal, it has one there. The caller connects its input and output.
func Outside(ctx context.Context, target Target, sshConfig string, environ []string, command string, terminal bool) (*exec.Cmd, error) {
	host, err := ParseHost(target.Host)
	if err != nil {
		return nil, err
	}
	return (&reach.Host{Name: host, SSHConfig: sshConfig, Environ: environ}).Command(ctx, target.Dir, command, terminal)
}
