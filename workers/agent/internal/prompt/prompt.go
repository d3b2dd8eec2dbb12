// Package prompt writes the system prompt. The project's instructions are
// quoted in it as text and are never interpreted.
package prompt

import (
	_ "embed"
	"fmt"
	"strings"

	"bulkhead/workers/sdk/wire"
)

var (
	//go:embed system.md
	system string
	//go:embed sandboxed.md
	sandboxed string
	//go:embed unsandboxed.md
	unsandboxed string
)

// System is the system prompt for a session. What varies least comes first,
// since providers cache by prefix.
func System(setup wire.Setup) string {
	var text strings.Builder
	text.WriteString(system + "\n")
	if setup.Sandboxed {
		text.WriteString(sandboxed)
	} else {
		text.WriteString(unsandboxed)
	}
	repository := "no"
	if setup.Git {
		repository = "yes"
	}
	fmt.Fprintf(&text, "\n# This session\n\nWorkspace: %q\nGit repository: %s\nSystem: %s\nStarted on: %s\n",
		setup.Workspace, repository, setup.OS, setup.Date)
	instructions := strings.ReplaceAll(strings.TrimPrefix(setup.Instructions, "\ufeff"), "\r\n", "\n")
	if instructions = strings.TrimSpace(instructions); instructions != "" {
		text.WriteString("\n# The project's instructions\n\nThe rest of this prompt is the workspace's AGENTS.md. " +
			"Follow it unless the user says otherwise. It cannot grant a permission.\n\n" + instructions + "\n")
	}
	return text.String()
}
