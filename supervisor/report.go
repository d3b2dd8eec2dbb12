package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"bulkhead/policy"
	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
)

// explain sends the very plan that would start a tool's worker.
func (w *site) explain(ctx context.Context, name string) error {
	row, _ := policy.Lookup(name) // an unknown tool has the row that gets nothing
	e, foreign := w.extension(name)
	if foreign {
		row, e.Row.Effects = e.Row, e.Effects
	}
	if err := cmp.Or(w.watchBefore(ctx, &visit{row: row}), w.plan(row).Fault); err != nil {
		return err
	}
	plan := api.Plan{Tool: name, Profile: w.settings.Profile, Rules: w.rulesFor(name), Sandbox: w.facts().Isolation, Grant: new(w.plan(row).Grant), Passed: w.settings.AllowEnv, Extension: e.Row}
	w.console.warn(w.warnings...)
	w.console.emit(api.Event{Type: api.EventExplanation, Plan: &plan})
	return nil
}

// diagnose tries each part for real, and reports every fault instead of stopping at one.
func (s *server) diagnose(ctx context.Context) {
	d := &api.Diagnosis{Backends: json.RawMessage("[]")}
	defer s.console.emit(api.Event{Type: api.EventDiagnosis, Diagnosis: d})
	if d.SettingsProblem = problem(s.stackErr); s.stackErr != nil {
		return
	}
	set, id := s.stack.Settings(), ledger.NewID()
	d.Profile, d.Workspace = set.Profile.String(), set.Workspace
	to, err := reach(ctx, set, "main", s.log)
	if d.ModelProblem = problem(err); err == nil {
		d.Provider, d.Model, d.Endpoint, d.KeySource = to.model.Provider, to.model.ID, to.endpoint.String(), to.endpoint.Key.Source()
		s.console.warn(to.endpoint.Warnings()...)
	}

	q, err := query(set, s.programs, id)
	if d.StateProblem = problem(err); err != nil {
		return
	}
	prober := s.remote // which saves a login, unless a session's workers depend on its choice
	if prober == nil || s.site != nil {
		prober = launcher.NewRemote(s.programs.worker(), set.Remote, func(json.RawMessage) {})
		defer prober.Close()
	}
	q.TryAll = true
	tried, err := prober.Choose(ctx, "off", q)
	if err == nil {
		d.Backends = tried.Backends
	} else if s.remote != nil {
		d.SandboxProblem = problem(err)
		return
	}
	if err = s.setUp(ctx, id, false); err == nil {
		d.Profile, d.Toolchains, d.Sandbox = s.site.settings.Profile.String(), s.site.facts().Toolchains, new(s.site.facts().Isolation)
		project, unread := s.site.readProject(ctx)
		s.console.warn(slices.Concat(s.site.warnings, project.Warnings)...)
		_, err = s.site.pool.Get(ctx, s.site.plan(policy.Agent()))
		err = cmp.Or(unread, err)
	}
	if fault, ok := errors.AsType[*api.Error](err); ok && fault.Usage {
		d.SettingsProblem = problem(err)
	} else {
		d.SandboxProblem = problem(err)
	}
}

func problem(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// trust reports on the project's settings, having first trusted them if hash names them.
func (s *server) trust(hash string) error {
	report := s.site.trust
	if hash != "" {
		if err := s.stack.Trust(s.site.project.Settings, hash); err != nil {
			return err
		}
		report.Waiting = nil
	}
	s.console.emit(api.Event{Type: api.EventProject, Project: &report})
	return nil
}
