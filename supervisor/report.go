package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/catalog/spec"
)

// explain says how a tool would be judged, from the very plan that would start its worker.
func (s *server) explain(ctx context.Context, name string) error {
	row, known := policy.Tool(name)
	if at := slices.IndexFunc(policy.Internal(), func(r policy.Row) bool { return r.Worker == name }); at >= 0 {
		row = policy.Internal()[at]
	} else if !known {
		var names []string
		for _, tool := range spec.Tools() {
			names = append(names, tool.Name)
		}
		return usage(fmt.Errorf("there is no tool named %.64q, so a call to it is denied\nThe tools are %s; agent is the loop itself.", name, strings.Join(names, ", ")))
	}
	if err := s.setUp(ctx, ledger.NewID(), false); err != nil {
		return err
	}
	set := s.site.settings
	decision := policy.Decide(set.Profile, row.Effects)
	if known {
		decision = policy.DecideTool(set.Profile, name)
	}
	if err := s.site.watchBefore(ctx, &visit{row: row}); err != nil {
		return err
	}
	report := api.Explanation{
		Tool: name, Worker: row.Worker, Effects: row.Effects.Names(), Profile: set.Profile.String(),
		Verdict: decision.Verdict.String(), Reason: decision.Reason, Together: policy.Together(row.Effects),
		Sandbox: s.site.facts().Isolation, Grant: *valueless(s.site.plan(row).Grant, func(name string) bool { return !slices.Contains(set.AllowEnv, name) }),
	}
	for _, rule := range s.site.rulesFor(name) {
		report.Rules = append(report.Rules, fmt.Sprint(rule.Verdict, " ", rule))
	}
	s.console.warn(s.site.warnings...)
	s.console.emit(api.Event{Type: api.EventExplanation, Explanation: &report})
	return nil
}

// diagnose tries each part for real, and reports every fault instead of stopping at one.
func (s *server) diagnose(ctx context.Context) {
	d := &api.Diagnosis{Backends: []api.BackendStatus{}}
	defer s.console.emit(api.Event{Type: api.EventDiagnosis, Diagnosis: d})
	dirs, err := settings.Locate(s.environ)
	d.SettingsFile, d.StateDir, d.StateProblem = dirs.File(), dirs.State, problem(err)
	if d.SettingsProblem = problem(s.stackErr); s.stackErr != nil {
		return
	}
	set, id := s.stack.Settings(), ledger.NewID()
	d.Profile, d.Workspace = set.Profile.String(), set.Workspace
	model, endpoint, err := set.Model(ctx)
	if err == nil {
		d.Provider, d.Model, d.Endpoint, d.KeySource = model.Provider, model.ID, endpoint.String(), endpoint.Key.Source()
		s.console.warn(endpoint.Warnings()...)
		_, err = egress.NewGateway(endpoint, model, set.Vault, s.log)
	}
	d.ModelProblem = problem(err)

	q, err := query(set, s.programs, id)
	if d.StateProblem = problem(err); err != nil {
		return
	}
	prober := s.remote // which saves a login, unless a session's workers depend on its choice
	if prober == nil || s.site != nil {
		prober = launcher.NewRemote(s.programs.worker, set.Remote, func(terms.RemoteNews) {})
		defer prober.Close()
	}
	q.TryAll = true
	tried, err := prober.Choose(ctx, "off", q)
	if d.Backends = append(d.Backends, tried.Backends...); err != nil && s.remote != nil {
		d.SandboxProblem = problem(err)
		return
	}
	if err = s.setUp(ctx, id, false); err == nil {
		d.Profile, d.Toolchains, d.Sandbox = s.site.settings.Profile.String(), s.site.facts().Toolchains, new(s.site.facts().Isolation)
		s.console.warn(slices.Concat(s.site.warnings, s.site.project.Warnings)...)
		_, err = s.site.pool.Get(ctx, s.site.plan(policy.Agent()))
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
func (s *server) trust(ctx context.Context, hash string) error {
	if err := s.setUp(ctx, ledger.NewID(), false); err != nil {
		return err
	}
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
