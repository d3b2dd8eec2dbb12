package headless

import (
	"context"
	"slices"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
)

// approvals asks one question at a time, and keeps other output off the screen meanwhile.
type approvals struct {
	waiting []api.Event
	// These are set while a question is open.
	call    api.Call
	answers chan api.Answer
	cancel  context.CancelFunc
	held    []api.Event
}

func (t *turn) route(ctx context.Context, event api.Event) {
	a := &t.approvals
	switch {
	case event.Call == nil:
	case event.Type == api.EventApproval && event.Approval != nil:
		a.waiting = append(a.waiting, event)
	case event.Type == api.EventCall, event.Type == api.EventSettled: // decided, perhaps by a rule that an earlier answer made
		a.waiting = slices.DeleteFunc(a.waiting, func(asked api.Event) bool { return asked.Call.ID == event.Call.ID })
		if a.answers != nil && a.call.ID == event.Call.ID {
			t.withdraw()
		}
	}
	if a.answers == nil {
		t.progress.event(event)
	} else if event.Type != api.EventProgress {
		a.held = append(a.held, event)
	}
	if event.Done == nil {
		t.askNext(ctx)
	}
}

func (t *turn) askNext(ctx context.Context) {
	a := &t.approvals
	if a.answers != nil || len(a.waiting) == 0 || ctx.Err() != nil {
		return
	}
	next, session, answers := a.waiting[0], t.session, make(chan api.Answer, 1)
	a.waiting, a.call, a.answers = a.waiting[1:], *next.Call, answers
	ctx, a.cancel = context.WithCancel(ctx)
	t.progress.settle()
	go func() {
		answer := api.Answer{Choice: api.No} // where nobody can answer, or the terminal is gone
		if t.Asker != nil {
			if chosen, err := t.Asker.Approve(ctx, *next.Call, *next.Approval, session); err == nil {
				answer = chosen
			}
		}
		answers <- answer
	}()
}

// settle passes on the answer to the open question.
func (t *turn) settle(ctx context.Context, answer api.Answer) {
	if ctx.Err() == nil { // an interrupt is not a refusal
		answer.Call = t.approvals.call.ID
		t.supervisor.Send(api.Request{Answer: &answer})
	}
	if plan := t.approvals.call.Tool == show.ExitPlanMode; plan && answer.Choice == api.No {
		t.sentBack++
	} else if plan {
		t.revised = t.sentBack
	}
	t.closeQuestion()
	t.askNext(ctx)
}

// withdraw ends the open question, if there is one, and discards its answer.
func (t *turn) withdraw() {
	if t.approvals.answers != nil {
		t.approvals.cancel()
		<-t.approvals.answers
		t.closeQuestion()
	}
}

func (t *turn) closeQuestion() {
	t.approvals.cancel()
	for _, event := range t.approvals.held {
		t.progress.event(event)
	}
	t.approvals = approvals{waiting: t.approvals.waiting}
}
