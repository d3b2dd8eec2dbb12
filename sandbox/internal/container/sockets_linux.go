package container

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"bulkhead/sandbox"
)

// ContainerdAddress is the socket that the user's settings name, or the usual one.
func ContainerdAddress(options map[string]string) string {
	return cmp.Or(options["containerd_address"], "/run/containerd/containerd.sock")
}

// guarded lists where engines take orders: at the sockets in use, and at the usual places of all. None need exist.
func guarded(inUse []string, q sandbox.Query) (paths []string) {
	runtime := cmp.Or(sandbox.Getenv(q.Environ, "XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Getuid()))
	for _, path := range append([]string{ContainerdAddress(q.Options), "/run/containerd", "/run/docker.sock", "/run/docker", "/run/podman",
		runtime + "/docker.sock", runtime + "/podman"}, inUse...) {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			paths = append(paths, filepath.Join(dir, filepath.Base(path)))
		}
		if real, err := filepath.EvalSymlinks(path); err == nil {
			paths = append(paths, real)
		}
	}
	return paths
}

// keepFrom refuses to show a path that leads to an engine. A mask would be lost when the daemon restarts.
func keepFrom(sockets []string, shown ...string) error {
	for _, path := range shown {
		for _, socket := range sockets {
			if sandbox.Within(socket, path) || sandbox.Within(path, socket) {
				return fmt.Errorf("cannot grant %q: a container engine takes orders at %q\n"+
					"A worker that reached it could leave its sandbox. Name a narrower folder.", path, socket)
			}
		}
	}
	return nil
}
