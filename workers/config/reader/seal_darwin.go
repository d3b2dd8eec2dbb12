package reader

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"bulkhead/sandbox"
	"bulkhead/sandbox/seatbelt"
	"bulkhead/sandbox/spelling"
)

// sealed marks the reader that is inside the walls. The supervisor gives a reader no variable of the user's.
const sealed = "BULKHEAD_READER_SEALED"

// seal has another reader answer, under the empty grant, and does not return once that has spoken.
// If it cannot start, neither can any worker's sandbox. This one then answers, so that doctor can say so, and `--sandbox off` works.
func seal() error {
	if os.Getenv(sealed) != "" {
		return nil
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return err
	}
	self = spelling.OnDisk(self)
	profile, err := seatbelt.ProfileFor(self, sandbox.Grant{}, 0)
	if err != nil {
		return err
	}
	cmd := exec.Command(seatbelt.Program, append(append(profile.Command()[1:], self), os.Args[1:]...)...)
	cmd.Env, cmd.Dir, cmd.Stdin = append(os.Environ(), sealed+"=1"), "/", os.Stdin
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if cmd.Start() == nil {
		// It reads nothing before it has spoken, so the request is still there if it has not.
		spoken, _ := io.Copy(os.Stdout, answers)
		if _ = cmd.Wait(); spoken > 0 {
			os.Exit(cmd.ProcessState.ExitCode())
		}
	}
	return nil
}
