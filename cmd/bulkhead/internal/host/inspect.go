package host

import (
	"bytes"
	"context"
	"slices"

	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// maxInspections is how many reports have a supervisor at once. Further ones wait.
const maxInspections = 4

// inspection is a supervisor that has no session. It is sent only the fixed questions of this file, none of which
// changes anything. So it may be of the Owner role, without which memory and a project's settings cannot be read.
type inspection struct {
	ctx        context.Context
	supervisor Supervisor
	flags      api.Flags
	warnings   []string
}

// newFlags are those that a new session of the Cap would get.
func (h *Host) newFlags(who Cap) api.Flags {
	flags, _ := h.flagsFor(who, newRecord(who, h.options.Flags))
	return flags
}

func inspect[T any](ctx context.Context, h *Host, flags api.Flags, role api.Role, read func(*inspection) (T, error)) (report T, _ error) {
	select {
	case h.inspections <- struct{}{}:
		defer func() { <-h.inspections }()
	case <-ctx.Done():
		return report, ctx.Err()
	}
	supervisor, release, err := h.options.Connect(role, flags, func(string) {})
	if err != nil {
		return report, err
	}
	defer release()
	defer supervisor.Close()
	return read(&inspection{ctx: ctx, supervisor: supervisor, flags: flags})
}

func (in *inspection) ask(request api.Request, answer api.EventType) (api.Event, error) {
	in.supervisor.Send(request)
	for {
		select {
		case <-in.ctx.Done():
			return api.Event{}, in.ctx.Err()
		case e, ok := <-in.supervisor.Events():
			switch {
			case !ok:
				return e, in.supervisor.Err()
			case e.Error != nil:
				return e, e.Error
			case e.Type == answer:
				return e, nil
			case e.Type == api.EventWarning:
				in.warnings = append(in.warnings, e.Text)
			}
		}
	}
}

func consult[R, A any](in *inspection, service string, args A) (R, error) {
	return slash.Answer[R](in.ask(slash.Question(service, args), api.EventConsulted))
}

// Explain says how a new session of the Cap would judge and run a tool, and what it would warn of.
func (h *Host) Explain(ctx context.Context, who Cap, tool string) (_ api.Explanation, warnings []string, _ error) {
	explain := func(in *inspection) (api.Explanation, error) {
		e, err := in.ask(api.Request{Explain: &tool}, api.EventExplanation)
		if warnings = in.warnings; err != nil {
			return api.Explanation{}, err
		}
		return *e.Explanation, nil
	}
	flags := h.newFlags(who)
	explanation, err := inspect(ctx, h, h.deferring(flags), api.Caller, explain)
	if err == nil && Rank(explanation.Profile) > Rank(flags.Profile) { // a trusted project asks for more
		explanation, err = inspect(ctx, h, flags, api.Caller, explain)
	}
	if err == nil {
		explanation.Relayed, err = userfile.Relayed(flags, explanation.Worker)
	}
	return explanation, warnings, err
}

// Memories lists what such a session is told: the workspace's memories and the user's.
func (h *Host) Memories(ctx context.Context, who Cap) ([]relayed.Memory, error) {
	return inspect(ctx, h, h.newFlags(who), api.Owner, func(in *inspection) ([]relayed.Memory, error) {
		return consult[[]relayed.Memory](in, relayed.ServiceMemory, relayed.MemoryRequest{})
	})
}

// Skills lists those that it can load.
func (h *Host) Skills(ctx context.Context, who Cap) ([]relayed.Entry, error) {
	return inspect(ctx, h, h.newFlags(who), api.Approver, (*inspection).skills)
}

func (in *inspection) skills() ([]relayed.Entry, error) {
	library, err := consult[relayed.Briefing](in, relayed.ServiceLibrary, struct{}{})
	return library.Skills, err
}

// Servers lists its MCP servers and plugins, and starts none.
func (h *Host) Servers(ctx context.Context, who Cap) ([]servers.Server, error) {
	return inspect(ctx, h, h.newFlags(who), api.Owner, func(in *inspection) ([]servers.Server, error) {
		e, err := in.ask(api.Request{Trust: new("")}, api.EventProject) // with no hash it only asks
		if err != nil {
			return nil, err
		}
		pins, err := consult[map[string]string](in, servers.ServicePins, struct{}{})
		if err != nil {
			return nil, err
		}
		return servers.All(in.flags, *e.Project, pins)
	})
}

// Commands lists the slash commands that it takes. One that cannot be read is left out, and /help says why.
func (h *Host) Commands(ctx context.Context, who Cap) (slash.Table, error) {
	return inspect(ctx, h, h.newFlags(who), api.Approver, func(in *inspection) (slash.Table, error) {
		e, err := in.ask(api.Request{Files: true}, api.EventFiles)
		if err != nil {
			return nil, err
		}
		user, _ := slash.ReadUser()
		skills, _ := in.skills()
		pins, _ := consult[map[string]string](in, servers.ServicePins, struct{}{})
		table := slash.NewTable(user, e.Files.Commands).WithSkills(skills).With(slash.Prompts(pins))
		return slices.DeleteFunc(table, func(c slash.Command) bool { return !offered(c) }), nil
	})
}

// Answered reports whether the events show an answer of the model. If so, the session must have a ledger.
func (s *Session) Answered() bool {
	for batch, err := range s.Batches(context.Background(), 0) {
		if err != nil || len(batch.Events) == 0 {
			break
		} else if slices.ContainsFunc(batch.Events, func(e []byte) bool { return bytes.Contains(e, []byte(`"type":"usage"`)) }) {
			return true
		}
	}
	return false
}
