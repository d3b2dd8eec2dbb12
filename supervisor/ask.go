package supervisor

import (
	"context"
	"errors"
	"fmt"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/rules"
)

// askAbout is ask for a model's call. Other agents' calls go on while it waits.
func (t *turn) askAbout(ctx context.Context, c *call, rule rules.Rule) (note string, err error) {
	c.floor.Unlock()
	defer c.floor.Lock()
	answer, err := t.ask(ctx, c.Call, rule)
	c.Answer = answer.Choice
	return answer.Note, err
}

var errUnattended = errors.New("nobody is there to approve it")

// ask puts a question to the user, and puts its rule in force if the answer
// says so. The zero rule offers none. The error is nil only for a yes. The caller closes the question,
// with an EventCall or an EventSettled.
func (w *site) ask(ctx context.Context, call api.Call, rule rules.Rule) (api.Answer, error) {
	if !w.attended {
		w.refused.Add(1)
		return api.Answer{}, errUnattended
	}
	approval := api.Approval{Rule: rule.String()}
	if rule.Access != (api.Access{}) {
		approval.Access = &rule.Access
	} else if e, ok := w.extension(call.Tool); ok {
		approval.Grant = new(w.plan(e.Row).Grant)
	} else if row, known := policy.Tool(call.Tool); known && row.Worker != "" {
		approval.Grant = new(w.plan(row).Grant)
	}
	call.Verdict = policy.Ask.String()
	answer, err := w.console.ask(ctx, call, approval)
	if err != nil {
		return api.Answer{}, errInterrupted
	}
	if approval.Rule == "" && answer.Choice != api.No {
		answer.Choice = api.Once
	}
	if err := recordFor(w, call.Agent, ledger.User, kindAnswer, call.ID, answerRecord{answer, call.Tool, approval.Rule}); err != nil {
		return api.Answer{}, err
	}
	switch answer.Choice {
	case api.Always:
		if err := w.rules.Save(rule); err != nil {
			w.console.warn("the approval holds for this session only, as it could not be saved: " + err.Error())
		}
		fallthrough
	case api.Session:
		w.rules.Add(rule)
		fallthrough
	case api.Once:
		return answer, nil
	}
	w.refused.Add(1)
	if answer.Note != "" {
		return answer, fmt.Errorf("the user refused this call, and said: %s", answer.Note)
	}
	return answer, errors.New("the user refused this call")
}
