package airgap

import (
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Target is a folder on a host.
type Target struct {
	// Host is what ssh is given: an alias or a name or an address, with or without USER@.
	Host string
	// Dir is clean, and is absolute or starts with ~.
	Dir string
}

// A user's ssh config may put either part into a shell command, so neither has a character that a shell reads.
var (
	userName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@+-]*$`) })
	hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+-]*$`) })
)

// ParseHost reads [USER@]HOST, where an IPv6 address may stand in brackets.
func ParseHost(text string) (string, error) {
	at := strings.LastIndex(text, "@") + 1
	user, name := text[:at], text[at:]
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(name, "["), "]"))
	isAddress := err == nil && (address.Zone() == "" || hostName().MatchString(address.Zone()))
	if isAddress {
		name = address.String()
	}
	if len(text) > 512 || user != "" && !userName().MatchString(user[:at-1]) || !isAddress && !hostName().MatchString(name) {
		return "", fmt.Errorf("%.100q is not a host\nWrite HOST or USER@HOST. A port, a jump host and the like go in your ssh config.", text)
	}
	return user + name, nil
}

// ParseTarget reads [USER@]HOST:DIR. As with scp, a relative folder starts at the remote home.
func ParseTarget(text string) (Target, error) {
	from := 0
	if open := strings.IndexAny(text, "[:"); open >= 0 && text[open] == '[' {
		from = max(strings.Index(text, "]"), 0)
	}
	rest, dir, _ := strings.Cut(text[from:], ":")
	port, _, ported := strings.Cut(dir, ":")
	switch {
	case strings.HasPrefix(dir, "//") && strings.EqualFold(rest, "ssh"), ported && port != "" && strings.Trim(port, "0123456789") == "":
		return Target{}, fmt.Errorf("%.100q is not HOST:DIR\nWrite it as user@host:/srv/app. A port goes in your ssh config.", text)
	case dir == "":
		return Target{}, fmt.Errorf("%.100q names no folder\nWrite HOST:DIR, as in user@host:/srv/app.", text)
	case len(dir) > 4096 || !utf8.ValidString(dir) || strings.ContainsFunc(dir, unicode.IsControl):
		return Target{}, fmt.Errorf("%.100q is not a path", dir)
	}
	host, err := ParseHost(text[:from] + rest)
	if err != nil {
		return Target{}, err
	}
	if first, below, _ := strings.Cut(dir, "/"); first != "" {
		if first == "~" {
			dir = "./" + below
		} else if first[0] == '~' {
			return Target{}, fmt.Errorf("%.100q starts at another user's home\nWrite its whole path.", dir)
		}
		return Target{host, strings.TrimSuffix("~/"+path.Clean(dir), "/.")}, nil
	}
	return Target{host, path.Clean(dir)}, nil
}

// String is the one spelling of a target.
func (t Target) String() string {
	if at := strings.LastIndex(t.Host, "@") + 1; strings.Contains(t.Host, ":") {
		return t.Host[:at] + "[" + t.Host[at:] + "]:" + t.Dir
	}
	return t.Host + ":" + t.Dir
}
