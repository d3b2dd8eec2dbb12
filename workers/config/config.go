// Package config turns the text of settings into checked values: a TOML file,
// variables and flags. It trusts none of them, opens no file, and decides
// nothing: the supervisor stacks the layers, and says what a project may set.
package config

import (
	"encoding/json"
	"fmt"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// Layer is the settings of one source.
type Layer map[string]wire.Setting

// Layers has a layer for each source.
type Layers struct {
	// Base is the defaults, the administrator's among them.
	Base, File, Variables, Flags Layer
	// Notes say what the administrator's policy has taken out.
	Warnings, Notes []string
}

// Stack lists the layers, the lowest first.
func (l Layers) Stack() []Layer { return []Layer{l.Base, l.File, l.Variables, l.Flags} }

// Variables lists the environment's variables that are settings.
func Variables() (names []string) {
	for _, name := range Keys() {
		names = append(names, variableOf(name))
	}
	for _, more := range fallbacks {
		names = append(names, more...)
	}
	return append(names, OnlyFlags)
}

func variableOf(name string) string { return "BULKHEAD_" + strings.ToUpper(name) }

// Read checks every source, and stops at the first fault. Hosts and the proxy's address stay as they were written.
func Read(in wire.SettingsText) (out Layers, err error) {
	here := place{home: in.Home, base: in.Base, remote: in.Remote}
	inFile := here
	out.Base = Defaults()
	if in.Only == nil {
		inFile.base = "" // the user's file holds for every folder
	}
	if out.File, out.Warnings, err = parseFile(in.File, in.Content, inFile, in.Only); err != nil {
		return out, err
	}
	if out.Variables, err = envLayer(in.Variables, here); err != nil {
		return out, err
	}
	out.Flags, err = flagLayer(in.Flags, here)
	return out, err
}

// set checks a value and adds it.
func (l Layer) set(name string, raw any, origin string, at place) error {
	return l.setWith(keys[name], name, raw, origin, at)
}

func (l Layer) setWith(parse parser, name string, raw any, origin string, at place) error {
	value, err := parse(raw, at)
	if err != nil {
		return fmt.Errorf("%s: bad %s: %w", origin, name, err)
	}
	encoded, err := json.Marshal(value)
	l[name] = wire.Setting{Value: encoded, Origin: origin}
	return err
}

func envLayer(variables map[string]string, at place) (Layer, error) {
	l := Layer{}
	for _, name := range Keys() {
		if text := variables[variableOf(name)]; text != "" {
			if err := l.set(name, untyped(text), variableOf(name), at); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func flagLayer(flags json.RawMessage, at place) (Layer, error) {
	// The supervisor passes them on unread. By way of their type, a setting that has no flag cannot be given as one.
	typed, err := relayed.Unpack[relayed.Flags](flags)
	if err != nil {
		return nil, err
	}
	given, err := relayed.Unpack[map[string]any](relayed.Pack(typed))
	if err != nil {
		return nil, err
	}
	l := Layer{}
	for _, name := range Keys() {
		if raw, ok := given[name]; ok {
			flag := "--" + strings.ReplaceAll(name, "_", "-")
			if name == "remote_grace_seconds" {
				flag = "--remote-grace" // which takes a duration
			}
			if err := l.set(name, raw, flag, at); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}
