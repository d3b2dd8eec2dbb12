package survey

import (
	"path/filepath"
	"slices"
	"strings"
)

// keptSSH lists the ssh settings that the shell gets: they say where a name leads, and no more.
const keptSSH = " hostname user port hostkeyalias "

// ssh adds an ssh_config that goes through the proxy, and the host keys that the user knows.
func (p *persona) ssh() {
	r := sshReader{persona: p}
	for _, path := range []string{"~/.ssh/known_hosts", "~/.ssh/known_hosts2", "/etc/ssh/ssh_known_hosts"} {
		r.knownHosts(path)
	}
	r.file(p.expand("~/.ssh/config", ""), "Host *", true, 0)
	p.files["known_hosts"] = r.known.String()
	percent := func(name string) string { return strings.ReplaceAll(filepath.Join(p.dir, name), "%", "%%") }
	p.files["ssh_config"] = "# Written by Bulkhead from your own ssh settings, at each start.\n" +
		"ProxyCommand " + shellQuote(percent("libexec/connect")) + " '%h' '%p'\n" +
		"UserKnownHostsFile \"" + percent("known_hosts") + "\"\n" +
		"GlobalKnownHostsFile /dev/null\nStrictHostKeyChecking yes\nUpdateHostKeys no\nCheckHostIP no\n" +
		// ssh would try the usual keys, and complain of each that Landlock refuses.
		"IdentityFile none\n" + r.config.String()
}

type sshReader struct {
	*persona
	config, known strings.Builder
	seen          []string
	opened        int
}

func (r *sshReader) knownHosts(path string) {
	if path = r.expand(path, ""); slices.Contains(r.seen, path) {
		return
	}
	r.seen = append(r.seen, path)
	if text, trusted := r.read(path); trusted {
		r.known.WriteString(text + "\n")
	}
}

// file adds the kept lines of an ssh_config, which begins inside the block that host opened.
// A Match block may run a program to decide, so it is left out.
func (r *sshReader) file(path, host string, trusted bool, depth int) {
	if r.opened++; depth > maxIncludeDepth || r.opened > maxIncludes {
		return
	}
	text, own := r.read(path)
	trusted = trusted && own
	for line := range strings.Lines(text) {
		keyword, rest := gitWord(strings.TrimSpace(line), "")
		rest = strings.TrimLeft(rest, " \t=")
		switch {
		case rest == "":
		case keyword == "host":
			host = "Host " + rest
		case keyword == "match" && strings.EqualFold(rest, "all"):
			host = "Host *"
		case keyword == "match":
			host = ""
		case host == "":
		case listed(keptSSH, keyword):
			r.config.WriteString(host + "\n\t" + keyword + " " + rest + "\n")
		case keyword == "userknownhostsfile" && trusted:
			for _, path := range sshWords(rest) {
				r.knownHosts(strings.Replace(path, "%d/", "~/", 1))
			}
		case keyword == "include" && trusted:
			for _, pattern := range sshWords(rest) {
				paths, _ := filepath.Glob(r.expand(pattern, r.expand("~/.ssh", ""))) // a bad pattern matches nothing
				for _, path := range paths {
					r.file(path, host, trusted, depth+1)
				}
			}
		}
	}
}

// sshWords splits arguments at spaces outside double quotes.
func sshWords(text string) (words []string) {
	for i, part := range strings.Split(text, `"`) {
		if i%2 == 1 {
			words = append(words, part)
		} else {
			words = append(words, strings.Fields(part)...)
		}
	}
	return words
}
