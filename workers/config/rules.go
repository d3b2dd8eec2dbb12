package config

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"

	"bulkhead/policy"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/servers"
)

const maxPattern = 1000

// rule checks TOOL or TOOL(PATTERN), and gives it the spelling that policy matches.
func rule(raw any, at place) (any, error) {
	return text(func(written string) (string, error) {
		tool, pattern, err := splitRule(strings.TrimSpace(written))
		if err == nil && pattern != "" {
			pattern, err = rulePattern(tool, pattern, at)
		}
		if err != nil {
			return "", fmt.Errorf("in %.80q: %w\nA rule looks like bash(go test *), edit(src/**), web_fetch(example.com) or git_commit.", written, err)
		}
		return policy.Rule{Tool: tool, Pattern: pattern}.String(), nil
	})(raw, at)
}

// guard is a rule that asks or denies. A remote host's home is not known here, so there ~ is any folder.
func guard(raw any, at place) (any, error) {
	if at.remote {
		at.home = "/**"
	}
	return rule(raw, at)
}

func splitRule(written string) (tool, pattern string, err error) {
	tool, rest, has := strings.Cut(written, "(")
	tool = strings.ToLower(strings.TrimSpace(tool))
	pattern, closed := strings.CutSuffix(rest, ")")
	switch row, known := policy.Tool(tool); {
	case extension.IsName(strings.TrimSuffix(tool, "__*")):
		tool = strings.TrimSuffix(tool, "__*")
		if has {
			return "", "", errors.New("only a server or a plugin knows what its arguments mean, so its tools take no pattern")
		}
	case !known || row.Asks:
		return "", "", errors.New("there is no such tool for a rule")
	case has && (!closed || strings.TrimSpace(pattern) == ""):
		return "", "", errors.New("a pattern goes between ( and )")
	}
	return tool, pattern, nil
}

func rulePattern(tool, pattern string, at place) (string, error) {
	switch {
	case pattern[0] == '=' && (policy.Rule{Tool: "bash"}).Concerns(tool):
		return pattern, nil
	case len(pattern) > maxPattern:
		return "", fmt.Errorf("a pattern may have at most %d bytes", maxPattern)
	case visible(pattern) != nil:
		return "", visible(pattern)
	case tool == "bash":
		return commandPattern(pattern)
	case tool == "read" || tool == "edit":
		return pathPattern(strings.TrimSpace(pattern), at)
	case tool == "web_fetch" || tool == "browser":
		return hostPattern(strings.TrimSpace(pattern))
	case tool == "skill" || tool == "task":
		return word(norm.NFC.String(strings.ToLower(strings.TrimSpace(pattern))))
	case tool == "remember" || tool == "wipe_memory":
		return oneOf(pattern, "project", "user")
	case tool == servers.Key:
		return oneOf(pattern, servers.Operations()...)
	case tool == "forget":
		return oneOf(pattern, "*")
	case tool == "exit_worktree":
		return oneOf(pattern, "keep", "remove")
	}
	return "", errors.New("only bash, read, edit, web_fetch and browser take a pattern, which also covers their kin; and skill, task, lsp, remember, forget, wipe_memory and exit_worktree a word")
}

func oneOf(pattern string, words ...string) (string, error) {
	if pattern = strings.ToLower(strings.TrimSpace(pattern)); !slices.Contains(words, pattern) {
		return "", errors.New("the pattern must be " + strings.Join(words, " or "))
	}
	return pattern, nil
}

func commandPattern(pattern string) (string, error) {
	words := strings.Fields(pattern)
	switch {
	case slices.ContainsFunc(words, func(word string) bool { return slices.Contains([]string{"&&", "||", "|", ";", ">", ">>", "<"}, word) }):
		return "", errors.New("a pattern is for one simple command: give each its own rule, or put = before the exact line")
	case strings.HasSuffix(pattern, ":*") && !strings.Contains(pattern, " run "):
		return "", errors.New("for any arguments, end with a space and *")
	case words[0][0] == '=':
		return "", errors.New("= goes directly after (")
	case !strings.Contains(pattern, "'"):
		return strings.ReplaceAll(strings.Join(words, " "), `"`, "'"), nil
	}
	return strings.Join(words, " "), nil
}

func pathPattern(pattern string, at place) (string, error) {
	if pattern = filepath.ToSlash(pattern); runtime.GOOS == "windows" && strings.Index(pattern, ":/") == 1 {
		pattern = strings.ToUpper(pattern[:1]) + pattern[1:]
	}
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok && at.home != "" {
		pattern = at.home + "/" + rest
	}
	if strings.HasSuffix(pattern, "/") || pattern == "." {
		pattern += "/**"
	}
	pattern = norm.NFC.String(filepath.ToSlash(filepath.Clean(pattern))) // each path has a name in that form
	switch {
	case pattern == ".." || strings.HasPrefix(pattern, "../"):
		return "", errors.New("a path outside the workspace must be absolute")
	case strings.Contains(pattern, `\`):
		return "", errors.New(`folders are parted by /, and nothing needs a \ before it`)
	case strings.Contains(pattern, "{") && strings.Contains(pattern, ","), strings.Contains(pattern, "?"):
		return "", errors.New("only * and ** are wildcards: give each choice its own rule")
	}
	return pattern, nil
}

func hostPattern(pattern string) (string, error) {
	name, port, err := net.SplitHostPort(pattern)
	if err != nil {
		name, port = strings.Trim(pattern, "[]"), ""
	}
	rest, wild := strings.CutPrefix(name, "*.")
	if address := net.ParseIP(name); address != nil {
		name = address.String()
	} else if name != "*" {
		name, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(strings.TrimSuffix(rest, "."))
		if err != nil || name == "" || strings.ContainsAny(name, "/*:@ ") {
			return "", errHostPattern
		} else if wild {
			name = "*." + name
		}
	}
	if strings.Trim(port, "0123456789") != "" {
		return "", errHostPattern
	}
	return strings.TrimSuffix(net.JoinHostPort(name, port), ":"), nil
}

var errHostPattern = errors.New("a host is NAME, *.NAME or an address, perhaps with :PORT, and has no scheme or path")
