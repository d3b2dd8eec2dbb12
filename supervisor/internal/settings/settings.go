// Package settings has the settings in force, and finds the keys that they name. It opens nothing in the
// workspace. It neither parses nor stacks them: package config does, in a confined process that gets no key.
package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

// Settings are the values in force.
type Settings struct {
	// Workspace is absolute, with its links resolved; or it is HOST:DIR, and Remote's Target too.
	Workspace string
	resolved.Values
	Dirs  api.Place
	Vault *vault.Vault
	// Environ is the environment less every variable that holds a key or a proxy's password.
	Environ []string
	// AuthorityFiles are the absolute paths of the files that settings come from,
	// the user's file, ca_file and ssh_config. No worker may write them.
	AuthorityFiles []string

	// request is what the reader was asked.
	request *resolved.Request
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
func Load(program string, flags json.RawMessage, place api.Place, environ []string) (*Stack, error) {
	return loadInto(new(vault.Vault), program, flags, place, environ)
}

func loadInto(secrets *vault.Vault, program string, flags json.RawMessage, place api.Place, environ []string) (*Stack, error) {
	if place.Fault != "" || !filepath.IsAbs(place.Config) {
		return nil, usage("%s", cmp.Or(place.Fault, "the console did not say where the settings are"))
	}
	env, file := newEnvironment(environ), filepath.Join(place.Config, "config.toml")
	content, err := readFile(file, wire.MaxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, usage("cannot read your settings: %v", err)
	}
	text := wire.SettingsText{File: file, Content: content, Flags: flags, Home: place.Home, Base: place.Base, Remote: place.Remote}
	request := &resolved.Request{SettingsText: text, State: place.State}
	own, err := read(program, *request, env)
	if err != nil {
		return nil, err
	}
	values := own.Values
	s := &Stack{env: env, environ: environ, program: program, secrets: findSecrets(secrets, env, values)}
	s.settings = Settings{
		Workspace: place.Workspace, Dirs: place, Vault: secrets, Environ: s.secrets.strip(environ), stack: s,
		AuthorityFiles: slices.DeleteFunc([]string{file, values.Remote.SSHConfig, values.CAFile}, func(file string) bool { return file == "" }),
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

func usage(format string, args ...any) error {
	return &api.Error{Message: fmt.Sprintf(format, args...), Usage: true}
}
