// Package audit tells a person what a session did. It reads only records that have verified,
// and their text comes from models and files, so it shows it as text.
package audit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/export"
	"bulkhead/supervisor/api/saved"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/wire"
)

// Report is one session, by what it did.
type Report struct {
	Session string `json:"session"`
	Records int    `json:"records"`
	Head    string `json:"head,omitempty"`
	// SignedFrom and Problem are as in saved.Verification. With a Problem, the rest ends before the bad record.
	SignedFrom int    `json:"signed_from"`
	Problem    string `json:"problem,omitempty"`

	Workspace string    `json:"workspace"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	// Opened has each start, and each change of the model, the profile or the mode.
	Opened    []Entry `json:"opened"`
	Prompts   []Entry `json:"prompts"`
	Read      []Entry `json:"read"`
	Changed   []Entry `json:"changed"`
	Ran       []Entry `json:"ran"`
	Contacted []Entry `json:"contacted"`
	Other     []Entry `json:"other"`
	Refused   []Entry `json:"refused"`
	Answers   []Entry `json:"answers"`
}

// Entry is one thing that happened. What was read, and connections, count as one for as long as nothing else differs.
type Entry struct {
	// Record and Time are those of its first record.
	Record int       `json:"record"`
	Time   time.Time `json:"time"`
	// Agent names the subagent that did it, if one did.
	Agent string `json:"agent,omitempty"`
	Tool  string `json:"tool,omitempty"`
	What  string `json:"what"`
	// Outcome is empty if there is nothing to add.
	Outcome string `json:"outcome,omitempty"`
	// By is who answered, if anybody was asked, or who sent a prompt to a server. Otherwise Reason says what decided.
	By       string `json:"by,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Times    int    `json:"times"`
	Sent     int64  `json:"sent,omitempty"`
	Received int64  `json:"received,omitempty"`
}

// Read reports on the records of a ledger that were verified.
func Read(file string, verified saved.Verification) Report {
	r := reader{
		Report:  Report{Session: verified.Session, Records: verified.Records, SignedFrom: verified.SignedFrom, Problem: verified.Problem},
		answers: map[string]string{}, open: map[string]place{}, merged: map[same]place{}, edited: map[string]bool{},
	}
	for _, list := range r.sections() {
		*list.entries = []Entry{}
	}
	_ = export.Events(file, true, func(e trail.Event) error { // verified has any fault of the ledger's
		if e.Record > verified.Records {
			return io.EOF
		}
		r.Head, r.Started, r.Ended = e.Head, cmp.Or(r.Started, e.Time), e.Time
		r.take(e)
		return nil
	})
	return r.Report
}

// place is where an entry is.
type place struct {
	list *[]Entry
	at   int
}

func (p place) entry() *Entry { return &(*p.list)[p.at] }

// same is what entries that count as one have in common.
type same struct {
	list                          *[]Entry
	agent, tool, what, by, reason string
}

type reader struct {
	Report
	// These are as of the latest opening. sender is whom a server acted for, if one did.
	user, sender, model, root string
	// answers has who answered about a call, and hostAnswer who last allowed a host.
	answers    map[string]string
	hostAnswer string
	// open has the calls and connections that have not ended.
	open   map[string]place
	merged map[same]place
	// edited has the files that this turn's edits have named.
	edited map[string]bool
}

// decode returns as much of a T as a body holds.
func decode[T any](e trail.Event) (body T) {
	_ = json.Unmarshal(e.Body, &body)
	return body
}

func (r *reader) add(list *[]Entry, e trail.Event, entry Entry) place {
	entry.Record, entry.Time, entry.Times = e.Record, e.Time, 1
	if e.Agent != "main" {
		entry.Agent = e.Agent
	}
	key := same{list, entry.Agent, entry.Tool, entry.What, entry.By, entry.Reason}
	if p, known := r.merged[key]; known {
		p.entry().Times++
		return p
	}
	*list = append(*list, entry)
	p := place{list, len(*list) - 1}
	if list == &r.Read || list == &r.Contacted || e.Kind == "connection" {
		r.merged[key] = p
	}
	return p
}

func (r *reader) take(e trail.Event) {
	switch e.Kind {
	case "open", "configure":
		r.opening(e)
	case "mode", "worktree":
		r.add(&r.Opened, e, Entry{What: e.Kind + " " + cmp.Or(decode[struct{ Text string }](e).Text, "left")})
	case "prompt":
		r.prompt(e)
	case "message":
		if decode[struct{ Usage *wire.Usage }](e).Usage != nil {
			r.add(&r.Contacted, e, Entry{Tool: "model", What: r.model})
		}
	case "side":
		r.add(&r.Contacted, e, Entry{Tool: "model", What: "the side model"})
	case "answer":
		r.answer(e)
	case "call":
		r.call(e)
	case "result":
		r.result(e)
	case "connection":
		r.connection(e)
	case "done", "undone":
		r.changes(e)
	default:
		r.own(e)
	}
}

func (r *reader) opening(e trail.Event) {
	o := decode[struct {
		api.SessionInfo
		User, By, Parent, Endpoint string
		Command                    []string
		AllowRead                  []string `json:"allow_read"`
		AllowWrite                 []string `json:"allow_write"`
		AllowEnv                   []string `json:"allow_env"`
		AllowHost                  []string `json:"allow_host"`
	}](e)
	r.Workspace, r.root, r.user = cmp.Or(r.Workspace, o.Workspace), cmp.Or(o.RemoteDir, o.Workspace), cmp.Or(o.User, r.user, "the user")
	r.model = strings.TrimSpace(o.Provider + " " + o.Model + " " + o.Endpoint)
	facts := []string{"profile " + o.Profile, fmt.Sprintf("sandbox %s (%s)", o.Sandbox.Backend, o.Sandbox.Strength)}
	for _, fact := range []struct {
		name   string
		values []string
	}{{"model", strings.Fields(r.model)}, {"command", o.Command}, {"forked from", strings.Fields(o.Parent)},
		{"may read", o.AllowRead}, {"may write", o.AllowWrite}, {"variables", o.AllowEnv}, {"hosts", o.AllowHost}} {
		if len(fact.values) > 0 {
			facts = append(facts, fact.name+" "+strings.Join(fact.values, " "))
		}
	}
	verb := "opened"
	if e.Kind == "configure" {
		verb = "changed"
	} else if o.Resumed && e.Record > 1 { // a server hands its first supervisor an empty ledger
		verb = "resumed"
	}
	if e.Kind == "open" {
		r.sender = o.By
	}
	who := r.user
	if r.sender != "" {
		who = r.sender + ", through the server of " + r.user
	}
	r.add(&r.Opened, e, Entry{What: verb + " by " + who + ": " + strings.Join(facts, ", ")})
}

func (r *reader) prompt(e trail.Event) {
	p := decode[struct {
		Text     string
		Attached []wire.Attached
	}](e)
	first, _, more := strings.Cut(strings.TrimSpace(p.Text), "\n")
	if start := fmt.Sprintf("%.200s", first); more || start != first {
		first = start + " …"
	}
	r.add(&r.Prompts, e, Entry{What: first, By: r.sender})
	for _, file := range p.Attached {
		r.add(&r.Read, e, Entry{Tool: "attached", What: file.Name, By: cmp.Or(r.sender, r.user)})
	}
}

func (r *reader) answer(e trail.Event) {
	a := decode[struct {
		api.Answer
		Tool, Rule string
	}](e)
	by, what := cmp.Or(a.By, r.user), string(a.Choice)
	if r.answers[e.Call] = by; a.Tool == "connect" && a.Choice != api.No {
		r.hostAnswer = by
	}
	if a.Choice == api.Session || a.Choice == api.Always || a.Tool == "connect" || a.Tool == "request_access" {
		what += ", for " + a.Rule
	}
	r.add(&r.Answers, e, Entry{Tool: a.Tool, What: what, By: by})
}

func (r *reader) call(e trail.Event) {
	c := decode[struct {
		api.Call
		Answer api.Choice
	}](e)
	var args struct{ Command, URL string }
	_ = json.Unmarshal(c.Args, &args) // most tools have neither
	entry := Entry{Tool: c.Tool, What: show.Subject(c.Call, r.root), Reason: c.Reason, Outcome: "no result is recorded"}
	row, builtIn := policy.Tool(c.Tool)
	if builtIn { // Subject shortens these
		entry.What = cmp.Or(args.Command, args.URL, entry.What)
	}
	if c.Tool == "instructions" {
		entry.What = "any AGENTS.md of the workspace above " + entry.What
	}
	if c.Answer == api.No || c.Answer != "" && c.Verdict == "allow" { // what is refused after a yes is not the approver's doing
		entry.By, entry.Reason = cmp.Or(r.answers[e.Call], r.user), ""
	}
	if entry.Reason, _, _ = strings.Cut(entry.Reason, "\n"); c.Verdict != "allow" {
		entry.Outcome = ""
		r.add(&r.Refused, e, entry)
		return
	}
	list := &r.Other
	switch {
	case row.Previewed:
		list = &r.Changed
		if c.Change != nil {
			r.edited[strings.TrimPrefix(c.Change.Path, r.root+"/")] = true
		}
	case row.Joins, row.Extras.Has(policy.Stored):
	case row.Effects.Has(policy.Exec|policy.WriteFs) && c.Tool != "lsp_rename":
		list = &r.Ran
	case row.Effects.Has(policy.Net):
		list = &r.Contacted
	case row.Effects == policy.ReadFs, row == policy.LanguageServers():
		list = &r.Read
	}
	r.open["call "+e.Call] = r.add(list, e, entry)
}

func (r *reader) result(e trail.Event) {
	p, running := r.open["call "+e.Call]
	if !running {
		return
	}
	delete(r.open, "call "+e.Call)
	if reason := decode[struct{ Reason string }](e).Reason; reason != "" {
		r.add(&r.Refused, e, Entry{Tool: p.entry().Tool, What: p.entry().What, Reason: reason})
	}
	// Of calls that count as one, any that worked is what matters.
	const unknown = "may or may not have taken effect"
	switch entry, result := p.entry(), decode[api.Result](e); {
	case !result.IsError:
		entry.Outcome = ""
	case entry.Outcome == "":
	case e.Author == "supervisor" && strings.Contains(result.Text, unknown): // a crash, or a worker's end
		entry.Outcome = "cut off: it " + unknown
	default:
		entry.Outcome = "failed"
	}
}

func (r *reader) connection(e trail.Event) {
	c := decode[struct {
		ID, Worker, Host, State, Credential, Reason, Error string
		Sent, Received                                     int64
	}](e)
	entry := Entry{Tool: c.Worker, What: c.Host, Reason: c.Reason}
	switch p, open := r.open["connection "+c.ID]; {
	case c.State == "allowed":
		if c.Credential != "" {
			entry.Reason = "the credential " + c.Credential
		} else if c.Reason == "the user approved the host" {
			entry.By, entry.Reason = cmp.Or(r.hostAnswer, r.user), ""
		} else if c.Reason == "the user approved the call" && r.answers[e.Call] != "" {
			entry.By, entry.Reason = r.answers[e.Call], ""
		}
		r.open["connection "+c.ID] = r.add(&r.Contacted, e, entry)
	case c.State == "refused":
		entry.Reason, _, _ = strings.Cut(c.Error, "\n")
		r.add(&r.Refused, e, entry)
	case open:
		delete(r.open, "connection "+c.ID)
		p.entry().Sent += c.Sent
		p.entry().Received += c.Received
	}
}

// changes adds what a turn's checkpoint found beyond its edits, or what an undo put back.
func (r *reader) changes(e trail.Event) {
	changes := cmp.Or(decode[struct{ Changes *api.Changes }](e).Changes, &api.Changes{})
	// It may also have been a hook, a job, or the user meanwhile.
	tool := "in the turn"
	if e.Kind == "undone" {
		tool = "undo"
	}
	for _, f := range changes.Files {
		if f.Runs != "" {
			r.add(&r.Changed, e, Entry{Tool: tool, What: f.Path, Outcome: f.Action + "; " + f.Runs})
		} else if !r.edited[f.Path] {
			r.add(&r.Changed, e, Entry{Tool: tool, What: f.Path, Outcome: f.Action})
		}
	}
	if more := changes.Total - len(changes.Files); more > 0 {
		r.add(&r.Changed, e, Entry{Tool: tool, What: "… and " + show.Count(more, "more file")})
	}
	clear(r.edited)
}

// own adds what was no call of the model's.
func (r *reader) own(e trail.Event) {
	body := decode[struct {
		Argv                 []string
		Command, Name, Event string
		Exit                 *int
		Block                bool
	}](e)
	switch e.Kind {
	case "exec":
		r.add(&r.Ran, e, Entry{Tool: "exec", What: strings.Join(body.Argv, " "), By: r.user})
	case "outside":
		if body.Exit == nil {
			r.add(&r.Ran, e, Entry{Tool: "outside", What: body.Command, Outcome: "with no sandbox", By: r.user})
		}
	case "hook":
		hook := r.add(&r.Ran, e, Entry{Tool: "hook", What: body.Name + ", at " + body.Event, Reason: "the settings"})
		if body.Block {
			hook.entry().Outcome = "it objected"
		}
	case "port", "signature", "ssh_agent":
		r.add(&r.Other, e, Entry{Tool: e.Kind, What: fmt.Sprintf("%.300s", e.Body)})
	}
}
