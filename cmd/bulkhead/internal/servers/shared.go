package servers

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
)

// Imported is a server of another program's file, in Bulkhead's terms.
type Imported struct {
	Name string
	extension.Settings
	// Notes say what is left for the user to do. With a Fault it cannot be used.
	Notes []string
	Fault error
}

// entry is a server as such a file has it.
type entry struct {
	Type, Command, URL string
	ServerURL          string
	Args               []string
	Env, Headers       map[string]string
	Disabled           bool
	Enabled            *bool
}

// ParseShared reads a SharedFile. It grants no path, and no host but the registries that a launcher such as npx needs.
// getenv is asked only for variables that hold a path or a preference.
func ParseShared(content []byte, getenv func(string) string) (all []Imported, _ error) {
	text, err := plain.Text(content)
	if err != nil {
		return nil, err
	}
	content = []byte(text)
	var file struct{ MCPServers, Servers map[string]json.RawMessage }
	if err := json.Unmarshal(content, &file); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("line %d is not valid JSON", 1+strings.Count(string(content[:min(int(syntax.Offset), len(content))]), "\n"))
		}
	}
	if file.MCPServers == nil {
		file.MCPServers = file.Servers
	}
	if len(file.MCPServers) == 0 {
		return nil, errors.New(`it has no server under "mcpServers"`)
	}
	for _, name := range slices.Sorted(maps.Keys(file.MCPServers)) {
		i := &importer{Imported: Imported{Name: config.ExtensionName(name)}, getenv: getenv}
		var e entry
		if json.Unmarshal(file.MCPServers[name], &e) != nil {
			i.Fault = errors.New("its command, args, env, url and headers must be text")
		} else if slices.ContainsFunc(all, func(earlier Imported) bool { return strings.EqualFold(earlier.Name, i.Name) }) {
			i.Fault = errors.New("another has that name")
		} else if i.Disabled, e.Command = e.Disabled || e.Enabled != nil && !*e.Enabled, strings.TrimSpace(e.Command); e.Command != "" {
			i.program(e)
		} else {
			i.address(e)
		}
		all = append(all, i.Imported)
	}
	return all, nil
}

type importer struct {
	Imported
	getenv func(string) string
}

var placeholder = regexp.MustCompile(`\$\{(?:env:)?([^}]*?)(:-[^}]*)?\}`)

// fill keeps a placeholder only for a secret, which it adds to the server's.
func (i *importer) fill(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(written string) string {
		parts := placeholder.FindStringSubmatch(written)
		switch name, usual := parts[1], strings.TrimPrefix(parts[2], ":-"); {
		case slices.Contains([]string{"workspace", "workspaceFolder", "PWD", "CLAUDE_PROJECT_DIR"}, name):
			return extension.WorkspaceWord
		case name == "userHome":
			return i.getenv("HOME")
		case strings.Contains(name, ":"):
			i.Fault = fmt.Errorf("only its editor can fill in %.80s", written)
		case config.PlainVariable(name):
			return cmp.Or(i.getenv(name), usual)
		case usual != "" && !config.SecretVariable(name):
			i.Notes = append(i.Notes, fmt.Sprintf("It gets the file's default for %s.", name))
			return usual
		default:
			i.secret(name)
			return "${" + name + "}"
		}
		return ""
	})
}

func (i *importer) secret(name string) {
	if !slices.Contains(i.Secrets, name) {
		i.Secrets = append(i.Secrets, name)
	}
}

func (i *importer) notCopied(what, variable string) {
	i.Notes = append(i.Notes, fmt.Sprintf("The value of %s looks like a secret, and is not copied. Export it as %s.", what, variable))
}

func (i *importer) program(e entry) {
	for _, word := range append([]string{e.Command}, e.Args...) {
		i.Command = append(i.Command, i.fill(word))
	}
	i.Env = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if given := e.Env[name]; config.SecretVariable(name) && given != "" && !placeholder.MatchString(given) {
			i.secret(name)
			i.notCopied(name, name)
		} else if value := i.fill(given); value != "${"+name+"}" {
			i.Env[name] = value
		}
	}
	if slices.Contains([]string{"npx", "pnpx", "bunx", "uvx", "pipx"}, filepath.Base(e.Command)) {
		i.Hosts = []string{"@packages"}
	}
	if slices.ContainsFunc(i.Command[1:], looksLikePath) {
		i.Notes = append(i.Notes, "Its arguments name files. It sees them only once you add them to its read or write.")
	}
}

func looksLikePath(word string) bool {
	return word != "" && strings.ContainsAny(word[:1], "./~") || strings.HasPrefix(word, extension.WorkspaceWord) || slices.Contains([]string{".js", ".mjs", ".py", ".ts"}, filepath.Ext(word))
}

func (i *importer) address(e entry) {
	if i.URL = i.fill(cmp.Or(e.URL, e.ServerURL)); i.Secrets != nil {
		i.Fault = errors.New("its url has a variable in it, and a secret can go only in a header")
	} else if strings.EqualFold(e.Type, "sse") {
		i.Transport = "sse"
	}
	i.Headers = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(e.Headers)) {
		i.Secrets = nil
		value := strings.TrimSpace(i.fill(e.Headers[name]))
		if i.Secrets == nil && !config.SecretVariable(name) {
			i.Headers[name] = value
			continue
		}
		prefix, key := "", value
		if before, after, two := strings.Cut(value, " "); two {
			prefix, key = before, after
		}
		if i.KeyEnv != "" || len(i.Secrets) > 1 || i.Secrets != nil && key != "${"+i.Secrets[0]+"}" {
			i.Fault = errors.New("only one header can have a secret, and only one word can come before it")
		} else if i.Secrets != nil {
			i.KeyEnv = i.Secrets[0]
		} else {
			i.KeyEnv = strings.ToUpper(strings.ReplaceAll(i.Name, "-", "_")) + "_MCP_TOKEN"
			i.notCopied(name, i.KeyEnv)
		}
		if !strings.EqualFold(name, "Authorization") {
			i.AuthHeader, i.AuthPrefix = name, prefix
		} else if prefix != "Bearer" {
			i.AuthPrefix = prefix
		}
	}
	i.Secrets = nil
}
