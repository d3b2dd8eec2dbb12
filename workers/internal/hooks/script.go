package hooks

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const maxScript = 1 << 20

var (
	shells   = []string{"sh", "bash", "dash", "zsh", ".", "source"}
	wrappers = []string{"timeout", "nice", "env", "exec", "nohup", "command", "stdbuf"}
)

// savedOnWindows refuses a script that a command line runs, and that the kernel or a shell would misread.
// It may well run to its end, and a guard then lets all through.
func savedOnWindows(line string, scope wire.Scope) (fault error) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil // the shell says what is wrong
	}
	folders := []string{scope.Workspace}
	if strings.Contains(line, "BULKHEAD_HOOKS") {
		folders = append(folders, scope.Library["hooks"])
	}
	for node := range syntax.Preorder(parsed) {
		if call, ok := node.(*syntax.CallExpr); ok && fault == nil {
			var words []string
			for _, word := range call.Args {
				words = append(words, spelt(word.Parts, scope.Library["hooks"]))
			}
			fault = misread(words, folders)
		}
	}
	return fault
}

// spelt is a word as far as it is known before the shell runs.
func spelt(parts []syntax.WordPart, hooks string) (word string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word += part.Value
		case *syntax.SglQuoted:
			word += part.Value
		case *syntax.DblQuoted:
			word += spelt(part.Parts, hooks)
		case *syntax.ParamExp:
			if part.Param != nil && part.Param.Value == "BULKHEAD_HOOKS" {
				word += hooks
			}
		}
	}
	return word
}

// misread judges the file that a simple command runs: its first word, or the first file after a shell or a wrapper.
func misread(words, folders []string) error {
	byShell := false
	for i, word := range words {
		if name := filepath.Base(word); slices.Contains(shells, name) {
			byShell = true
		} else if i == 0 && slices.Contains(wrappers, name) {
			continue
		} else if content, found := scriptAt(word, folders); found && (byShell || strings.Contains(word, "/")) {
			text, err := plain.Text(content)
			first, _, _ := strings.Cut(text, "\n")
			program := strings.HasPrefix(first, "#!")
			// Python, once started, minds neither. What follows a wrapper may be another program's data.
			spared := !byShell && (program && strings.HasPrefix(string(content), first+"\n") && !strings.Contains(first, "sh") || !program && i > 0)
			if spared || text == string(content) || errors.Is(err, plain.ErrNotText) {
				return nil
			}
			return fmt.Errorf("%s has CRLF line ends or a byte order mark, which a shell misreads\nSave it as UTF-8 with LF.", word)
		} else if i == 0 {
			return nil
		}
	}
	return nil
}

func scriptAt(word string, folders []string) (content []byte, found bool) {
	if filepath.IsAbs(word) {
		folders = []string{""}
	}
	for _, folder := range folders {
		if content, err := plain.ReadFile(filepath.Join(folder, word), maxScript); err == nil {
			return content, true
		}
	}
	return nil, false
}
