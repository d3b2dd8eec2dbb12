package acp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

var errTerminal = errors.New("that is for the terminal interface\nIn an editor, use its own sessions, clipboard and colours, and run `bulkhead login` in a terminal.")

// needsTerminal reports whether a command is about what the editor has its own ways for.
func needsTerminal(c slash.Command) bool {
	return c.Origin == slash.BuiltIn &&
		slices.Contains([]string{"new", "clear", "sessions", "resume", "fork", "copy", "login", "logout", "theme", "exit"}, c.Name)
}

// surface is the session as one slash command sees it.
type surface struct {
	*session
	// prompts are sent when the command has ended.
	prompts []api.Request
	// quiet drops what is said.
	quiet bool
}

var _ slash.Surface = (*surface)(nil)

// offerCommands leaves it to /help to say which files could not be read.
func (s *session) offerCommands() {
	offered := []proto.AvailableCommand{}
	for _, c := range slices.DeleteFunc(slash.List(s.life, &surface{session: s, quiet: true}), needsTerminal) {
		command := proto.AvailableCommand{Name: c.Name, Description: describe(c)}
		if c.Args != "" {
			command.Input = &proto.AvailableCommandInput{Unstructured: &proto.UnstructuredCommandInput{Hint: show.Clip(show.Line(c.Args), 100)}}
		}
		offered = append(offered, command)
	}
	if !s.ended() {
		s.update(proto.SessionUpdate{AvailableCommandsUpdate: &proto.SessionAvailableCommandsUpdate{AvailableCommands: offered}})
	}
}

func describe(c slash.Command) string {
	if c.Origin == slash.BuiltIn && c.Name == "help" {
		return "List the commands"
	}
	return show.Clip(show.Line(c.Describe()), 200)
}

// command runs a line that may be one, and returns the prompts that come of it.
func (s *session) command(ctx context.Context, p said) []api.Request {
	on, line := &surface{session: s}, strings.TrimSpace(p.text)
	var err error
	switch c, builtIn := slash.Named(line); {
	case builtIn && needsTerminal(c):
		err = errTerminal
	case builtIn && c.Name == "help":
		var list strings.Builder
		for _, c := range slices.DeleteFunc(slash.List(ctx, on), needsTerminal) {
			fmt.Fprintf(&list, "%-13s %s\n", "/"+c.Name, describe(c))
		}
		on.Say(list.String())
		s.offerCommands()
	case builtIn && c.Args == "": // the editor may have linked its open file
		err = slash.Run(ctx, on, strings.TrimSpace(p.typed))
	default:
		err = slash.Run(ctx, on, line)
	}
	if err != nil {
		on.Say(err.Error())
	}
	return on.prompts
}

func (s *surface) Say(text string) {
	if !s.quiet {
		s.locked(func() { s.tell(text) })
	}
}

func (s *surface) SayDiff(diff string) { s.locked(func() { s.say(fenced("diff", show.Exact(diff))) }) }

func (s *surface) SayMarkdown(text string) { s.locked(func() { s.say(show.Prose(text)) }) }

func (s *surface) SaySandbox(status api.Status) {
	s.Say(show.Style{}.Sandboxes(status, s.State().Session))
}

// Pick asks as for a permission, which every editor can do.
func (s *surface) Pick(ctx context.Context, title string, choices []slash.Choice) (int, error) {
	asked := &call{}
	card := proto.SessionUpdateToolCall{Title: span(show.Line(title)), Kind: proto.ToolKindOther, Status: proto.ToolCallStatusPending, Content: block("")}
	s.locked(func() {
		s.picks++
		asked.ID = fmt.Sprint("pick-", s.picks)
		card.ToolCallId = proto.ToolCallId(asked.ID)
		s.open(asked, card)
	})
	var names []string
	for _, c := range choices {
		names = append(names, strings.TrimSuffix(c.Label+": "+c.Detail, ": "))
	}
	picked, err := s.choose(ctx, card, append(numbered(names), proto.PermissionOption{OptionId: "cancel", Name: "Cancel", Kind: proto.PermissionOptionKindRejectOnce}))
	if errors.Is(err, errDismissed) || ctx.Err() != nil || picked == len(choices) {
		err = context.Canceled
	}
	s.locked(func() { s.finish(asked, err != nil) })
	return picked, err
}

func (s *surface) Input(ctx context.Context, question string) (string, error) {
	if !s.hasForms() {
		return "", errors.New("this editor cannot ask: " + question + "\nPut the answer after the command.")
	}
	typed, err := s.form(ctx, show.Line(question), nil)
	if ctx.Err() != nil {
		err = context.Canceled
	}
	return typed, err
}

func (s *surface) Prompt(text string) { s.prompts = append(s.prompts, api.Request{Prompt: &text}) }

func (s *surface) Pursue(goal string) {
	s.prompts = append(s.prompts, api.Request{Prompt: &goal, Order: relayed.Order{Goal: &goal}.JSON()})
}

func (s *surface) Order(ctx context.Context, order relayed.Order) ([]relayed.News, error) {
	t, err := s.run(ctx, api.Request{Order: order.JSON()})
	if err != nil {
		return nil, err
	} else if t.done.Stop != wire.StopDone {
		return nil, context.Canceled
	}
	return t.news, nil
}

func (*surface) Run(_ context.Context, args ...string) error {
	return fmt.Errorf("that needs a terminal\nRun `bulkhead %s` in one.", strings.Join(args, " "))
}

// These can still be reached by picking the command that a typo was meant to be.

func (*surface) Reopen(context.Context, api.Open) error { return errTerminal }
func (*surface) Copy(string) error                      { return errTerminal }
func (*surface) SetTheme(string) error                  { return errTerminal }
func (*surface) Clear()                                 {}
func (s *surface) Exit()                                { s.Say(errTerminal.Error()) }
