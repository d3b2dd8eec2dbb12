package settings

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
)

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
