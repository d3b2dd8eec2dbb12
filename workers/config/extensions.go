package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

// Where an extension is set.
const (
	FromUser    = "user"
	FromProject = "project"
	FromFlags   = "flag"
)

// Extension is an MCP server or a plugin, as the layers have it.
type Extension struct {
	Name, Worker string
	// From is the layer, and Origin the file and line.
	From, Origin string
	extension.Settings
	kind extensionKind
}

// Extensions lists those of the user's file and the flags, and then those that a project may add, disabled ones too.
// The project's layer is not trusted to have been checked.
func Extensions(own Layers, project Layer) (all []Extension, warnings []string) {
	for _, k := range extensionKinds {
		for _, e := range slices.Concat(k.in(own.File, FromUser), k.in(own.Flags, FromFlags)) {
			all = append(slices.DeleteFunc(all, e.same), e)
		}
		checked := Layer{}
		if set, ok := project[k.key]; ok {
			if err := checked.set(k.key, as[any](set), set.Origin, place{}); err != nil {
				warnings = append(warnings, err.Error())
			}
		}
		for _, e := range k.in(checked, FromProject) {
			if slices.ContainsFunc(all, e.same) {
				warnings = append(warnings, fmt.Sprintf("%s: %s.%s is ignored, because you have one of that name", e.Origin, k.key, e.Name))
			} else if len(e.Secrets)+len(e.Headers) > 0 || e.KeyEnv+e.Runs != "" {
				warnings = append(warnings, fmt.Sprintf("%s: %s.%s is ignored, because a project can never set secrets, key_env, headers or runs\nOnly your own settings can.", e.Origin, k.key, e.Name))
			} else {
				all = append(all, e)
			}
		}
	}
	// One that could never be called must not start either, for it would have its grant while it described itself.
	for _, l := range []Layer{own.Base, own.File, project, own.Variables, own.Flags} {
		for i, e := range all {
			all[i].Disabled = e.Disabled || slices.ContainsFunc(as[[]string](l["deny"]), func(rule string) bool { return policy.Names(rule, e.Worker) })
		}
	}
	return all, warnings
}

func (k extensionKind) in(l Layer, from string) (all []Extension) {
	named := as[map[string]extension.Settings](l[k.key])
	for _, name := range slices.Sorted(maps.Keys(named)) {
		all = append(all, Extension{name, k.prefix + name, from, l[k.key].Origin, named[name], k})
	}
	return all
}

func (e Extension) same(other Extension) bool { return strings.EqualFold(e.Worker, other.Worker) }

var effectWords = map[string]policy.Effects{"read": policy.ReadFs, "write": policy.WriteFs, "net": policy.Net, "exec": policy.Exec}

// EffectWords spells effects as the settings do.
func EffectWords(e policy.Effects) []string {
	return slices.DeleteFunc([]string{"read", "write", "net", "exec"}, func(word string) bool { return !e.Has(effectWords[word]) })
}

// grantOf is what the worker needs.
func grantOf(s extension.Settings) (e policy.Effects) {
	for word, needed := range map[string]bool{
		"read": len(s.Read)+len(s.Write) > 0, "write": len(s.Write) > 0, "net": len(s.Hosts) > 0 || s.URL != "", "exec": s.Command != nil,
	} {
		if needed {
			e |= effectWords[word]
		}
	}
	return e
}

// effectsOf is what calls are judged by: all four, unless the user says otherwise.
func effectsOf(s extension.Settings) (e policy.Effects) {
	for word, effect := range effectWords {
		if s.Effects == nil || slices.Contains(s.Effects, word) {
			e |= effect
		}
	}
	return e
}

// Judged is the effects that its calls are judged by.
func (e Extension) Judged() policy.Effects { return effectsOf(e.Settings) }

// Variables names those whose values it gets, or that are sent to it.
func (e Extension) Variables() []string {
	return slices.DeleteFunc(append(slices.Clone(e.Secrets), e.KeyEnv), func(name string) bool { return name == "" })
}

// literals are the values in its settings that may be secrets. An editor has no other way to give one.
func (e Extension) literals() []string {
	values := e.writtenKeys()
	for name, value := range e.Env {
		if e.From == FromFlags && !PlainVariable(name) {
			values = append(values, value)
		}
	}
	for name, value := range e.Headers {
		if words := strings.Fields(value); len(words) > 0 && (e.From == FromFlags || suggestsSecret(name)) {
			values = append(values, value, words[len(words)-1])
		}
	}
	if _, query, ok := strings.Cut(e.URL, "?"); ok && e.From != FromProject {
		values = append(values, query)
		for pair := range strings.SplitSeq(query, "&") {
			if name, value, _ := strings.Cut(pair, "="); secretParameter(name) {
				decoded, _ := url.QueryUnescape(value) // what cannot be decoded is known as it is written
				values = append(values, value, cmp.Or(decoded, value))
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// secretParameter goes by the whole name, since sort_key and max_tokens hold no secret.
func secretParameter(name string) bool {
	name = strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))
	return slices.Contains([]string{"key", "token", "auth", "sig"}, name) || slices.ContainsFunc(
		[]string{"apikey", "accesskey", "apitoken", "accesstoken", "authtoken", "secret", "password"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

// writtenKeys are the values that its variables and its command's flags have under a secret's name.
func (e Extension) writtenKeys() (values []string) {
	note := func(name, value string) {
		// Not a count, a path, another flag, or a secret that is named.
		if e.From != FromProject && SecretVariable(name) && len(value) >= 8 && !strings.ContainsAny(value[:1], "/~.-") && !strings.Contains(value, "${") {
			values = append(values, value)
		}
	}
	for name, value := range e.Env {
		note(name, value)
	}
	for i, word := range e.Command {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(e.Command) {
			value = e.Command[i+1]
		}
		if strings.HasPrefix(name, "-") && !strings.HasSuffix(name, "file") {
			note(strings.ReplaceAll(name, "-", "_"), value)
		}
	}
	return values
}

func (e Extension) guarded() bool { return len(e.Secrets)+len(e.literals()) > 0 }

// StaysHere reports whether it runs on this machine when the workspace is on another.
func (e Extension) StaysHere() bool {
	return e.URL != "" || e.Runs == extension.Here || e.Runs == "" && e.guarded()
}

// SignsIn reports whether a token from `bulkhead mcp login` is sent to it.
func (e Extension) SignsIn() bool {
	return e.URL != "" && e.From != FromProject && e.KeyEnv == "" && e.Headers["Authorization"] == ""
}

// addExtensions follows the accounts, to whose secrets it adds.
func addExtensions(p *Policy, own Layers, layers []Layer, in resolved.Request, out *resolved.Answer) error {
	v := &out.Values
	// One that another has replaced, or that is disabled, still says what is secret.
	for _, k := range extensionKinds {
		for _, e := range slices.Concat(k.in(own.File, FromUser), k.in(own.Flags, FromFlags)) {
			for _, name := range e.Variables() {
				if holdsModelKey(name, layers, v.Accounts) {
					return fmt.Errorf("%s: bad %s: %q: %s holds a model's key, which stays in the supervisor\nGive it a key of its own, in another variable.", e.Origin, k.key, e.Name, name)
				}
			}
			v.Accounts.KeyVariables = append(v.Accounts.KeyVariables, e.Variables()...)
			v.Accounts.Secrets[e.Origin] = append(v.Accounts.Secrets[e.Origin], e.literals()...)
		}
	}
	all, warnings := Extensions(own, out.InForce)
	out.Warnings = append(out.Warnings, warnings...)
	named := map[string]sandbox.Reach{}
	v.PinFiles = map[string]string{}
	for _, e := range all {
		if e.Disabled {
			continue
		} else if why := p.Bars(e); why != "" {
			v.Notes = append(v.Notes, e.Origin+": "+why)
			continue
		}
		if !in.Remote || e.StaysHere() {
			e.Command = atHome(e.Command, in.Home)
			for _, path := range atHome(e.Write, in.Home) {
				v.Written = append(v.Written, fromWorkspace(in, path))
			}
		}
		started := e.resolve(in)
		v.Extensions, v.PinFiles[e.Worker] = append(v.Extensions, started), started.Pin
		if e.Command != nil {
			named[e.Worker] = sandbox.Reach{Read: e.Read, Write: e.Write, Program: e.Command[0], Script: extension.Script(e.Command), Here: e.StaysHere()}
		}
	}
	if program := Text(layers, "chromium"); program != "" {
		named["browser"] = sandbox.Reach{Program: program}
	}
	if len(named) > 0 {
		v.Named, _ = json.Marshal(named) // it is only text
	}
	return nil
}

func holdsModelKey(variable string, layers []Layer, known *resolved.Accounts) bool {
	return slices.ContainsFunc(modelKeyVariables(layers, known), func(key string) bool { return strings.EqualFold(key, variable) })
}

// modelKeyVariables leaves out those that are keys to other services too, unless a model uses them.
func modelKeyVariables(layers []Layer, known *resolved.Accounts) []string {
	names := []string{"ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"}
	for _, p := range Presets() {
		names = append(names, p.KeyEnv)
	}
	for _, l := range layers {
		names = append(names, Text([]Layer{l}, "key_env"))
	}
	for _, account := range known.Models {
		if account.AWSKeys {
			names = append(names, "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
		}
	}
	return names
}

// fromWorkspace makes a path on this machine absolute.
func fromWorkspace(in resolved.Request, path string) string {
	var flags struct{ Workspace string }
	_ = json.Unmarshal(in.Flags, &flags) // they were read before
	for _, base := range []string{flags.Workspace, in.Base} {
		if !filepath.IsAbs(path) {
			path = filepath.Join(base, path)
		}
	}
	return path
}

// atHome spells out ~, since the program's own home is a private one.
func atHome(words []string, home string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if first, rest, _ := strings.Cut(word, "/"); first == "~" && filepath.IsAbs(home) {
			words[i] = filepath.Join(home, rest)
		}
	}
	return words
}

// pinFile is where the supervisor keeps a worker's offer, out of every worker's reach.
func pinFile(in resolved.Request, name string) string {
	return filepath.Join(in.State, "extensions", name+".json")
}

func (e Extension) resolve(in resolved.Request) resolved.Extension {
	out := resolved.Extension{
		Row:     policy.Row{Worker: e.Worker, Effects: grantOf(e.Settings), Extras: policy.Named},
		Effects: e.Judged(), Hosts: e.Hosts, Secrets: e.Secrets, Pin: pinFile(in, e.pin(in)), Trust: fmt.Sprintf(e.kind.trust, e.Name),
	}
	if e.Command != nil {
		out.Row.Extras |= policy.Apart
	} else {
		out.Account = new(e.account())
	}
	if e.StaysHere() {
		out.Row.Extras |= policy.Here
	}
	setup := extension.Setup{Name: e.Name, Settings: e.Settings, Guarded: e.guarded(), Keyed: len(e.Secrets)+len(e.writtenKeys()) > 0}
	setup.Headers = nil
	out.Setup, _ = json.Marshal(setup) // it is only text and numbers
	return out
}

// account covers the whole origin, since the older transport posts to a second path there.
func (e Extension) account() resolved.Account {
	to, _ := url.Parse(e.URL) // it was checked
	a := resolved.Account{Name: e.Worker, URL: to.Scheme + "://" + to.Host, KeyEnv: e.KeyEnv, Stored: e.SignsIn()}
	if e.KeyEnv != "" || a.Stored {
		if a.Header, a.Prefix = cmp.Or(e.AuthHeader, "Authorization"), e.AuthPrefix; a.Header == "Authorization" {
			a.Prefix = cmp.Or(a.Prefix, "Bearer")
		}
	}
	if e.KeyEnv != "" {
		a.Missing = "the variable that holds its key is not set\nExport it. In the settings, key_env takes its name, not the key."
	}
	if len(e.Headers) > 0 {
		encoded, _ := json.Marshal(e.Headers) // it is only text
		a.Headers = wire.Setting{Value: encoded, Origin: e.Origin}
	}
	return a
}

// pin is the same in every workspace, unless the program itself may differ from one to the next.
func (e Extension) pin(in resolved.Request) string {
	var flags struct{ Remote string }
	_ = json.Unmarshal(in.Flags, &flags) // they were read before
	var where string
	switch {
	case e.From == FromProject:
		where = in.Project.Path
	case flags.Remote != "" && !e.StaysHere():
		where = flags.Remote
	case inWorkspace(e.Settings):
		where = fromWorkspace(in, ".")
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", e.Command, e.URL, where))
	return fmt.Sprintf("%s-%x", e.Worker, sum[:12])
}
