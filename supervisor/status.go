package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"path"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
)

const kindOutside ledger.Kind = "outside" // the console's api.Outside

// aside serves a request about the open session, and holds up no other request meanwhile.
func (s *server) aside(answer func(*site) (api.Event, error)) func() error {
	return func() error {
		w := s.site.current.Load()
		s.running.Go(func() { s.console.reply(answer(w)) })
		return nil
	}
}

func (w *site) status() api.Event {
	var status api.Status
	for each := range w.all {
		for _, plan := range each.pool.Running() {
			status.Workers = append(status.Workers, api.WorkerStatus{Name: path.Join(each.tree, plan.Name), Grant: plan.Grant})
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
