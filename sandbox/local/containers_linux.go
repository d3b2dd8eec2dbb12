package local

import (
	"io/fs"
	"os"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/docker"
	"bulkhead/sandbox/internal/container"
)

// byName returns the backends that are tried only when the user names them, since each runs an engine of the user's.
func byName() []sandbox.Backend {
	return []sandbox.Backend{docker.Docker.Backend(), docker.Podman.Backend()}
}

// offer names the engines that seem to be here, for where no namespaces can be made. It runs none, and connects to none.
func offer(q sandbox.Query) string {
	var flags []string
	for _, command := range []docker.Command{docker.Podman, docker.Docker} {
		if command.Installed(q) {
			flags = append(flags, "`--sandbox "+string(command)+"`")
		}
	}
	if info, err := os.Stat(container.ContainerdAddress(q.Options)); err == nil && info.Mode().Type() == fs.ModeSocket {
		flags = append(flags, "`--sandbox containerd`")
	}
	if len(flags) == 0 {
		return ""
	}
	return "Containers can give full strength too: try `bulkhead doctor` with " + strings.Join(flags, " or ") + "."
}
