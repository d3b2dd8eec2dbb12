package grants

import (
	"path/filepath"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

func (d *draft) identity() {
	id := d.facts.Identity
	if d.grant.Exec {
		d.give(sandbox.ReadOnly, sandbox.ForGit, id.Dir)
	}
	if d.row.Extras.Has(policy.SigningKey) {
		d.give(sandbox.ReadOnly, sandbox.ForSigning, id.Keys...)
		if d.grant.PrivateTmp = d.facts.Temp == ""; !d.grant.PrivateTmp {
			d.give(sandbox.ReadWrite, sandbox.ForPrivate, id.KeyTemp)
		}
	}
}

// standIns is the folder that comes first on the shell's PATH.
func (d *draft) standIns() []string {
	if d.facts.Identity.Dir == "" || !d.shell {
		return nil
	}
	return []string{filepath.Join(d.facts.Identity.Dir, "bin")}
}

// gitEnvironment is for every worker that runs git.
func (d *draft) gitEnvironment() []string {
	id := d.facts.Identity
	env := []string{
		// Other users' files appear as nobody's in a user namespace. Git's check
		// guards against running their config, which in here can do no more harm
		// than the command itself.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
		"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0",
	}
	if len(d.facts.Repos.List) > 0 {
		env = append(env, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1") // a subfolder is a mount of its own
	}
	if id.Dir == "" {
		return append(env, "GIT_CONFIG_NOSYSTEM=1")
	}
	// As the lowest layer it loses to the repository's config, and leaves `git config --global` working.
	env = append(env, "GIT_CONFIG_SYSTEM="+filepath.Join(id.Dir, "gitconfig"), "GIT_EDITOR=bulkhead-editor")
	if d.row.Extras.Has(policy.SigningKey) {
		env = append(env, id.KeyEnv...)
		if d.facts.Temp != "" {
			env = append(env, "TMPDIR="+id.KeyTemp)
		}
	}
	return append(env, id.Env...)
}
