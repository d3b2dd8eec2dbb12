package keys

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/wire"
)

// Settings are the user's file, the environment and the flags, in rising order of rank.
// A project's file is not among them, for it has no say over keys.
type Settings []map[string]wire.Setting

// LoadSettings needs no supervisor.
func LoadSettings(flags api.Flags) (Settings, error) {
	dir, err := ownFolder("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return nil, err
	}
	text := wire.SettingsText{File: filepath.Join(dir, "config.toml"), Variables: map[string]string{}}
	content, err := readText(text.File, wire.MaxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read your settings: %w", err)
	}
	text.Content = []byte(content)
	text.Home, _ = os.UserHomeDir() // without these two, a path that needs them is refused
	text.Base, _ = os.Getwd()
	for _, name := range config.Variables() {
		text.Variables[name] = getenv(name)
	}
	if text.Flags, err = json.Marshal(flags); err != nil {
		return nil, err
	}
	read, err := config.Read(text)
	if err != nil {
		return nil, &api.Error{Message: err.Error(), Usage: true}
	}
	return Settings{read.File, read.Variables, read.Flags}, nil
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

// File is the layer of the user's file alone.
func (s Settings) File() Settings { return s[:1] }

// For leaves out the layers that were written for another provider, as the supervisor does.
func (s Settings) For(p Provider) (own Settings) {
	for i, layer := range s {
		if then := s[:i+1].Text("provider"); then == "" || then == p.Name {
			own = append(own, layer)
		}
	}
	return own
}

// BaseURL is where a session would send the provider's key. It is empty if nothing says.
func (s Settings) BaseURL(p Provider) string {
	if p.Name == "anthropic" || p.Name == "openai" {
		p.BaseURL = cmp.Or(getenv(strings.ToUpper(p.Name)+"_BASE_URL"), p.BaseURL)
	}
	return cmp.Or(s.For(p).Text("base_url"), p.BaseURL)
}

// Variable names the variable in which a session would look for the provider's key.
func (s Settings) Variable(p Provider) string { return cmp.Or(s.For(p).Text("key_env"), p.Variable) }

// Route is how a sign-in leaves this machine.
func (s Settings) Route() (route oauth.Route, err error) {
	route = oauth.Route{Proxy: s.Text("proxy"), Pins: get[map[string][]string](s, "pins")}
	if file := s.Text("ca_file"); file != "" {
		if route.CA, err = readText(file, 4<<20); err != nil {
			err = fmt.Errorf("bad ca_file: %w", err)
		}
	}
	return route, err
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// ownFolder follows the XDG rules. A relative folder would lie in the workspace, so it does not count.
func ownFolder(variable, usual string) (string, error) {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) {
		base = filepath.Join(cmp.Or(os.Getenv("HOME"), os.Getenv("USERPROFILE")), usual)
	}
	if !filepath.IsAbs(base) {
		return "", fmt.Errorf("cannot tell where Bulkhead's own files go\nSet HOME or %s to an absolute path.", variable)
	}
	return filepath.Join(base, "bulkhead"), nil
}

func readText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return "", fmt.Errorf("%s is over %d KiB", path, limit>>10)
	}
	return decode(content), err
}

// decode drops a byte order mark, and reads the UTF-16 that PowerShell writes.
func decode(content []byte) string {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return string(content)
	}
	return string(text)
}
