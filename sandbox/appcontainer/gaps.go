package appcontainer

import "bulkhead/sandbox"

const name = "appcontainer"

// isolation is what the backend says of itself. docs/windows.md has each gap.
func isolation() sandbox.Isolation {
	return sandbox.Isolation{
		Backend: name, Strength: sandbox.Reduced, Layers: []string{"AppContainer", "no network capability", "job object"},
		Gaps: []string{
			"This backend has not yet been run on real hardware. Its walls are checked on first use.",
			"Every worker can use what Windows opens to all applications: it can read the Windows folder, Program Files and much of the registry, and use any drive that has no access lists.",
			"Commands can read the folders of your PATH whole, and can see whether a file exists anywhere.",
			"There is no private localhost: commands share its ports, so their proxy takes a password.",
			"Commands run on your desktop, where they can open windows and may reach the clipboard.",
			"A file keeps its access list when it is moved: one moved out of the workspace stays open for the session, and one moved in is closed until the next.",
			"Commands cannot write .git, list the folders above the workspace or ask for a file's real path, which stops some programs, git among them.",
		},
		Fix: "For full strength, run Bulkhead under WSL 2.",
	}
}
