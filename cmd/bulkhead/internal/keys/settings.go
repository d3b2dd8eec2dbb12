package keys

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/config/managed"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

// Settings are the user's file, the environment and the flags, in rising order of rank.
// A project's file is not among them, for it has no say over keys.
type Settings []config.Layer

// LoadSettings needs no supervisor.
func LoadSettings(flags api.Flags) (Settings, error) {
	file, err := userfile.Path()
	if err != nil {
		return nil, err
	}
	text := wire.SettingsText{File: file, Home: userfile.Home(), Variables: variables(), Remote: flags.Remote != ""}
	if text.Content, err = plain.ReadFile(file, wire.MaxSettings); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read your settings, %s: %w", file, err)
	}
	text.Base, _ = os.Getwd() // without it, a relative path is refused
	if text.Flags, err = json.Marshal(flags); err != nil {
		return nil, err
	}
	read, err := userfile.Stacked(text)
	if err != nil {
		return nil, &api.Error{Message: err.Error(), Usage: true}
	}
	return read.Stack(), nil
}

func variables() map[string]string {
	values := map[string]string{}
	for _, name := range config.Variables() {
		values[name] = strings.TrimSpace(os.Getenv(name))
	}
	return values
}

func get[T any](s Settings, name string) (value T) {
	for _, layer := range slices.Backward(s) {
		if set, ok := layer[name]; ok {
			_ = json.Unmarshal(set.Value, &value) // package config has checked its type
			break
		}
	}
	return value
}

// Text returns a setting that is a string.
func (s Settings) Text(name string) string { return get[string](s, name) }

// Has reports whether any layer sets name.
func (s Settings) Has(name string) bool { return get[json.RawMessage](s, name) != nil }

// Standing is what holds with no flag or variable: the user's file, and the administrator's settings.
func (s Settings) Standing() Settings { return s[:2] }

// For leaves out the layers that were written for another provider, as the supervisor does.
func (s Settings) For(p Provider) Settings { return config.MeantFor(s, "provider", p.Name) }

// With adds a top layer of text, in which an empty value is not set.
func (s Settings) With(values map[string]string) Settings {
	top := config.Layer{}
	for name, value := range values {
		if encoded, err := json.Marshal(value); err == nil && value != "" {
			top[name] = wire.Setting{Value: encoded}
		}
	}
	return append(slices.Clone(s), top)
}

// BaseURL is where a session would send the provider's key.
func (s Settings) BaseURL(p Provider) (string, error) {
	located := config.Locate(p.Preset, s.With(map[string]string{"provider": p.Name}), variables())
	if located.Fault != "" {
		return "", &api.Error{Message: located.Fault, Usage: true}
	}
	return located.BaseURL, nil
}

// Variable names the variable in which a session would look for the provider's key.
func (s Settings) Variable(p Provider) string { return cmp.Or(s.For(p).Text("key_env"), p.KeyEnv) }

const maxCAFile = 4 << 20

// Route is how a sign-in leaves this machine.
func (s Settings) Route() (route oauth.Route, err error) {
	p, err := managed.Load()
	if err != nil {
		return route, err
	}
	route = oauth.Route{Proxy: s.Text("proxy"), NoProxy: s.Text("no_proxy"), OnlyCA: p.FixesCA(), Pins: get[map[string][]string](s, "pins")}
	if file := s.Text("ca_file"); file != "" {
		content, err := plain.ReadFile(file, maxCAFile)
		if err != nil {
			return route, fmt.Errorf("bad ca_file %s: %w", file, err)
		}
		route.CA, _ = plain.Text(content) // what lies between the certificates may be in any encoding
	}
	return route, nil
}
