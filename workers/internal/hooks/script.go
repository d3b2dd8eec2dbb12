package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const (
	maxScript  = 1 << 20
	maxFolders = 8
	maxPath    = 4096
)

// unknown stands for a part of a word that only the shell can work out. No file has it in its name.
const unknown = "\x00"

// savedOnWindows refuses a script that a command line plainly runs, and that the kernel or a shell would misread.
// It may well run to its end, and a guard then lets all through.
func savedOnWindows(line string, scope wire.Scope) error {
	return misreadIn(line, map[string]string{"BULKHEAD_HOOKS": scope.Library["hooks"], "PWD": scope.Workspace}, []string{scope.Workspace}, false)
}

// misreadIn looks for a script in the folders that the line has been in, the latest first,
// since only the shell knows whether a cd still holds.
func misreadIn(line string, variables map[string]string, folders []string, nested bool) error {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil // the shell says what is wrong
	}
	for node := range syntax.Preorder(parsed) {
		call, ok := node.(*syntax.CallExpr)
		if !ok {
			continue
		}
		var words []string
		for _, word := range call.Args {
			words = append(words, spelt(word.Parts, variables))
		}
		switch word, kind := scriptIn(words); {
		case len(words) == 2 && words[0] == "cd" && len(words[1]) <= maxPath:
			variables["PWD"] = from(folders[0], words[1])
			folders = append([]string{variables["PWD"]}, folders[:min(len(folders), maxFolders)]...)
		case kind == commands && !nested:
			err = misreadIn(strings.ReplaceAll(word, unknown, "$_"), maps.Clone(variables), folders, true)
		case word != "" && misread(word, folders, kind == shellScript):
			err = fmt.Errorf("%s has CRLF line ends or a byte order mark, which a shell misreads\nSave it as UTF-8 with LF.", word)
		}
		if err != nil {
			return err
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

// runnable says what a word is to the command that runs it.
type runnable int

const (
	program runnable = iota
	shellScript
	// commands is the text after a shell's -c.
	commands
)

// wrappers run the rest of their words. Each has its options that take the next word.
var wrappers = map[string][]string{
	"timeout": {"-s", "--signal", "-k", "--kill-after"}, "env": {"-u", "--unset"}, "exec": {"-a"}, "nice": {}, "nohup": {}, "command": {},
}

// scriptIn finds the one thing that a simple command runs, if any.
func scriptIn(words []string) (word string, kind runnable) {
	for len(words) > 0 && wrappers[filepath.Base(words[0])] != nil {
		valued := wrappers[filepath.Base(words[0])]
		for words = words[1:]; len(words) > 1 && (strings.IndexAny(words[0], "-0123456789") == 0 || strings.Contains(words[0], "=")); words = words[1:] {
			if slices.Contains(valued, words[0]) {
				words = words[1:]
			}
		}
	}
	switch {
	case len(words) == 0:
	case slices.Contains([]string{"sh", "bash", "dash", "zsh", ".", "source"}, filepath.Base(words[0])):
		kind = shellScript
		for i := 1; i < len(words); i++ {
			switch word := words[i]; {
			case strings.IndexAny(word, "-+") != 0:
				return word, kind
			case strings.HasPrefix(word, "--"):
			case strings.Contains(word, "s"):
				return "", program // its input holds the commands
			case strings.Contains(word, "c"):
				kind = commands
			case strings.HasSuffix(strings.ToLower(word), "o"):
				i++
			}
		}
	case strings.Contains(words[0], "/"):
		return words[0], program
	}
	return "", program
}

func misread(word string, folders []string, byShell bool) bool {
	var content []byte
	for _, folder := range folders {
		if content, _ = plain.ReadFile(from(folder, word), maxScript); len(content) > 0 { // the shell reports one that is missing
			break
		}
	}
	text, err := plain.Text(content)
	first, _, _ := strings.Cut(text, "\n")
	// Python, once started, minds neither.
	started := !byShell && strings.HasPrefix(first, "#!") && strings.HasPrefix(string(content), first+"\n") && !strings.Contains(first, "sh")
	return !started && text != string(content) && !errors.Is(err, plain.ErrNotText)
}
