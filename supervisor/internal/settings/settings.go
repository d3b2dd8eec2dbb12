// Package settings has the settings in force, and finds the keys that they name. It opens nothing in the
// workspace. It neither parses nor stacks them: package config does, in a confined process that gets no key.
package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

// Settings are the values in force.
type Settings struct {
	// Workspace is absolute, with its links resolved; or it is HOST:DIR, and Remote's Target too.
	Workspace string
	Remote    launcher.Remote
	// Chosen says that the user chose the workspace, and did not just start in it.
	Chosen bool
	resolved.Values
	Dirs  Dirs
	Vault *vault.Vault
	// Environ is the environment less every variable that holds a key or a proxy's password.
	Environ []string
	// AuthorityFiles are the absolute paths of the files that settings come from,
	// the user's file, ca_file and ssh_config. No worker may write them.
	AuthorityFiles []string

	// request is what the reader was asked, and use says which model Model is for.
	request *resolved.Request
	use     string
	stack   *Stack
}

// Stack is every layer but the project's. It does not change once loaded.
type Stack struct {
	env      environment
	environ  []string
	program  string
	secrets  secrets
	ca       []byte
	caErr    error
	settings Settings
}

// Load reads the user's file, the environment and the flags. A fault in any is an *api.Error with Usage set.
// They are parsed by program, which is bulkhead-worker.
func Load(program string, flags json.RawMessage, environ []string) (*Stack, error) {
	return loadInto(new(vault.Vault), program, flags, place{}, environ)
}

// place is the flags that say where the workspace is. Only the reader parses the rest.
type place struct{ Workspace, Remote string }

// loadInto takes from flags what given leaves out.
func loadInto(secrets *vault.Vault, program string, given json.RawMessage, flags place, environ []string) (*Stack, error) {
	dirs, err := Locate(environ)
	if err = cmp.Or(err, json.Unmarshal(given, &flags)); err != nil {
		return nil, err
	}
	workspace := flags.Remote
	if workspace == "" {
		if workspace, err = findWorkspace(flags.Workspace); err != nil {
			return nil, usage("cannot use the workspace: %v\nGive a folder with --workspace.", err)
		}
	}
	content, err := readFile(dirs.File(), wire.MaxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, usage("cannot read your settings: %v", err)
	}
	env := newEnvironment(environ)
	if home, _ := filepath.EvalSymlinks(env.home()); flags.Workspace == "" && (workspace == home || workspace == filepath.Dir(workspace)) {
		return nil, usage("%s is too wide for a workspace: every file in it would be open to the model\nGo to a project's folder, or say that you mean it with --workspace.", workspace)
	}
	here, _ := os.Getwd() // without it, a relative path is refused
	text := wire.SettingsText{File: dirs.File(), Content: content, Flags: given, Home: env.home(), Base: here, Remote: flags.Remote != ""}
	request := &resolved.Request{SettingsText: text}
	own, err := read(program, *request, env)
	if err != nil {
		return nil, err
	}
	values := own.Values
	s := &Stack{env: env, environ: environ, program: program, secrets: findSecrets(secrets, env, values)}
	s.settings = Settings{
		Workspace: workspace, Chosen: flags != place{}, Dirs: dirs, Vault: secrets, Environ: s.secrets.strip(environ), stack: s,
		AuthorityFiles: slices.DeleteFunc([]string{dirs.File(), values.SSHConfig, values.CAFile}, func(file string) bool { return file == "" }),
		Remote:         launcher.Remote{Target: flags.Remote, SSHConfig: values.SSHConfig, Grace: time.Duration(values.GraceSeconds) * time.Second},
	}
	if values.CAFile != "" {
		// Read before any worker runs. A fault matters only to what connects.
		s.ca, s.caErr = readCA(values.CAFile)
	}
	if s.settings, err = s.with(request, values); err != nil {
		return nil, err
	}
	return s, nil
}

// Settings returns the values without the project's layer.
func (s *Stack) Settings() Settings { return s.settings }

// with puts a reader's answer in force, unless it would give a worker a key.
func (s *Stack) with(request *resolved.Request, values resolved.Values) (Settings, error) {
	for _, set := range (*values.Layers)["allow_env"] {
		for _, name := range as[[]string](set) {
			if s.secrets.heldBy(name, s.env[name]) {
				return Settings{}, usage("%s: %s holds a key or password, so no worker may have it\nKeys stay in the supervisor.", set.Origin, name)
			}
		}
	}
	out := s.settings
	out.Values, out.request = values, request
	return out, nil
}

// Given returns these keys for a worker to read. None may be one that can hold a secret.
func (s Settings) Given(keys ...string) wire.Settings {
	given := wire.Settings{}
	for _, name := range keys {
		if layers := (*s.Layers)[name]; layers != nil {
			given[name] = layers
		}
	}
	return given
}

// top is the highest layer's setting, whose Value is nil if there is none.
func (s Settings) top(name string) wire.Setting {
	layers := append([]wire.Setting{{}}, (*s.Layers)[name]...)
	return layers[len(layers)-1]
}

// as returns the zero value for a setting that is absent.
func as[T any](s wire.Setting) (value T) {
	_ = json.Unmarshal(s.Value, &value) // one of another type counts as absent
	return value
}

func findWorkspace(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return filepath.EvalSymlinks(dir)
}

func usage(format string, args ...any) error {
	return &api.Error{Message: fmt.Sprintf(format, args...), Usage: true}
}
