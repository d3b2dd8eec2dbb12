package confine

import (
	"fmt"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/mounts"
	"bulkhead/sandbox/internal/plan"
)

// checkBare refuses a container that was granted nothing, and has more than every container does.
func checkBare() error {
	table, err := mounts.Read("/proc/self/mountinfo")
	for _, m := range table {
		if m.Point != "/" && !sandbox.Within(m.Point, "/proc", "/dev", "/sys", plan.Inside("."), "/run/.containerenv", "/run/secrets",
			"/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/passwd", "/etc/group") {
			return fmt.Errorf("the engine adds %q to every container. Take it out of containers.conf or mounts.conf, or set CONTAINERS_CONF to a file without it", m.Point)
		}
	}
	return err
}
