package tui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/editor"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/view"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// planMsg is what came of editing the plan on a card.
type planMsg struct {
	card *card
	plan string
	err  error
}

func (m *model) askApproval(call api.Call, approval api.Approval) {
	c := &card{id: call.ID, call: &call, keys: keysFor(call, approval)}
	asker := m.session.crew[call.Agent]
	var erased []relayed.Memory
	c.draw = func(v view.View) view.Card {
		drawn := v.Approval(call, approval)
		if drawn.Body = append(v.Memories(erased), drawn.Body...); asker != nil {
			drawn.Body = append(drawn.Body, v.Asker(*asker)...)
		}
		return drawn
	}
	if call.Tool == "forget" || call.Tool == "wipe_memory" { // their arguments do not say what would be lost
		consult(m, relayed.ServiceMemory, relayed.MemoryRequest{}, func(all []relayed.Memory, _ error) {
			if erased = show.Erased(call, all); erased != nil {
				c.stale, c.read, c.printed = true, false, false
			}
		})
	}
	c.settle = func(key, note string) {
		answer := answerFor(call, key, note)
		if key != "" {
			m.do(send{Answer: &answer})
		}
		if call.Tool == show.ExitPlanMode && !c.printed && key != "" && key != "e" {
			m.say(m.view.Markdown(show.Plan(call)))
		}
		m.say(m.view.Answered(call, approval, answer))
		if t := m.turn; t != nil {
			if t.answered = call.ID; c.printed {
				t.reviewed = append(t.reviewed, call.ID)
			}
			if answer.Choice == api.No || key != "" && (c.isQuestion() || c.isPlan()) {
				t.told = append(t.told, call.ID)
			}
		}
	}
	m.ask(c)
}

func keysFor(call api.Call, approval api.Approval) string {
	switch {
	case call.Tool == show.AskUser:
		_, options := show.Asked(call)
		return "123456789"[:min(len(options), view.KeyedOptions)]
	case call.Tool == show.ExitPlanMode:
		return "yetn"
	case approval.Rule != "":
		return "yntsa"
	}
	return "ynt"
}

// typedKey stands for an answer that was written in the composer.
const typedKey = "enter"

func answerFor(call api.Call, key, note string) api.Answer {
	switch {
	case key == typedKey:
		return show.Reply(call, note)
	case "1" <= key && key <= "9":
		return show.Reply(call, key)
	}
	choices := map[string]api.Choice{"y": api.Once, "e": api.Once, "s": api.Session, "a": api.Always, "n": api.No, "t": api.No}
	return api.Answer{Call: call.ID, Choice: choices[key], Note: note}
}

func (c *card) isQuestion() bool { return c != nil && c.call != nil && c.call.Tool == show.AskUser }

func (c *card) isPlan() bool { return c != nil && c.call != nil && c.call.Tool == show.ExitPlanMode }

// beginDraft notes whether what is about to be written answers a question. A draft from before the question does not.
func (m *model) beginDraft() {
	if c := m.card(); c.isQuestion() && m.composer.Empty() {
		c.answering = c == m.guard.card && !m.now.Before(m.guard.shown.Add(sightTime))
	}
}

// answerTyped reports whether a submission was the answer to the question on the screen.
func (m *model) answerTyped(s composer.Submission) bool {
	c := m.card()
	if !c.isQuestion() || !c.answering || s.Kind != composer.Prompt || slices.ContainsFunc(s.Attach, func(a api.Attachment) bool { return a.Image != nil }) {
		return false
	}
	m.answer(typedKey, s.Text)
	return true
}

func (m *model) editPlan(c *card) {
	e := editor.ForPlan(context.Background(), m.session.info.Workspace, show.Plan(*c.call))
	m.run(tea.Exec(e, func(err error) tea.Msg {
		plan, err := e.Changed(err)
		return planMsg{c, plan, err}
	}))
}

func (m *model) planEdited(msg planMsg) {
	switch {
	case msg.err != nil:
		m.say(m.view.Warning(msg.err.Error()))
	case len(m.cards) > 0 && m.cards[0] == msg.card:
		m.answer("e", msg.plan)
	default:
		m.say(m.view.Warning("the plan is no longer waiting, so your text is in the composer"))
		m.insert(msg.plan)
	}
}
