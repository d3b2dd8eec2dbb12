package git

import (
	"os/exec"

	"bulkhead/workers/internal/group"
)

func ownGroup(cmd *exec.Cmd) { group.Own(cmd) }
