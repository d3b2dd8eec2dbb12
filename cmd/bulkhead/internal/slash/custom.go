package slash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/plain"
)

// NewTable adds the user's and the project's commands, each the text of a
// Markdown file by its name, to those that are built in.
func NewTable(user, project map[string]string) Table {
	table, _ := withCustom(user, project)
	return table
}

// withCustom also says which files it leaves out. That the user's command hides a project's is no fault.
func withCustom(user, project map[string]string) (table Table, warnings []string) {
	table = builtIn()
	for origin, files := range [...]map[string]string{User: user, Project: project} {
		for _, file := range slices.Sorted(maps.Keys(files)) {
			name := norm.NFC.String(strings.ToLower(file)) // as it is typed
			err := checkCustom(name)
			if earlier, taken := table.find(name); err == nil && !taken {
				table = append(table, custom(name, files[file], Origin(origin)))
			} else if err == nil && earlier.Origin == Origin(origin) {
				err = errors.New("another has that name, but for its letter case")
			}
			if err != nil {
				warnings = append(warnings, fmt.Sprintf("the command %.80q is left out: %v", file, err))
			}
		}
	}
	return table, warnings
}

func checkCustom(name string) error {
	if _, taken := builtIn().find(strings.ToLower(name)); taken {
		return errors.New("a built-in command has that name")
	} else if !validName(name) {
		return errors.New("a command's name has only letters, digits, - and _")
	}
	return nil
}

// ReadUser reads the user's command files. With an error it still returns those that could be read.
func ReadUser() (map[string]string, error) {
	config, err := desktop.ConfigDir()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(config, "commands")
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	files := map[string]string{}
	for _, entry := range entries {
		ext := filepath.Ext(entry.Name())
		if !strings.EqualFold(ext, ".md") || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name, path := norm.NFC.String(strings.TrimSuffix(entry.Name(), ext)), filepath.Join(dir, entry.Name())
		text, warning, problem := readCommand(name, path)
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("%s is left out: %w", path, problem))
			continue
		} else if warning != "" {
			err = errors.Join(err, fmt.Errorf("%s: %s", path, warning))
		}
		files[name] = text
	}
	return files, err
}

func readCommand(name, path string) (text, warning string, _ error) {
	if err := checkCustom(name); err != nil {
		return "", "", err
	}
	content, err := plain.ReadFile(path, relayed.MaxCommand)
	if err != nil {
		return "", "", err
	}
	return plain.Prose(content)
}

func custom(name, file string, origin Origin) Command {
	fields, body := frontMatter(file)
	first, _, _ := strings.Cut(body, "\n")
	return Command{
		Name: name, Origin: origin, anytime: true,
		Args:    cmp.Or(fields["argument-hint"], "[TEXT]"),
		Summary: cmp.Or(fields["description"], strings.TrimLeft(first, "# ")),
		run: func(_ context.Context, s Surface, args string) error {
			prompt, err := expand(body, args)
			switch {
			case err != nil:
				return fmt.Errorf("/%s: %w", name, err)
			case strings.TrimSpace(prompt) == "":
				return fmt.Errorf("/%s has nothing to send\nIts file is empty, or holds only arguments that were not given.", name)
			case origin == Project:
				s.Say("/" + name + " is the project's command, from .bulkhead/commands.")
			}
			s.Prompt(prompt)
			return nil
		},
	}
}

// frontMatter reads the scalars of a YAML header, and returns what follows it.
func frontMatter(file string) (fields map[string]string, body string) {
	body = strings.TrimSpace(file)
	lines := strings.Split(strings.ReplaceAll(body, "\r", "\n"), "\n")
	isRule := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := 1 + slices.IndexFunc(lines[1:], isRule)
	if !isRule(lines[0]) || end == 0 {
		return nil, body
	}
	parts, key := map[string][]string{}, ""
	for _, line := range lines[1:end] {
		value := line
		if !strings.HasPrefix(line, " ") && !strings.HasPrefix(line, "\t") {
			key, value, _ = strings.Cut(line, ":")
			key = strings.ToLower(strings.TrimSpace(key))
		}
		if value = strings.TrimSpace(value); strings.Trim(value, ">|+-") != "" {
			parts[key] = append(parts[key], value)
		}
	}
	fields = map[string]string{}
	for key, values := range parts {
		fields[key] = unquote(strings.Join(values, " "))
	}
	return fields, strings.TrimSpace(strings.Join(lines[end+1:], "\n"))
}

func unquote(value string) string {
	if len(value) > 1 && value[0] == '\'' && value[len(value)-1] == '\'' {
		return strings.ReplaceAll(value[1:len(value)-1], "''", "'")
	}
	if bare, err := strconv.Unquote(value); err == nil && value[0] == '"' {
		return bare
	}
	return value
}

// expand fills in $ARGUMENTS and $1 to $9, in one pass. Arguments that have no place follow the text.
func expand(body, args string) (string, error) {
	var out strings.Builder
	words, placed := words(args), false
	for body != "" && out.Len() <= api.MaxPrompt {
		text, size := body[:1], 1
		switch {
		case strings.HasPrefix(body, `\$`):
			text, size = "$", 2
		case strings.HasPrefix(body, "$ARGUMENTS"):
			text, size, placed = args, len("$ARGUMENTS"), true
		case text == "$" && digitAt(body, 1) && body[1] != '0' && !digitAt(body, 2):
			text, size, placed = "", 2, true
			if n := int(body[1] - '1'); n < len(words) {
				text = words[n]
			}
		}
		out.WriteString(text)
		body = body[size:]
	}
	if !placed && args != "" {
		out.WriteString("\n\n" + args)
	}
	if out.Len() > api.MaxPrompt {
		return "", fmt.Errorf("the prompt would be over %d MiB", api.MaxPrompt>>20)
	}
	return out.String(), nil
}

func digitAt(text string, at int) bool { return at < len(text) && '0' <= text[at] && text[at] <= '9' }

// words splits at white space. A word that starts with a quote runs to the matching one, so that an apostrophe needs no care.
func words(text string) (all []string) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		if quote := text[:1]; quote == `"` || quote == "'" {
			if word, rest, closed := strings.Cut(text[1:], quote); closed {
				all, text = append(all, word), rest
				continue
			}
		}
		end := strings.IndexFunc(text, unicode.IsSpace)
		if end < 0 {
			end = len(text)
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return all
}
