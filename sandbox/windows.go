package sandbox

// ShellVariable holds the path of the shell on Windows, where there are several to choose from.
const ShellVariable = "BULKHEAD_SHELL"

// KeptPrefix comes before the name of a variable that Windows replaces when it starts an AppContainer.
// confine.Enter gives the value back its own name.
const KeptPrefix = "BULKHEAD_KEPT_"

// SweepRole has the worker program remove what ended sessions have left. The cache folder follows it.
const SweepRole = "--sweep"

// WindowsFacts is what only Windows has.
type WindowsFacts struct {
	// Shell is the name by which the model and the user are told of it.
	Shell string
	// Env describes the system to every program, and names the shell.
	Env []string
	// Git is the folder of the user's git, which is not among the system's, and GitHome its installation.
	Git, GitHome string
}

// Gaps says so if the shell is not PowerShell.
func (w WindowsFacts) Gaps() []string {
	if w.Shell != "cmd.exe" {
		return nil
	}
	return []string{"PowerShell was not found, so commands run in cmd.exe."}
}
