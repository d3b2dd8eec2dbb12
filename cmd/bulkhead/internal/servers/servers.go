// Package servers describes MCP servers and plugins to the user: their grants, what they offer, and how that has changed.
// It only describes. What it returns may hold a server's or a project's words, and is not yet safe for a terminal.
package servers

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/cmd/bulkhead/internal/origins"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/config"
	"bulkhead/workers/config/managed"
)

// ServicePins is the question whose answer has each worker's pin file.
const ServicePins = "extensions"

// SharedFile is where other agents keep a project's servers.
const SharedFile = ".mcp.json"

// Server is one MCP server or plugin, and what is known of it without starting it.
type Server struct {
	config.Extension
	// Waiting says that it is a project's, and not trusted yet.
	Waiting bool
	// Barred is the policy's refusal, if there is one.
	Barred string
	Pin    Pin
}

// List is the MCP servers among All.
func List(flags api.Flags, project api.ProjectSettings, pins map[string]string) ([]Server, error) {
	all, err := All(flags, project, pins)
	return MCP().Of(all), err
}

// All has the user's servers and plugins, and the project's. pins is the answer to ServicePins.
func All(flags api.Flags, project api.ProjectSettings, pins map[string]string) (all []Server, _ error) {
	own, err := userfile.Read(flags)
	if err != nil {
		return nil, &api.Error{Message: err.Error(), Usage: true}
	}
	found, _ := config.Extensions(own, project.Wanted) // a session warns of those that are ignored
	p, _ := managed.Load()                             // Read has reported a fault
	for _, e := range found {
		s := Server{Extension: e, Barred: p.Bars(e), Pin: Pin(pins[e.Worker])}
		s.Waiting = e.From == config.FromProject && project.InForce[s.Kind().Key].Value == nil
		all = append(all, s)
	}
	return all, nil
}

// Find finds an MCP server.
func Find(all []Server, name string) (Server, error) { return MCP().Find(all, name) }

// Idle says why no session would start it. It is empty if one would.
func (s Server) Idle() string {
	switch {
	case s.Disabled:
		return "disabled"
	case s.Barred != "":
		return s.Barred
	case s.Waiting:
		return "waits for `bulkhead trust`"
	}
	return ""
}

// State is a few words on whether it is used, and for what.
func (s Server) State() string {
	offer, err := s.Pin.Offer()
	switch {
	case s.Idle() != "":
		return s.Idle()
	case s.Pin.Changed():
		return "has changed, and waits for `bulkhead " + s.Kind().Command + " trust " + s.Name + "`"
	case errors.Is(err, fs.ErrNotExist):
		return "has not described itself yet"
	case err != nil:
		return err.Error()
	case s.Kind() == Plugins():
		return show.Count(len(offer.Tools), "tool")
	}
	return show.Count(len(offer.Tools), "tool") + ", " + show.Count(len(offer.Prompts), "prompt")
}

// Offered lists, as labels and values, what a server that has just answered was trusted with.
func (s Server) Offered(answer extension.Answer) ([][2]string, error) {
	offer, err := s.Pin.Offer()
	rows := [][2]string{{"server", strings.TrimPrefix(answer.Server+", speaking MCP "+answer.Protocol, ", ")}}
	if s.Kind() != MCP() {
		rows = nil
	}
	summary := func(name, description string) string {
		first, _, _ := strings.Cut(description, "\n")
		return name + "  " + show.Clip(first, 70)
	}
	for _, tool := range offer.Tools {
		rows = append(rows, [2]string{"tool", summary(tool.Name, tool.Description)})
	}
	for _, prompt := range offer.Prompts {
		rows = append(rows, [2]string{"prompt", summary("/"+s.Worker+"__"+prompt.Name, prompt.Description)})
	}
	return rows, err
}

// Grant lists, as labels and values, all that an extension gets. It has no value that may be a secret.
func Grant(e config.Extension) (rows [][2]string) {
	add := func(label string, values ...string) {
		if text := strings.Join(values, ", "); text != "" {
			rows = append(rows, [2]string{label, text})
		}
	}
	shown := origins.Hidden(e.Settings)
	if e.URL != "" {
		if add("address", shown.URL); !oauth.Guarded(e.URL) {
			add("warning", "all that it is sent, any key too, goes unencrypted")
		}
		add("headers", slices.Sorted(maps.Keys(e.Headers))...)
		add("key", keyOf(e))
	} else {
		add("runs", commandLine(e.Command))
		add("sha256", e.SHA256)
		add("reads", cmp.Or(paths(slices.Concat(e.Read, e.Write)), "none of your files"))
		add("writes", paths(e.Write))
		add("network", cmp.Or(strings.Join(e.Hosts, ", "), "none"))
		add("variables", slices.Sorted(maps.Keys(e.Env))...)
		add("secrets", shown.Secrets...)
		if e.StaysHere() {
			add("airgap", "it stays on this machine")
		} else if len(e.Secrets) > 0 {
			add("airgap", "it runs on the remote host, which gets its secrets")
		}
	}
	if e.Effects == nil {
		add("calls", "judged as commands are, since no effects are given")
	} else {
		add("calls", "judged by their effects: "+cmp.Or(strings.Join(config.EffectWords(e.Judged()), ", "), "none"))
	}
	return rows
}

// keyOf says what proves the user to a server that has a url. It is empty if nothing does.
func keyOf(e config.Extension) string {
	if e.KeyEnv != "" {
		return "from " + origins.Hidden(e.Settings).KeyEnv + ", added outside the sandbox"
	}
	store, err := keys.Open()
	if !e.SignsIn() || err != nil {
		return ""
	}
	entries, _ := store.List() // a session reports the fault
	origin, _ := keys.Origin(e.URL)
	if slices.ContainsFunc(entries, func(entry keys.Entry) bool { return entry.Provider == e.Worker && entry.Origin == origin }) {
		return "your sign-in, added outside the sandbox"
	}
	return ""
}

func commandLine(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n\"'") {
			words[i] = fmt.Sprintf("%q", word)
		}
	}
	return strings.Join(words, " ")
}

func paths(all []string) string {
	var named []string
	for _, path := range all {
		if filepath.Clean(path) == "." {
			path = "the workspace"
		} else if !filepath.IsAbs(path) && !strings.ContainsAny(path[:1], "/~") {
			path += " in the workspace"
		}
		named = append(named, path)
	}
	return strings.Join(named, ", ")
}

// Report is the object of `bulkhead mcp list --json`, for one server.
type Report struct {
	Name string `json:"name"`
	// Layer is user, project or flag.
	Layer    string             `json:"layer"`
	State    string             `json:"state"`
	Settings extension.Settings `json:"settings"`
	Tools    []string           `json:"tools"`
}

// Report has no value that may be a secret.
func (s Server) Report() Report {
	r := Report{s.Name, s.From, s.State(), origins.Hidden(s.Settings), []string{}}
	offer, _ := s.Pin.Offer() // State says why there is none
	for _, tool := range offer.Tools {
		r.Tools = append(r.Tools, tool.Name)
	}
	return r
}

// Mention points to a workspace's SharedFile, if it has one. The file is not opened.
func Mention(flags api.Flags) string {
	if _, err := os.Lstat(filepath.Join(flags.Workspace, SharedFile)); err != nil || flags.Remote != "" {
		return ""
	}
	return "This workspace has a " + SharedFile + ". Nothing in it runs unless you take it over with `bulkhead mcp import`."
}

// decodeOffer reads the content of a pin file.
func decodeOffer(content []byte) (offer extension.Offer, _ error) {
	if err := json.Unmarshal(content, &offer); err != nil || offer.Version > extension.OfferVersion {
		return extension.Offer{}, errors.New("what was trusted of it is damaged, or was written by a later Bulkhead")
	}
	return offer, nil
}
