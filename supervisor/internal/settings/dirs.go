package settings

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
)

// Dirs are Bulkhead's own folders. They may not exist yet.
type Dirs struct{ Config, State, Cache string }

// File is the path of the user's settings.
func (d Dirs) File() string { return filepath.Join(d.Config, "config.toml") }

// Locate follows the XDG base directory rules, on every system.
func Locate(environ []string) (Dirs, error) {
	env := newEnvironment(environ)
	var dirs Dirs
	for _, d := range []struct {
		dir             *string
		variable, usual string
	}{{&dirs.Config, "XDG_CONFIG_HOME", ".config"}, {&dirs.State, "XDG_STATE_HOME", ".local/state"}, {&dirs.Cache, "XDG_CACHE_HOME", ".cache"}} {
		// A relative folder would lie in the workspace, where a worker can write.
		base := env[d.variable]
		if !filepath.IsAbs(base) {
			base = filepath.Join(env.home(), d.usual)
		}
		if !filepath.IsAbs(base) {
			return Dirs{}, usage("cannot tell where Bulkhead's own files go\nSet HOME or %s to an absolute path.", d.variable)
		}
		*d.dir = filepath.Join(base, "bulkhead")
	}
	return dirs, nil
}

// ProjectDir is the folder for what the user has decided about this workspace. It may not exist yet.
func (s Settings) ProjectDir() string {
	sum := sha256.Sum256([]byte(s.Workspace))
	return filepath.Join(s.Dirs.State, "projects", hex.EncodeToString(sum[:16]))
}

type environment map[string]string

func newEnvironment(environ []string) environment {
	env := environment{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// get drops the spaces and line ends that pasting leaves around a value.
func (e environment) get(name string) string { return strings.TrimSpace(e[name]) }

func (e environment) home() string { return cmp.Or(e["HOME"], e["USERPROFILE"]) }
