// Package giturl reads the address of a repository, and grants a sandbox its server. It trusts no address.
package giturl

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"strings"
	"unicode"

	"bulkhead/supervisor/api"
)

// URL is the address of a repository on a server.
type URL struct {
	Text, Host, Port string
	// Folder is the name that git would give a clone, or empty.
	Folder string
}

// Parse takes http, https and ssh, the last also as USER@HOST:PATH.
func Parse(text string) (URL, error) {
	text = strings.TrimSpace(text)
	full := text
	if server, repository, ok := strings.Cut(text, ":"); ok && !strings.HasPrefix(repository, "//") && !strings.HasPrefix(repository, ":") && !strings.Contains(server, "/") {
		full = "ssh://" + server + "/" + repository
	}
	u, err := url.Parse(full)
	if err != nil {
		u = &url.URL{}
	}
	port := map[string]string{"https": "443", "http": "80", "ssh": "22"}[u.Scheme]
	if _, secret := u.User.Password(); secret {
		return URL{}, &api.Error{Usage: true, Message: "the URL holds a password, which the clone would keep where commands can read it\nLeave it out, and use --credential NAME."}
	}
	if port == "" || !strings.HasPrefix(full, u.Scheme) || !plainHost(u.Hostname()) || strings.HasPrefix(u.User.Username(), "-") {
		return URL{}, &api.Error{Usage: true, Message: "that is not the URL of a repository on a server\nUse https://HOST/PATH, ssh://HOST/PATH or USER@HOST:PATH."}
	}
	folder := strings.TrimSuffix(path.Base(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/.git")), ".git")
	// A name such as .git, .vscode or .bulkhead would make the clone part of this folder's settings.
	if strings.HasPrefix(folder, ".") || strings.ContainsAny(folder, `/\`) || strings.ContainsFunc(folder, unicode.IsControl) {
		folder = ""
	}
	return URL{text, strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port), folder}, nil
}

// plainHost refuses what a host rule would read as a pattern, or ssh as an option.
func plainHost(host string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	host = strings.ToLower(host)
	return net.ParseIP(host) != nil || host != "" && strings.Contains(letters, host[:1]) && strings.Trim(host, letters+".-_") == ""
}

// Allow grants the server. A sandbox has a localhost of its own, so this machine's is a port to forward.
func (g URL) Allow(flags *api.Flags) {
	if g.Host == "localhost" || g.Host == "127.0.0.1" || g.Host == "::1" {
		flags.AllowPort = append(flags.AllowPort, g.Port)
	} else {
		flags.AllowHost = append(flags.AllowHost, net.JoinHostPort(g.Host, g.Port))
	}
}
