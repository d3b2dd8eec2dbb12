package tty

import (
	"context"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
)

const (
	// pause is how long someone who was typing must have stopped before a key counts.
	pause = 500 * time.Millisecond
	// glance is how often a waiting question checks whether it was withdrawn.
	glance = 50 * time.Millisecond
)

// Approve shows a call and returns the user's answer. It ends early with ctx.
func (t *Terminal) Approve(ctx context.Context, call api.Call, approval api.Approval, session api.SessionInfo) (api.Answer, error) {
	style := Style(t.file)
	card := style.Approval(call, approval, session)
	switch call.Tool {
	case show.AskUser:
		return t.answer(ctx, card, call)
	case show.ExitPlanMode:
		return t.judgePlan(ctx, card, call, session.Workspace)
	}
	answers := map[string]api.Choice{"y": api.Once, "yes": api.Once, "n": api.No, "no": api.No, "\x1b": api.No}
	if approval.Rule != "" {
		answers["s"], answers["a"] = api.Session, api.Always
	}
	choice, err := ask(ctx, t, card, style.Choices(approval), answers)
	return api.Answer{Call: call.ID, Choice: choice}, err
}

// Trust shows what waits in a project's settings, and asks whether to trust it.
func (t *Terminal) Trust(ctx context.Context, project api.ProjectSettings) (bool, error) {
	return t.Agree(ctx, Style(t.file).Waiting(project), "Trust exactly this content?")
}

// Agree shows a card, which must be safe, and asks for a yes or a no.
func (t *Terminal) Agree(ctx context.Context, card, question string) (bool, error) {
	answer, err := ask(ctx, t, card, question+" [y] yes  [n] no: ", map[string]string{
		"y": "yes", "yes": "yes", "n": "no", "no": "no", "\x1b": "no",
	})
	return answer == "yes", err
}

// Pending returns what has been typed and not yet read, such as the rest of a paste.
func (t *Terminal) Pending(ctx context.Context) (all string) {
	defer t.restore()
	for {
		more, err := t.read(ctx, glance)
		if all += more; more == "" || err != nil {
			return all
		}
	}
}

// ask takes only a key that is pressed by itself after the question is shown:
// not one typed ahead, nor one inside a sentence, a paste or an arrow key's sequence.
func ask[A ~string](ctx context.Context, t *Terminal, card, question string, answers map[string]A) (A, error) {
	defer t.restore()
	typed, err := t.read(ctx, 0)
	if err != nil {
		return "", err
	}
	if _, err := t.file.WriteString(card); err != nil {
		return "", err
	}
	defer func() { _, _ = t.file.WriteString("\n") }()
	if typed == "" { // the card may have taken a while
		typed, err = t.read(ctx, 0)
	}
	for {
		for typed != "" && err == nil {
			typed, err = t.read(ctx, pause)
		}
		if err == nil {
			_, err = t.file.WriteString(question)
		}
		for typed == "" && err == nil {
			typed, err = t.read(ctx, glance)
			typed = strings.Trim(typed, "\r\n")
		}
		if err != nil {
			return "", err
		}
		if answer, ok := answers[strings.ToLower(typed)]; ok {
			_, err = t.file.WriteString(string(answer))
			return answer, err
		}
		_, err = t.file.WriteString("press one of these keys\n")
	}
}
