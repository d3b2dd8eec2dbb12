package tty

import (
	"context"
	"errors"
	"strings"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/editor"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
)

// answer puts a question of the model's, and takes a line. Esc declines it.
func (t *Terminal) answer(ctx context.Context, card string, call api.Call) (api.Answer, error) {
	label := "  Your answer: "
	if _, options := show.Asked(call); len(options) > 0 {
		label = "  A number or your own words, then Enter: "
	}
	for ; ; card = "" {
		line, err := t.line(ctx, card+label)
		if err != nil {
			return api.Answer{}, err
		} else if line != "" {
			return show.Reply(call, line), nil
		}
	}
}

// judgePlan asks until the plan is approved, as it is or edited, or sent back.
func (t *Terminal) judgePlan(ctx context.Context, card string, call api.Call, workspace string) (api.Answer, error) {
	style := Style(t.file)
	for {
		key, err := ask(ctx, t, card, style.PlanChoices(), map[string]string{
			"y": "yes", "yes": "yes", "e": "edit", "t": "send back", "n": "no", "no": "no", "\x1b": "no",
		})
		answer := api.Answer{Call: call.ID, Choice: api.No}
		switch card = ""; key {
		case "yes":
			answer.Choice = api.Once
		case "send back":
			if answer.Note, err = t.line(ctx, "  What should change? "); errors.Is(err, askpass.ErrCancelled) {
				continue
			}
		case "edit":
			e := editor.ForPlan(ctx, workspace, show.Plan(call))
			e.SetStdin(t.keys)
			e.SetStdout(t.file)
			e.SetStderr(t.file)
			if answer.Note, err = e.Changed(e.Run()); err != nil {
				card = style.Warning(err.Error())
				continue
			}
			answer.Choice = api.Once
		}
		return answer, err
	}
}

// line returns what is typed after the label has appeared.
func (t *Terminal) line(ctx context.Context, label string) (string, error) {
	defer t.restore()
	if err := t.discard(ctx, 0); err != nil {
		return "", err
	}
	if _, err := t.file.WriteString(label); err != nil {
		return "", err
	}
	line, err := t.readLine(ctx, true)
	_, _ = t.file.WriteString("\n")
	return strings.TrimSpace(string(line)), err
}
