//go:build unix

package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"bulkhead/workers/catalog/relayed"
)

// withTerminal describes the user's terminal to a command. Its terminfo entry
// comes along, since it may live in the user's home or in an application's folder.
func withTerminal(env []string, terminal relayed.Terminal, scratch string) []string {
	if terminal.Term == "" {
		return env
	}
	env = withVariable(env, "TERM", terminal.Term)
	// That default is for a model, which cannot turn pages.
	env = slices.DeleteFunc(env, func(entry string) bool { return entry == "PAGER=cat" })
	if terminal.Color != "" {
		env = withVariable(env, "COLORTERM", terminal.Color)
	}
	if len(terminal.Info) == 0 || scratch == "" || terminal.Term != filepath.Base(terminal.Term) {
		return env
	}
	dir := filepath.Join(scratch, "terminfo")
	// ncurses names the folder by the first letter, or by its code where file names ignore case.
	for _, folder := range []string{terminal.Term[:1], fmt.Sprintf("%02x", terminal.Term[0])} {
		_ = os.MkdirAll(filepath.Join(dir, folder), 0o700)
		_ = os.WriteFile(filepath.Join(dir, folder, terminal.Term), terminal.Info, 0o600) // the system's entries still serve
	}
	return withVariable(env, "TERMINFO", dir)
}
