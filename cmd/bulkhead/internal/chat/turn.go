package chat

import (
	"context"
	"sync/atomic"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// turn puts the events that follow from one message on a page.
type turn struct {
	life    context.Context
	stop    context.CancelFunc
	page    *page
	session atomic.Pointer[host.Session]

	// Only hear uses these.
	info  api.SessionInfo
	calls map[string]api.Call
}

func newTurn(ctx context.Context, v voice, chat string) *turn {
	t := &turn{page: newPage(v, chat), calls: map[string]api.Call{}}
	t.life, t.stop = context.WithCancel(ctx)
	t.page.unshown = func(c *card) { t.answer(c, c.refusal("it could not be shown in the chat")) }
	return t
}

func (t *turn) run(session *host.Session, text string) error {
	t.session.Store(session)
	_, err := session.Run(t.life, text, t.hear)
	return err
}

// answer reports whether the card was open. Only the first answer counts.
func (t *turn) answer(c *card, picked option) bool {
	return t.page.settle(c.call.ID, picked.outcome) && t.session.Load().Answer(picked.answer) == nil
}

func (t *turn) hear(e host.Event) {
	style, root := show.Style{}, show.Root(t.info)
	switch e.Type {
	case api.EventSession:
		if t.info.ID == "" {
			t.page.line(style.Reminder(e.Session.Sandbox))
		}
		t.info = *e.Session
	case api.EventText:
		t.page.stream(e.Text)
	case api.EventRetry:
		t.page.withdraw()
		t.page.line(style.Retry(*e.Retry))
	case api.EventUsage:
		if e.Agent == "" {
			t.page.line("")
		}
	case host.EventNote:
		t.page.line(clip(e.Text, maxAnswer))
	case api.EventWarning:
		t.page.line("warning: " + clip(e.Text, maxReport))
	case api.EventNews:
		t.page.line(style.News(e.Event))
	case api.EventApproval:
		t.ask(*e.Call, *e.Approval)
	case api.EventCall, api.EventSettled:
		t.page.settle(e.Call.ID, "Closed.")
		if e.Type == api.EventCall && !show.Routine(*e.Call) && !e.Call.Auto {
			t.page.line(style.Call(*e.Call, root))
			t.calls[e.Call.ID] = *e.Call
		}
	case api.EventResult:
		if call := t.calls[e.Call.ID]; e.Result.IsError && call.Verdict == "allow" {
			t.page.line(style.Failure(call, *e.Result, root, true))
		}
		delete(t.calls, e.Call.ID)
	case api.EventDone:
		t.page.line(style.Changes(e.Done.Changes) + show.Unverified(e.Done.Unverified))
		if e.Done.Stop != wire.StopDone {
			t.page.line("Stopped: " + clip(e.Done.Reason, maxReport))
		}
	}
}

// ask offers buttons only for a call that can be shown whole.
func (t *turn) ask(call api.Call, approval api.Approval) {
	c := newCard(t.page.service, call, approval, t.info)
	if len(c.parts) <= maxParts {
		t.page.add(c)
		return
	}
	// It fails only if the turn is over.
	_ = t.session.Load().Answer(c.refusal("it is too long to be shown whole in a chat, so it cannot be approved here. Do it in smaller steps").answer)
}
