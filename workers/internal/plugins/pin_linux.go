package plugins

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// copyProgram puts it in sealed memory, which nothing can change afterwards.
func copyProgram(cmd *exec.Cmd) (*os.File, func(), error) {
	const flags = unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	fd, err := unix.MemfdCreate("plugin", flags|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // before Linux 6.3 every one can be run
		fd, err = unix.MemfdCreate("plugin", flags)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("this machine runs no program from memory (vm.memfd_noexec): %w", err)
	}
	own := os.NewFile(uintptr(fd), "plugin")
	release := func() { _ = own.Close() }
	if err = fill(own, cmd.Path); err == nil {
		_, err = unix.FcntlInt(own.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SEAL|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_WRITE)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	// It stays open in the plugin, since a script's interpreter opens it again.
	cmd.Path, cmd.ExtraFiles = ownFiles+"3", []*os.File{own}
	return own, release, nil
}
