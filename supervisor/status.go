package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
)

const kindOutside ledger.Kind = "outside" // the console's api.Outside

// aside serves a request about the open session, and holds up no other request meanwhile.
func (s *server) aside(answer func(*site) (api.Event, error)) func() error {
	return func() error {
		if s.session == nil {
			return errors.New("no session is open")
		}
		w := s.site.current.Load()
		s.running.Go(func() { s.console.reply(answer(w)) })
		return nil
	}
}

func (w *site) status() api.Event {
	var status api.Status
	for each := range w.all {
		for _, plan := range each.pool.Running() {
			status.Workers = append(status.Workers, api.WorkerStatus{Name: path.Join(each.tree, plan.Name), Grant: *valueless(plan.Grant, nil), Connections: each.connections(plan.Name)})
		}
	}
	for _, rule := range w.settings.Rules {
		status.Rules = append(status.Rules, api.RuleStatus{Text: rule.String(), Origin: rule.Verdict.String()})
	}
	for _, rule := range w.rules.All() {
		origin := "session"
		if w.rules.Saved(rule) {
			origin = "saved"
		}
		status.Rules = append(status.Rules, api.RuleStatus{Text: rule.String(), Origin: origin})
	}
	return api.Event{Type: api.EventStatus, Status: &status}
}

// valueless is a grant as a console may see it: with the values of only those variables that shown picks.
func valueless(grant terms.Grant, shown func(name string) bool) *terms.Grant {
	grant.Env, grant.Edition = slices.Clone(grant.Env), 0
	for i, variable := range grant.Env {
		if name, _, _ := strings.Cut(variable, "="); shown == nil || !shown(name) {
			grant.Env[i] = name
		}
	}
	return &grant
}

// connections lists the hosts that a worker is connected to.
func (w *site) connections(worker string) (hosts []string) {
	for _, value := range w.network.open.Range {
		if open := value.(connectionRecord); open.Worker == worker {
			hosts = append(hosts, open.Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// forget takes back one of the user's answers.
func (w *site) forget(ctx context.Context, text string) (api.Event, error) {
	for _, rule := range w.rules.All() {
		if w.settings.Vault.Redact(rule.String()) == text {
			err := w.revoke(ctx, rule, w.rules.Saved(rule))
			return w.status(), err
		}
	}
	return api.Event{}, fmt.Errorf("no answer of yours made the rule %.200q\nA rule from the settings is taken out of the file that has it.", text)
}

func (w *site) outside(command json.RawMessage) (api.Event, error) {
	if err := record(w, ledger.User, kindOutside, "", command); err != nil {
		return api.Event{}, err
	}
	return api.Event{Type: api.EventRecorded}, w.journal.ledger.Sync()
}
