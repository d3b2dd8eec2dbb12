package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"bulkhead/policy"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/sdk/hosts"
)

const (
	maxExtensions, maxExtensionName, maxArgument = 64, 32, 8 << 10
	// maxExtensionSeconds leaves time for a second start within what the supervisor gives a call.
	maxExtensionSeconds = 480
)

// extensionKind is a table of extensions in the settings.
type extensionKind struct {
	// key is the table's, and prefix what its workers' names begin with.
	key, prefix string
	// fields has the keys of extensionFields that it takes.
	fields string
	// check holds the rules that are this kind's alone.
	check func(extension.Settings) error
	// trust is the command that accepts a new description, with %s for the name.
	trust string
}

var mcpServers = extensionKind{
	key: "mcp", prefix: extension.MCP, check: checkServer, trust: "bulkhead mcp trust %s",
	fields: "command url read write hosts env secrets runs transport headers key_env auth_header auth_prefix effects timeout disabled",
}

var plugins = extensionKind{
	key: "plugins", prefix: extension.Plugin, check: checkPlugin, trust: "bulkhead plugin trust %s",
	fields: "command sha256 read write hosts env secrets runs effects timeout disabled",
}

var extensionKinds = []extensionKind{mcpServers, plugins}

var extensionFields = map[string]parser{
	"command":     extensionCommand,
	"sha256":      text(checksum),
	"read":        list(text(extensionPath)),
	"write":       list(text(extensionPath)),
	"hosts":       list(text(hostRule)),
	"env":         table[string](variableName, exact),
	"secrets":     list(text(secretName)),
	"runs":        choice(extension.Here, extension.AtWorkspace),
	"url":         text(serverURL),
	"transport":   choice("http", "sse"),
	"headers":     table[string](headerName, text(headerValue)),
	"key_env":     text(secretName),
	"auth_header": text(headerName),
	"auth_prefix": text(word),
	"effects":     list(choice("read", "write", "net", "exec")),
	"timeout":     count,
	"disabled":    boolean,
}

// parse reads the whole table.
func (k extensionKind) parse(raw any, at place) (any, error) {
	entries, ok := raw.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("each must be a table in the settings file, headed [%s.NAME]", k.key)
	} else if len(entries) > maxExtensions {
		return nil, fmt.Errorf("there may be at most %d", maxExtensions)
	}
	named, seen := map[string]extension.Settings{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if name != ExtensionName(name) {
			return nil, fmt.Errorf("%.80q: a name is at most %d letters, digits and hyphens, with single underscores between them\nTry %s.", name, maxExtensionName, ExtensionName(name))
		} else if seen[strings.ToLower(name)] {
			return nil, fmt.Errorf("%q is set twice", name)
		}
		one, err := k.parseOne(entries[name], at)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		named[name], seen[strings.ToLower(name)] = one, true
	}
	return named, nil
}

// ExtensionName returns the nearest name that an MCP server or a plugin can have.
func ExtensionName(wanted string) string {
	parts := strings.FieldsFunc(wanted, func(c rune) bool {
		return c > unicode.MaxASCII || c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
	})
	name := strings.Join(parts, "_")
	return cmp.Or(strings.TrimRight(name[:min(len(name), maxExtensionName)], "_"), "server")
}

func (k extensionKind) parseOne(raw any, at place) (s extension.Settings, err error) {
	fields, ok := raw.(map[string]any)
	if !ok {
		return s, fmt.Errorf("it must be a table, headed [%s.NAME]", k.key)
	}
	known, values := strings.Fields(k.fields), map[string]any{}
	for _, given := range slices.Sorted(maps.Keys(fields)) {
		key := strings.ToLower(given)
		if key == "args" {
			return s, errors.New(`arguments go in command, as in command = ["npx", "-y", "NAME"]`)
		} else if !slices.Contains(known, key) {
			return s, fmt.Errorf("unknown key %.64q\nUse one of: %s.", given, strings.Join(known, ", "))
		} else if values[key] != nil {
			return s, fmt.Errorf("%s is set twice", key)
		} else if values[key], err = extensionFields[key](fields[given], at); err != nil {
			return s, fmt.Errorf("%s: %w", key, err)
		}
	}
	encoded, _ := json.Marshal(values) // each is of its field's type
	if err := json.Unmarshal(encoded, &s); err != nil {
		return s, err
	}
	return s, cmp.Or(k.check(s), checkExtension(s))
}

func checkServer(s extension.Settings) error {
	switch {
	case (s.URL == "") == (s.Command == nil):
		return errors.New("it needs either a command or a url")
	case s.URL != "" && (len(s.Read)+len(s.Write)+len(s.Hosts)+len(s.Env)+len(s.Secrets) > 0 || s.Runs == extension.AtWorkspace):
		return errors.New("read, write, hosts, env, secrets and runs are for a command, and this has a url\nIts key goes in the variable that key_env names.")
	case s.URL == "" && (len(s.Headers) > 0 || s.Transport+s.KeyEnv+s.AuthHeader+s.AuthPrefix != ""):
		return errors.New("transport, headers, key_env, auth_header and auth_prefix are for a url, and this has a command\nName its keys' variables in secrets.")
	case s.KeyEnv == "" && s.AuthHeader+s.AuthPrefix != "":
		return errors.New("auth_header and auth_prefix need key_env")
	}
	return nil
}

func checkPlugin(s extension.Settings) error {
	if s.Command == nil || s.SHA256 == "" {
		return errors.New("it needs a command, and the sha256 of that program\n`bulkhead plugin add` writes both.")
	}
	return nil
}

func checksum(s string) (string, error) {
	if s = strings.TrimPrefix(strings.ToLower(s), "sha256:"); len(s) != 64 || strings.Trim(s, "0123456789abcdef") != "" {
		return "", errors.New("it must be 64 hexadecimal digits, as sha256sum prints them")
	}
	return s, nil
}

func checkExtension(s extension.Settings) error {
	if s.Timeout > maxExtensionSeconds {
		return fmt.Errorf("timeout can be at most %d seconds", maxExtensionSeconds)
	} else if lacking := grantOf(s) &^ policy.Exec &^ effectsOf(s); lacking != policy.Pure {
		return fmt.Errorf("effects must cover what it is granted, and lacks %q", EffectWords(lacking))
	} else if len(s.Secrets) > 0 && inWorkspace(s) {
		return errors.New("a program in the workspace cannot have secrets, since a model can rewrite it\nInstall it elsewhere, and give its absolute path.")
	}
	for _, name := range s.Secrets {
		if _, both := s.Env[name]; both {
			return fmt.Errorf("%s is in both env and secrets", name)
		}
	}
	return nil
}

// inWorkspace reports whether the path of the program, or of its script, starts at the workspace.
func inWorkspace(s extension.Settings) bool {
	return strings.HasPrefix(extension.Script(s.Command), "./") || len(s.Command) > 0 && strings.ContainsAny(s.Command[0], `/\`) && !filepath.IsAbs(s.Command[0]) && !strings.ContainsAny(s.Command[0][:1], "/~")
}

// exact is text as it was written, with its spaces.
func exact(raw any, _ place) (any, error) {
	s, ok := raw.(string)
	if !ok {
		return nil, errNotText
	}
	unseen := func(r rune) bool {
		return unicode.IsControl(r) && !strings.ContainsRune("\n\r\t", r) || unicode.Is(unicode.Bidi_Control, r)
	}
	if len(s) > maxArgument || strings.ContainsFunc(s, unseen) {
		return nil, fmt.Errorf("it must be text of at most %d KiB, with no control characters", maxArgument>>10)
	}
	return s, nil
}

// extensionCommand runs in a sandbox, so unlike command it may name a program of the project's.
func extensionCommand(raw any, at place) (any, error) {
	if line, ok := raw.(string); ok {
		if strings.ContainsAny(line, "\"'`$|&;<>") {
			return nil, errors.New(`no shell reads it, so give it as a list, such as ["node", "server.js"]`)
		}
		raw = strings.Fields(line)
	}
	parsed, err := list(exact)(raw, at)
	words, _ := parsed.([]string)
	if err != nil {
		return nil, err
	} else if len(words) == 0 || strings.TrimSpace(words[0]) == "" {
		return nil, errors.New("it must name a program")
	}
	if rest, ok := strings.CutPrefix(words[0], extension.WorkspaceWord+"/"); ok {
		words[0] = "./" + rest
	}
	return words, nil
}

func extensionPath(s string) (string, error) {
	if first, _, _ := strings.Cut(s, "/"); s == "" || len(s) > 4096 || strings.ContainsFunc(s, unicode.IsControl) || s[0] == '~' && first != "~" {
		return "", fmt.Errorf("%.200q is not a path", s)
	}
	if rest, ok := strings.CutPrefix(s, extension.WorkspaceWord); ok {
		s = "." + rest
	}
	return s, nil
}

func hostRule(s string) (string, error) {
	if strings.EqualFold(s, packages) {
		return packages, nil
	}
	return plainHostRule(s)
}

func serverURL(s string) (string, error) {
	to, err := BaseURL(s)
	if err != nil || len(s) > 2048 {
		return "", errors.New("it must be an https:// or http:// address, with no user or password\nA key goes in the variable that key_env names.")
	}
	_, err = hosts.HostOf(to)
	return s, err
}

func secretName(s string) (string, error) {
	if PlainVariable(s) {
		return "", fmt.Errorf("%s is no secret, and would be hidden from everything else\nGive its value in env.", s)
	}
	return variableName(s)
}

// PlainVariable reports whether a variable's name says that it holds a path or a preference, and no secret.
func PlainVariable(name string) bool {
	name = "_" + strings.ToUpper(name)
	return strings.HasPrefix(name, "_LC_") || slices.Contains(strings.Fields("_PWD _LANG _TERM _SHELL _USER _TZ _TMPDIR _NODE_ENV _PYTHONPATH _GOPATH"), name) ||
		slices.ContainsFunc([]string{"_PATH", "_HOME", "_DIR", "_ROOT"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// SecretVariable reports whether the name of a variable or a header says that it holds a secret.
func SecretVariable(name string) bool {
	return !PlainVariable(name) && slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSW", "AUTHORIZATION", "COOKIE", "CREDENTIAL"},
		func(sign string) bool { return strings.Contains(strings.ToUpper(name), sign) })
}
