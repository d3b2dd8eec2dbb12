// Package userfile reads and changes the user's file of settings. It decides
// nothing: the supervisor reads that file for itself.
// It trusts the file, which is the user's own.
package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/config"
	"bulkhead/workers/config/managed"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/whole"
	"bulkhead/workers/sdk/wire"
)

// Path is where the file is, or would be.
func Path() (string, error) {
	dir, err := desktop.ConfigDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "config.toml"), nil
}

// Home is what ~ stands for in settings.
func Home() string {
	home, _ := os.UserHomeDir() // without one, ~ is refused
	return home
}

// Text returns a setting that is text, from its variable or else the file. It is empty if the file is faulty.
func Text(name string) (value string) {
	if value = strings.TrimSpace(os.Getenv("BULKHEAD_" + strings.ToUpper(name))); value != "" {
		return value
	}
	file, _ := Path()
	content, _ := read(file)
	settings, _ := Stacked(wire.SettingsText{File: file, Content: content, Home: Home()})
	return config.Text(settings.Stack(), name)
}

// Read checks the user's own layers: the file, the variables and these flags.
func Read(flags api.Flags) (config.Layers, error) {
	text, err := sources(flags)
	if err != nil {
		return config.Layers{}, err
	}
	return Stacked(text)
}

// Saved is the user's file as it is written, with all that a policy passes over.
func Saved() (config.Layer, error) {
	text, err := sources(api.Flags{})
	if err != nil {
		return nil, err
	}
	own, err := config.Read(text)
	return own.File, err
}

// Resolve returns the values that those layers give, with no project's among them.
func Resolve(flags api.Flags) (resolved.Values, error) {
	text, err := sources(flags)
	if err != nil {
		return resolved.Values{}, err
	}
	p, err := managed.Load()
	if err != nil {
		return resolved.Values{}, err
	}
	answer := config.ResolveUnder(p, resolved.Request{SettingsText: text})
	if answer.Fault != "" {
		return resolved.Values{}, errors.New(answer.Fault)
	}
	return answer.Values, nil
}

func sources(flags api.Flags) (text wire.SettingsText, err error) {
	text = wire.SettingsText{Home: Home(), Variables: map[string]string{}, Remote: flags.Remote != ""}
	if text.File, err = Path(); err == nil {
		text.Content, err = read(text.File)
	}
	if err == nil {
		text.Flags, err = json.Marshal(flags)
	}
	text.Base, _ = os.Getwd() // without it, a relative path is refused
	for _, name := range config.Variables() {
		text.Variables[name] = strings.TrimSpace(os.Getenv(name))
	}
	return text, err
}

// Stacked checks the user's layers, and puts them under the administrator's policy.
func Stacked(text wire.SettingsText) (config.Layers, error) {
	p, err := managed.Load()
	if err != nil {
		return config.Layers{}, err
	}
	own, err := config.Read(text)
	if err != nil {
		return own, err
	}
	return p.Over(own)
}

// read takes a missing file for an empty one.
func read(file string) ([]byte, error) {
	content, err := plain.ReadFile(file, wire.MaxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	return content, nil
}

// Change replaces the file with what edit makes of it, in one step, and one process at a time.
// A link stays a link, and the file keeps its mode.
func Change(edit func(file string, content []byte) ([]byte, error)) error {
	file, err := Path()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return unchanged(file, err)
	}
	target, err := follow(file)
	if err != nil {
		return unchanged(file, err)
	}
	held, err := lock(filepath.Dir(target))
	if err != nil {
		return unchanged(file, err)
	}
	defer held.Close()
	old, err := read(target)
	if err != nil {
		return unchanged(file, err)
	}
	content, err := edit(file, old)
	if err != nil || bytes.Equal(content, old) {
		return err
	}
	if len(content) > wire.MaxSettings {
		return unchanged(file, fmt.Errorf("it would be over %d KiB", wire.MaxSettings>>10))
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(target); err == nil {
		mode = info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return unchanged(file, errors.New("it is read-only"))
	}
	if err := whole.WriteFile(target, content, mode); err != nil {
		return unchanged(file, err)
	}
	return nil
}

func unchanged(file string, cause error) error {
	return fmt.Errorf("cannot change %s: %w\nIt is as it was.", file, cause)
}

// follow resolves links, the last of which may name a file that is yet to be made.
func follow(file string) (string, error) {
	for range 40 {
		dir, name := filepath.Split(file)
		dir, err := filepath.EvalSymlinks(dir)
		if err != nil {
			return "", err
		}
		file = filepath.Join(dir, name)
		if info, _ := os.Lstat(file); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return file, nil
		}
		if file, err = os.Readlink(file); err != nil {
			return "", err
		} else if !filepath.IsAbs(file) {
			file = dir + string(filepath.Separator) + file
		}
	}
	return "", errors.New("its links form a loop")
}
