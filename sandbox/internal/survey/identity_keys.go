package survey

import (
	"crypto/sha1"
	"encoding/base32"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// signingKeys finds the paths that the signer needs, and the variables that tell it which is which.
// Without signing, that is the ssh-agent alone.
func (p *persona) signingKeys(settings []gitSetting, repo repository, signing bool) (paths, env []string) {
	give := func(path string) string {
		real, ok := Trusted(p.facts, path)
		if !ok || sandbox.Within(real, p.facts.Own...) || slices.ContainsFunc(p.facts.Own, func(own string) bool { return sandbox.Within(own, real) }) {
			return ""
		}
		paths = append(paths, real)
		return real
	}
	env = []string{"SSH_AUTH_SOCK=" + give(p.variable("SSH_AUTH_SOCK", ""))}
	if !signing {
		return paths, env
	}
	home := filepath.Clean(p.variable("GNUPGHOME", p.expand("~/.gnupg", "")))
	if real := give(home); real != "" {
		env = append(env, "BULKHEAD_GPG_HOME="+real, "BULKHEAD_GPG_SOCKETS="+give(p.gpgSockets(home)))
	}

	var files []string
	for _, s := range slices.Concat(settings, repo.settings) {
		path := p.expand(s.value, "")
		// What a worker could have written chooses only among the keys in ~/.ssh.
		if s.key() != "user.signingkey" || path == "" || !s.trusted && filepath.Dir(filepath.Clean(path)) != filepath.Join(p.home, ".ssh") {
			continue
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		private := strings.TrimSuffix(path, ".pub")
		files = append(files, strings.Join([]string{s.value, give(private + ".pub"), give(private)}, "\t"))
	}
	return paths, append(env, "BULKHEAD_SSH_KEYS="+strings.Join(files, "\n"))
}

// gpgSockets is where GnuPG keeps the sockets for a home, on a machine with /run/user.
func (p *persona) gpgSockets(home string) string {
	dir := fmt.Sprintf("/run/user/%d/gnupg", os.Getuid())
	if home == filepath.Join(p.home, ".gnupg") {
		return dir
	}
	sum := sha1.Sum([]byte(home))
	return dir + "/d." + base32.NewEncoding("ybndrfg8ejkmcpqxot1uwisza345h769").EncodeToString(sum[:15])
}
