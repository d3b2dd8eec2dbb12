package seatbelt

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Apple publishes no reference for the language, and a name that it does not know fails the whole
// profile. So each word here was seen in a profile that ships, and no other may be written.
var (
	operations = strings.Fields(
		// WebKit's com.apple.WebKit.NetworkProcess.sb.in, which Apple writes.
		`default file-read* file-read-metadata file-write* file-write-create process-info* iokit-get-properties mach-lookup sysctl-read network-outbound ` +
			// Chromium's sandbox/policy/mac/common.sb.
			`signal process-exec file-map-executable file-ioctl file-write-data file-write-unlink ` +
			// Nix's sandbox-defaults.sb.
			`process-fork file-write-setugid system-socket network-inbound ` +
			// Codex's profiles.
			`pseudo-tty ipc-posix-sem file-test-existence system-mac-syscall system-fcntl ` +
			// Claude Code's.
			`network-bind ` +
			// Apple's own, as quoted and decompiled by others.
			`file-link file-clone nvram*`)

	// filters gives each one's arguments: s is text, r a pattern, n a number, f a filter, and the rest are the words that it takes.
	filters = map[string]string{
		// WebKit.
		"literal": "s", "subpath": "s", "regex": "r", "global-name": "s", "xpc-service-name-prefix": "s", "sysctl-name": "s", "extension": "s", "require-all": "f+",
		"vnode-type": "SYMLINK|DIRECTORY", "local": "tcp s", "remote": "tcp s", "target": "self|same-sandbox",
		// Chromium.
		"prefix": "s", "sysctl-name-prefix": "s",
		// Codex, and Claude Code.
		"mac-policy-name": "s", "mac-syscall-number": "n", "fcntl-command": "n+", "socket-domain": "AF_UNIX",
	}
)

// form is an atom or a list.
type form struct {
	atom string
	list []form
}

var token = regexp.MustCompile(`^(?:\s+|;[^\n]*|(\(|\)|#"[^"\n]*"|"[^"\\\n]*"|[\w*.-]+))`)

func parse(text string) ([]form, error) {
	open := [][]form{nil}
	for text != "" {
		found := token.FindStringSubmatch(text)
		if found == nil {
			return nil, fmt.Errorf("cannot read %.40q", text)
		}
		switch last := len(open) - 1; found[1] {
		case "":
		case "(":
			open = append(open, nil)
		case ")":
			if last == 0 || len(open[last]) == 0 {
				return nil, fmt.Errorf("nothing to close at %.40q", text)
			}
			open = append(open[:last-1], append(open[last-1], form{list: open[last]}))
		default:
			open[last] = append(open[last], form{atom: found[1]})
		}
		text = text[len(found[0]):]
	}
	if len(open) > 1 {
		return nil, fmt.Errorf("%d lists are left open", len(open)-1)
	}
	return open[0], nil
}

type rule struct {
	allow      bool
	operations []string
	filters    []form
}

// model is a profile, read by the rules of precedence that its users report.
type model struct {
	rules  []rule
	params map[string]string
	unused map[string]bool
}

func load(p Profile) (*model, error) {
	m := &model{params: map[string]string{}, unused: map[string]bool{}}
	for _, param := range p.Params {
		name, value, _ := strings.Cut(param, "=")
		m.params[`"`+name+`"`], m.unused[`"`+name+`"`] = value, true
	}
	forms, err := parse(p.Text)
	if err != nil || !strings.HasPrefix(p.Text, "(version 1)\n(deny default)\n") {
		return nil, fmt.Errorf("it does not parse, or begin by denying: %w", err)
	}
	for _, f := range forms[1:] {
		if len(f.list) < 2 || f.list[0].atom != "allow" && f.list[0].atom != "deny" {
			return nil, fmt.Errorf("%v is no rule", f)
		}
		r := rule{allow: f.list[0].atom == "allow"}
		for _, part := range f.list[1:] {
			if slices.Contains(operations, part.atom) && len(r.filters) == 0 {
				r.operations = append(r.operations, part.atom)
			} else if r.filters = append(r.filters, part); len(r.operations) == 0 || !m.wellFormed(part) {
				return nil, fmt.Errorf("%v is not known, in %v", part, f)
			}
		}
		m.rules = append(m.rules, r)
	}
	if len(m.unused) > 0 {
		return nil, fmt.Errorf("no rule has %v", m.unused)
	}
	return m, nil
}

func (m *model) wellFormed(f form) bool {
	if len(f.list) < 2 {
		return false
	}
	kinds, args := strings.Fields(filters[f.list[0].atom]), f.list[1:]
	if len(kinds) == 1 && strings.HasSuffix(kinds[0], "+") {
		kinds = slices.Repeat([]string{kinds[0][:1]}, len(args))
	}
	return slices.EqualFunc(kinds, args, func(kind string, arg form) bool {
		switch kind {
		case "s":
			text, ok := m.text(arg)
			// A subpath may not end in a slash, and an address has no other host.
			return ok && (f.list[0].atom != "subpath" || text[0] == '/' && !strings.HasSuffix(text, "/")) && (len(args) == 1 || strings.HasPrefix(text, "localhost:"))
		case "r":
			return strings.HasPrefix(arg.atom, `#"`)
		case "n":
			_, err := strconv.Atoi(arg.atom)
			return err == nil
		case "f":
			return m.wellFormed(arg)
		}
		return slices.Contains(strings.Split(kind, "|"), arg.atom)
	})
}

func (m *model) text(f form) (text string, ok bool) {
	switch {
	case strings.HasPrefix(f.atom, `"`):
		return strings.Trim(f.atom, `"`), true
	case len(f.list) == 2 && f.list[0].atom == "param":
		delete(m.unused, f.list[1].atom)
		text, ok = m.params[f.list[1].atom]
	case len(f.list) == 3 && f.list[0].atom == "string-append":
		first, known := m.text(f.list[1])
		text, ok = m.text(f.list[2])
		return first + text, known && ok
	}
	return text, ok
}

// allows judges an operation on a path or an address. kinds has its vnode type, if that matters.
// An operation's own rules come first, from the last, and then those of its family.
func (m *model) allows(operation, object string, kinds ...string) bool {
	names := []string{operation}
	for i, c := range slices.Backward([]byte(operation)) {
		if c == '-' {
			names = append(names, operation[:i]+"*")
		}
	}
	for _, name := range names {
		for _, r := range slices.Backward(m.rules) {
			if slices.Contains(r.operations, name) && (len(r.filters) == 0 || slices.ContainsFunc(r.filters, func(f form) bool { return m.matches(f, object, kinds) })) {
				return r.allow
			}
		}
	}
	return false
}

func (m *model) matches(f form, object string, kinds []string) bool {
	last := f.list[len(f.list)-1]
	text, _ := m.text(last)
	switch f.list[0].atom {
	case "require-all":
		return !slices.ContainsFunc(f.list[1:], func(part form) bool { return !m.matches(part, object, kinds) })
	case "subpath":
		return strings.HasPrefix(object+"/", text+"/")
	case "prefix", "sysctl-name-prefix":
		return strings.HasPrefix(object, text)
	case "regex":
		return regexp.MustCompile(last.atom[2 : len(last.atom)-1]).MatchString(object)
	case "vnode-type", "target":
		return slices.Contains(kinds, last.atom)
	case "extension":
		return slices.Contains(kinds, text)
	}
	return object == text
}

func TestTheReaderOfProfilesRefusesWhatMacOSWould(t *testing.T) {
	for text, fine := range map[string]bool{
		`(allow file-read* (subpath "/a"))`: true, `(allow file-reed* (subpath "/a"))`: false, `(allow file-read* (subdir "/a"))`: false,
		`(allow file-read* (subpath "/a/"))`: false, `(allow file-read* (subpath (param "P9")))`: false, `(allow file-read* (subpath "/a")`: false,
		`(allow signal (target all))`: false, `(allow network-outbound (remote tcp "127.0.0.1:80"))`: false, `(allow (subpath "/a"))`: false,
	} {
		if _, err := load(Profile{Text: "(version 1)\n(deny default)\n" + text}); err == nil != fine {
			t.Errorf("%s: %v", text, err)
		}
	}
}
