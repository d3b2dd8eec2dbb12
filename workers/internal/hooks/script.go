package hooks

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const maxScript = 1 << 20

// savedOnWindows refuses a script that a command line runs, and that the kernel or a shell would misread.
// It may well run to its end, and a guard then lets all through.
func savedOnWindows(line string, scope wire.Scope) error {
	for command := range strings.FieldsFuncSeq(strings.NewReplacer(`"`, "", "'", "").Replace(line), func(c rune) bool { return strings.ContainsRune(";&|(\n", c) }) {
		word, byShell := scriptIn(strings.Fields(command))
		path := strings.Replace(word, "$BULKHEAD_HOOKS", scope.Library["hooks"], 1)
		if !filepath.IsAbs(path) {
			path = filepath.Join(scope.Workspace, path)
		}
		content, _ := plain.ReadFile(path, maxScript) // most commands name no file
		text, err := plain.Text(content)
		first, _, _ := strings.Cut(text, "\n")
		// Python, once started, minds neither.
		started := !byShell && strings.HasPrefix(string(content), first+"\n") && strings.HasPrefix(first, "#!") && !strings.Contains(first, "sh")
		if !errors.Is(err, plain.ErrNotText) && text != string(content) && !started {
			return fmt.Errorf("%s has CRLF line ends or a byte order mark, which a shell misreads\nSave it as UTF-8 with LF.", word)
		}
	}
	return nil
}

// scriptIn finds the file that a simple command runs, if any, and says whether it is handed to a shell.
func scriptIn(words []string) (file string, byShell bool) {
	for _, word := range words {
		switch {
		case slices.Contains([]string{"sh", "bash", "dash", "zsh", ".", "source"}, filepath.Base(word)):
			byShell = true
		case word[0] == '-' || strings.Contains(word, "=") || slices.Contains([]string{"exec", "env", "if", "then", "else", "!"}, word):
		case byShell || strings.Contains(word, "/"):
			return word, byShell
		default:
			return "", false
		}
	}
	return "", false
}
