package survey

import (
	"os"
	"path/filepath"
	"strings"

	"bulkhead/sandbox"
)

// editorScript accepts the text as it stands where nobody can type.
const editorScript = `#!/bin/sh
editor=${VISUAL:-$EDITOR}
if [ -z "$editor" ] && [ -t 0 ] && [ -t 1 ]; then
	editor=$(command -v editor || command -v vi || command -v nano)
fi
[ -z "$editor" ] || eval "exec $editor" '"$@"'
`

// sshScript follows a line that sets $real and $config. ssh looks for its
// config in the home folder of /etc/passwd, which a sandbox does not have.
const sshScript = `[ -z "$SSH_AUTH_SOCK" ] || exec "$real" -F "$config" "$@"
"$real" -F "$config" "$@"
status=$?
[ $status != 255 ] || echo "bulkhead: the sandbox has none of your SSH keys. If the login was refused, start Bulkhead with --allow-ssh-agent." >&2
exit $status
`

// standIns adds the scripts that git and the shell run in place of the user's programs.
func (p *persona) standIns(worker string) {
	p.files["bin/bulkhead-editor"] = editorScript
	// Namespaces show the worker at a path of their own.
	run := "#!/bin/sh\nworker=" + shellQuote("/.bulkhead/"+filepath.Base(worker)) + "\n[ -x \"$worker\" ] || worker=" + shellQuote(worker) + "\nexec \"$worker\" --stand-in "
	for _, role := range []string{"sign-openpgp", "sign-ssh", "sign-x509", "connect"} {
		p.files["libexec/"+role] = run + role + " \"$@\"\n"
	}
	for _, name := range []string{"ssh", "scp", "sftp"} {
		if real := p.systemProgram(name); real != "" {
			p.files["bin/"+name] = "#!/bin/sh\nreal=" + shellQuote(real) + " config=" + shellQuote(filepath.Join(p.dir, "ssh_config")) + "\n" + sshScript
		}
	}
}

// systemProgram finds a program in those folders of PATH that a sandbox has.
func (p *persona) systemProgram(name string) string {
	for _, dir := range p.facts.Path {
		if path := filepath.Join(dir, name); sandbox.Within(path, p.facts.System...) {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				return path
			}
		}
	}
	return ""
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
