// Package origins says which layer set each setting, with no secret in what it says.
// It only describes: the supervisor stacks the layers for itself.
package origins

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/config"
	"bulkhead/workers/sdk/wire"
)

// Sources is all that settings come from.
type Sources struct {
	// Own is the user's file, variables and flags.
	Own config.Layers
	// Wanted is what the project's file sets, and InForce what the supervisor lets hold on its account.
	Wanted, InForce config.Layer
	Getenv          func(string) string
	// Stored names a provider that has a stored key, if there is one.
	Stored func() string
}

// Entry is one layer's value for one setting.
type Entry struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
	// Layer is default, user, project, variable or flag.
	Layer  string `json:"layer"`
	Origin string `json:"origin"`
	// Idle says why the value is not in force.
	Idle string `json:"idle,omitempty"`
}

// The layers' places, lowest first.
const (
	inDefaults = iota
	inUser
	inProject
)

var layerNames = [...]string{"default", "user", "project", "variable", "flag"}

// providersOwn has the keys that hold only for the provider for which they were written.
const providersOwn = "model max_output_tokens echo_reasoning price base_url request_path region project_id resource key_env key_command auth_header headers"

// List has every value by its key, the highest layer's first.
func List(s Sources) (entries []Entry) {
	layers := []config.Layer{s.Own.Base, s.Own.File, s.InForce, s.Own.Variables, s.Own.Flags}
	preset := s.provider(layers)
	for _, name := range config.Keys() {
		var settled bool
		for at, l := range slices.Backward(layers) {
			set, ok := l[name]
			if wanted, wants := s.Wanted[name]; at == inProject && wants && string(wanted.Value) != string(set.Value) {
				entries = append(entries, Entry{name, hide(name, wanted.Value), "project", wanted.Origin, waits(layers, name, wanted)})
			} else if at == inProject && wants {
				set.Origin = wanted.Origin
			} else if at == inDefaults && !settled && !ok {
				entries = append(entries, s.fallback(preset, name)...)
			}
			if !ok {
				continue
			}
			entry := Entry{Key: name, Value: hide(name, set.Value), Layer: layerNames[at], Origin: set.Origin}
			if at == inDefaults && strings.Contains(set.Origin, "policy.toml:") { // it has that name on every system
				entry.Layer = "policy"
			} else if set.Origin == "held" {
				entry.Origin = "an earlier .bulkhead/config.toml, until `bulkhead trust`"
			}
			switch entry.Idle = misplaced(layers, at, name, preset); {
			case entry.Idle != "":
			case settled && name != "mcp" && name != "plugins" && (set.Value[0] != '[' || name == "key_command"): // other lists add up
				entry.Idle = "overridden"
			default:
				settled = true
			}
			entries = append(entries, entry)
		}
	}
	return entries
}

// waits says why a project's value does not hold.
func waits(layers []config.Layer, name string, wanted wire.Setting) string {
	// What restricts holds at once, in one list with all that was taken out.
	var items, held []string
	listed := json.Unmarshal(wanted.Value, &items) == nil && json.Unmarshal(layers[inProject][name].Value, &held) == nil &&
		!slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(held, item) })
	if listed || config.Text(layers[:inProject+1], name) == config.Text([]config.Layer{{name: wanted}}, name) {
		return "the same already holds"
	}
	return "waits for `bulkhead trust`"
}

// misplaced says that a layer's value was written for another provider or model.
func misplaced(layers []config.Layer, at int, name string, preset config.Preset) string {
	if then := config.Text(layers[:at+1], "provider"); then != "" && then != preset.Name && slices.Contains(strings.Fields(providersOwn), name) {
		return "is for the provider " + then
	}
	model := func(layers []config.Layer) string {
		return config.Text(config.MeantFor(layers, "provider", preset.Name), "model")
	}
	if then := model(layers[:at+1]); name == "price" && then != "" && then != model(layers) {
		return "is for the model " + then
	}
	return ""
}

// provider returns the preset in force, which is zero if there is none. One that is guessed is added to the defaults.
func (s Sources) provider(layers []config.Layer) config.Preset {
	named := func(name string) config.Preset {
		variables := map[string]string{}
		for _, name := range config.Variables() {
			variables[name] = strings.TrimSpace(s.Getenv(name))
		}
		if at := slices.Index(config.Providers(), name); at >= 0 {
			return config.Locate(config.Presets()[at], layers[inUser:], variables)
		}
		return config.Preset{}
	}
	name, why := config.Text(layers, "provider"), "a key is stored for it"
	if name != "" || config.Text(layers, "base_url")+config.Text(layers, "key_env")+config.Text(layers, "key_command") != "" {
		return named(name)
	}
	for _, p := range config.Presets() {
		if p.Model != "" && !p.Cloud && strings.TrimSpace(s.Getenv(p.KeyEnv)) != "" {
			name, why = p.Name, p.KeyEnv+" is set"
			break
		}
	}
	if name == "" {
		name = s.Stored()
	}
	if name != "" {
		layers[inDefaults]["provider"] = wire.Setting{Value: encode(name), Origin: why}
	}
	return named(name)
}

// fallback is the value that a provider gives to a setting that no layer has.
func (s Sources) fallback(p config.Preset, name string) []Entry {
	for _, variable := range config.Fallbacks(p.Name, name) {
		if value := strings.TrimSpace(s.Getenv(variable)); value != "" && (name != "base_url" || value == p.BaseURL) {
			return []Entry{{Key: name, Value: hide(name, encode(value)), Layer: "variable", Origin: variable}}
		}
	}
	usual := map[string]string{"model": p.Model, "key_env": p.KeyEnv}
	if p.Fault == "" {
		usual["base_url"] = p.BaseURL
	}
	if usual[name] == "" {
		return nil
	}
	return []Entry{{Key: name, Value: encode(usual[name]), Layer: "default", Origin: "the provider " + p.Name}}
}

// String is a line of TOML, commented out if the value is idle.
func (e Entry) String() string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(string(e.Value)))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it was encoded here
	origin := e.Origin
	if e.Layer != "default" || origin != "the defaults" {
		origin = e.Layer + ": " + origin
	}
	line := fmt.Sprintf("%s = %s  # %s", e.Key, inTOML(value), cmp.Or(strings.TrimPrefix(origin, "the defaults"), "default"))
	if e.Idle != "" {
		return "# " + line + "; " + e.Idle
	}
	return line
}

func inTOML(value any) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			parts = append(parts, inTOML(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, inTOML(name)+" = "+inTOML(value[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return string(encode(value))
}

func encode(value any) json.RawMessage {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it is text, or came from JSON
	return json.RawMessage(strings.TrimSpace(out.String()))
}
