package tui

import (
	"context"
	"errors"
	"maps"
	"slices"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// surfaceMsg is a slash command's step on the model, which only the event loop may touch.
type surfaceMsg func(*model)

type slashDoneMsg struct{ err error }

// surface is the interface as a slash command sees it, from its own goroutine.
type surface struct{ p *program }

var _ slash.Surface = surface{}

func (s surface) tell(step surfaceMsg) { s.p.tea.Send(step) }

// outcome is a value or the lack of one.
type outcome[T any] struct {
	value T
	err   error
}

// await runs step on the model, and waits until it calls give.
func await[T any](ctx context.Context, s surface, step func(m *model, give func(T, error))) (value T, err error) {
	got := make(chan outcome[T], 1)
	s.tell(func(m *model) {
		step(m, func(value T, err error) { m.do(reply(func() { got <- outcome[T]{value, err} })) })
	})
	select {
	case o := <-got:
		return o.value, o.err
	case <-ctx.Done():
		return value, context.Canceled
	}
}

// wait is await for a step that hands a channel on.
func (s surface) wait(ctx context.Context, step func(*model, chan<- error)) error {
	done := make(chan error, 1)
	s.tell(func(m *model) { step(m, done) })
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Canceled
	}
}

func (s surface) Say(text string)     { s.tell(func(m *model) { m.say(m.view.Text(text)) }) }
func (s surface) SayDiff(diff string) { s.tell(func(m *model) { m.say(m.view.Diff(diff)) }) }
func (s surface) Clear()              { s.tell((*model).clear) }
func (s surface) Exit()               { s.p.tea.Send(endMsg{}) }

func (s surface) SayMarkdown(text string) { s.tell(func(m *model) { m.say(m.view.Markdown(text)) }) }

func (s surface) SaySandbox(status api.Status) {
	s.tell(func(m *model) { m.say(m.view.Text(show.Style{}.Sandboxes(status, m.session.info))) })
}

func (s surface) Pick(ctx context.Context, title string, choices []slash.Choice) (int, error) {
	return await(ctx, s, func(m *model, give func(int, error)) { m.pick(title, choices, give) })
}

func (s surface) Input(ctx context.Context, question string) (string, error) {
	return await(ctx, s, func(m *model, give func(string, error)) { m.input(question, give) })
}

func (s surface) Request(ctx context.Context, request api.Request, answer api.EventType) (api.Event, error) {
	return await(ctx, s, func(m *model, give func(api.Event, error)) {
		if request.Mode != "" {
			m.session.side.Choose()
			m.session.nextMode = request.Mode
		}
		m.request(request, answer, func(e api.Event, err error) {
			if err == nil && request.Configure != nil {
				m.session.flags = *request.Configure
			}
			give(e, err)
		})
	})
}

// Prompt is always for the model: a command file cannot run a shell command.
func (s surface) Prompt(text string) { s.prompt(text, "") }

func (s surface) Pursue(goal string) { s.prompt(goal, goal) }

func (s surface) Order(ctx context.Context, order relayed.Order) ([]relayed.News, error) {
	return await(ctx, s, func(m *model, give func([]relayed.News, error)) { m.beginOrder(order, give) })
}

func (s surface) prompt(text, goal string) {
	s.tell(func(m *model) {
		prompt := composer.Submission{Kind: composer.Prompt, Text: text, Shown: text, Attach: m.attached, Goal: goal}
		if m.attached = nil; m.busy() {
			m.queue = append(m.queue, prompt)
		} else {
			m.queue = slices.Insert(m.queue, 0, prompt)
		}
	})
}

func (s surface) Reopen(ctx context.Context, which api.Open) error {
	return s.wait(ctx, func(m *model, done chan<- error) {
		m.session.reopened, m.session.silent = done, false
		m.open(which)
	})
}

func (s surface) Run(ctx context.Context, args ...string) error {
	return s.wait(ctx, func(m *model, done chan<- error) { m.lend(runConsole{args, done}) })
}

func (s surface) Copy(text string) error {
	sequence, err := slash.Copy(s.p.ctx, s.State().Session.Workspace, text)
	s.tell(func(m *model) { m.do(control(sequence)) })
	return err
}

func (s surface) SetTheme(name string) error {
	chosen, err := await(s.p.ctx, s, func(m *model, give func(string, error)) {
		look := m.look
		look.Theme = name
		err := m.setLook(look)
		give(m.look.Theme, err)
	})
	if err != nil {
		return err
	}
	return s.p.SaveTheme(chosen)
}

func (s surface) State() slash.State {
	state, _ := await(s.p.ctx, s, func(m *model, give func(slash.State, error)) { // fails only while the program ends
		n := m.session
		give(slash.State{
			Session: n.info, Flags: n.flags, Usage: n.usage, Latest: n.latest, Turns: n.turns, Calls: maps.Clone(n.calls),
			Answer: n.answer, Board: n.board, Busy: m.busy(), Theme: m.look.Theme, Themes: theme.Names(),
		}, nil)
	})
	return state
}

func (m *model) slashDone(err error) {
	m.slashes--
	if m.dialog = nil; err != nil && !errors.Is(err, context.Canceled) {
		m.say(m.view.Error(err.Error()))
	}
}
