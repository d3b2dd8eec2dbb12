package hooks

import (
	"cmp"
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

// unknown stands for a part of a word that only the shell can work out. No file has it in its name.
const unknown = "\x00"

// savedOnWindows refuses a script that a command line plainly runs, and that the kernel or a shell would misread.
// It may well run to its end, and a guard then lets all through.
func savedOnWindows(line string, scope wire.Scope) error {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil // the shell says what is wrong
	}
	variables := map[string]string{"BULKHEAD_HOOKS": scope.Library["hooks"], "PWD": scope.Workspace}
	for node := range syntax.Preorder(parsed) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, spelt(word.Parts, variables))
		}
		if len(words) == 2 && words[0] == "cd" {
			variables["PWD"] = from(variables["PWD"], words[1])
		} else if word, byShell := scriptIn(words); word != "" && misread(from(variables["PWD"], word), byShell) {
			return fmt.Errorf("%s has CRLF line ends or a byte order mark, which a shell misreads\nSave it as UTF-8 with LF.", word)
		}
	}
	return nil
}

func from(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// spelt is a word as far as it is known before the shell runs.
func spelt(parts []syntax.WordPart, variables map[string]string) (word string) {
	for _, part := range parts {
		text := unknown
		switch part := part.(type) {
		case *syntax.Lit:
			text = strings.ReplaceAll(part.Value, `\ `, " ")
		case *syntax.SglQuoted:
			text = part.Value
		case *syntax.DblQuoted:
			text = spelt(part.Parts, variables)
		case *syntax.ParamExp:
			if part.Param != nil {
				text = cmp.Or(variables[part.Param.Value], unknown)
			}
		}
		word += text
	}
	return word
}

// scriptIn finds the one file that a simple command runs, if any, and says whether it is handed to a shell.
func scriptIn(words []string) (file string, byShell bool) {
	for len(words) > 0 && slices.Contains([]string{"timeout", "nice", "env", "exec", "nohup"}, filepath.Base(words[0])) {
		words = words[1:]
		for len(words) > 0 && (strings.IndexAny(words[0], "-0123456789") == 0 || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
	}
	switch {
	case len(words) == 0:
	case slices.Contains([]string{"sh", "bash", "dash", "zsh", ".", "source"}, filepath.Base(words[0])):
		for i := 1; i < len(words); i++ {
			if !strings.HasPrefix(words[i], "-") {
				return words[i], true
			} else if short := !strings.HasPrefix(words[i], "--"); short && strings.ContainsAny(words[i], "cs") {
				break // no file holds the commands
			} else if short && strings.HasSuffix(words[i], "o") {
				i++
			}
		}
	case strings.Contains(words[0], "/"):
		return words[0], false
	}
	return "", false
}

func misread(path string, byShell bool) bool {
	content, _ := plain.ReadFile(path, maxScript) // the shell reports one that is missing
	text, err := plain.Text(content)
	first, _, _ := strings.Cut(text, "\n")
	// Python, once started, minds neither.
	started := !byShell && strings.HasPrefix(first, "#!") && strings.HasPrefix(string(content), first+"\n") && !strings.Contains(first, "sh")
	return !started && text != string(content) && !errors.Is(err, plain.ErrNotText)
}
