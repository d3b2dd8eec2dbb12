package auto

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/agent/internal/fence"
	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/sdk/wire"
)

// The refs of the calls to language servers. Find is followed by that of the model's find_definition.
const (
	serverBefore = "auto/lsp/before"
	serverAfter  = "auto/lsp/after"
	serverFind   = "auto/lsp/find/"
)

// Servers is what the agent knows of language servers. It cannot see PATH or the rules, so it learns from
// its own calls, and then makes none that would be in vain. A nil one adds no calls.
type Servers struct {
	// layers are the setting's, and languages those in it that are not known to have no server.
	layers    []wire.Setting
	languages map[string]servers.Language
	// refusedEdits and refusedFinds say that the gate did not let such a call run.
	refusedEdits, refusedFinds bool
}

// Under returns what is known once these settings are in force. The profile may have changed with them.
func (s *Servers) Under(settings wire.Settings) *Servers {
	layers := settings[servers.Key]
	if s != nil && slices.EqualFunc(s.layers, layers, func(a, b wire.Setting) bool { return string(a.Value) == string(b.Value) }) {
		return &Servers{layers: layers, languages: s.languages}
	}
	if setting := servers.InForce(settings); *setting.Auto {
		return &Servers{layers: layers, languages: setting.Languages}
	}
	return nil
}

// Learn takes the outcome of a call that this agent asked for.
func (s *Servers) Learn(outcome wire.Outcome) {
	find := strings.HasPrefix(outcome.Ref, serverFind)
	if s == nil || !outcome.IsError || !find && outcome.Ref != serverBefore {
		return
	}
	first, _, _ := strings.Cut(outcome.Text, "\n")
	if names, absent := strings.CutPrefix(first, servers.Absent); absent {
		for name := range strings.FieldsSeq(names) {
			delete(s.languages, name)
		}
	} else if find {
		s.refusedFinds = true
	} else {
		s.refusedEdits = true
	}
}

// notice forgets what was learnt if the model calls a server itself: one may have been installed, or be allowed from now on.
func (s *Servers) notice(batch []wire.Request) {
	if s != nil && slices.ContainsFunc(batch, func(r wire.Request) bool { return r.Tool == servers.Key }) {
		*s = Servers{layers: s.layers, languages: servers.InForce(wire.Settings{servers.Key: s.layers}).Languages}
	}
}

func (s *Servers) covers(path string) bool {
	return s != nil && !s.refusedEdits && slices.ContainsFunc(slices.Collect(maps.Values(s.languages)), func(l servers.Language) bool { return l.Covers(path) })
}

type serverArgs struct {
	Operation string   `json:"operation"`
	Path      string   `json:"path,omitempty"`
	Symbol    string   `json:"symbol,omitempty"`
	Paths     []string `json:"paths,omitempty"`
}

func (args serverArgs) as(ref string) wire.Request {
	encoded, _ := json.Marshal(args) // strings cannot fail
	return wire.Request{Ref: ref, Tool: servers.Key, Args: string(encoded), Auto: true}
}

// withFinds has each find_definition followed by a search of the servers. That runs alone, so it waits for the reads around it, which run together.
func (s *Servers) withFinds(batch []wire.Request) (all []wire.Request) {
	if s == nil || s.refusedFinds || len(s.languages) == 0 {
		return batch
	}
	var waiting []wire.Request
	room := wire.MaxRequests - len(batch)
	for _, request := range batch {
		var args struct{ Name, Path string }
		if request.Tool != "find_definition" {
			if request.Tool != "read" && !onFolders(request.Tool) {
				all, waiting = append(all, waiting...), nil
			}
		} else if json.Unmarshal([]byte(request.Args), &args) == nil && args.Name != "" && len(args.Name) <= 1000 && len(args.Path) <= 4<<10 && len(request.Ref) < 200 && room > 0 {
			waiting, room = append(waiting, serverArgs{Operation: servers.Find, Path: args.Path, Symbol: args.Name}.as(serverFind+request.Ref)), room-1
		}
		all = append(all, request)
	}
	return append(all, waiting...)
}

// Served words what the servers found after the edits, less what the checkers have said.
func Served(outcomes map[string]wire.Outcome) string {
	return beyond("after this edit", outcomes[After].Text, outcomes[serverBefore], outcomes[serverAfter])
}

// Defined words what the servers add to the result of the find_definition with this ref.
func Defined(outcomes map[string]wire.Outcome, ref string) string {
	if own := outcomes[ref]; !own.IsError {
		return beyond("on this name", own.Text, outcomes[serverFind+ref])
	}
	return ""
}

func beyond(about, said string, outcomes ...wire.Outcome) string {
	var text string
	for _, outcome := range outcomes {
		if !outcome.IsError {
			text += outcome.Text + "\n"
		}
	}
	if text = servers.Unsaid(text, said); text == "" {
		return ""
	}
	return "\n\n[A language server, " + about + "]\n" + fence.Wrap(servers.Key, text)
}
