package host

import (
	"slices"
	"strings"

	"bulkhead/supervisor/api"
)

// maxRules is how many answers for the session outlast a turn. A further one replaces the oldest.
const maxRules = 256

// ask opens an approval, unless the Cap or an earlier answer settles it.
func (t *turn) ask(e api.Event) {
	if why := t.beyond(*e.Call, *e.Approval); why != "" {
		t.warn("refused " + e.Call.Tool + ": " + why)
		t.supervisor.Send(api.Request{Answer: &api.Answer{Call: e.Call.ID, Choice: api.No, Note: why, By: "the server, for its limits"}})
		return
	}
	if fetches(*e.Call) && !strings.HasPrefix(e.Approval.Rule, e.Call.Tool+"(") {
		e.Approval.Rule = "" // one for the whole tool would open every host
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if slices.Contains(t.record.Rules, e.Approval.Rule) {
		t.supervisor.Send(api.Request{Answer: &api.Answer{Call: e.Call.ID, Choice: api.Session, By: "an earlier answer"}})
		return
	}
	t.pending = append(t.pending, t.add(e))
}

func (t *turn) withdraw(call string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending = slices.DeleteFunc(t.pending, func(e Event) bool { return e.Call.ID == call })
}

// answer reports whether the approval was open.
func (t *turn) answer(by Cap, answer api.Answer) bool {
	t.mu.Lock()
	at := slices.IndexFunc(t.pending, func(e Event) bool { return e.Call.ID == answer.Call })
	if at < 0 {
		t.mu.Unlock()
		return false
	}
	rule, supervisor := t.pending[at].Approval.Rule, t.supervisor
	t.pending = slices.Delete(t.pending, at, at+1)
	if answer.Choice == api.Session && rule == "" {
		answer.Choice = api.Once
	} else if answer.Choice == api.Session {
		t.changeLocked(func(r *record) { r.Rules = append(r.Rules[max(0, len(r.Rules)+1-maxRules):], rule) })
	}
	t.mu.Unlock()
	t.host.options.Log.Info("approval answered", "session", t.id, "call", answer.Call, "choice", answer.Choice, "by", by.Name)
	answer.By = by.Name
	supervisor.Send(api.Request{Answer: &answer})
	return true
}
