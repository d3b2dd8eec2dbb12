package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

var errOwner = errors.New("that is for the owner, in a terminal\n/help lists the commands that work from here.")

// offered reports whether a command is safe away from the owner. A new built-in one is not, until it is named here.
func offered(c slash.Command) bool {
	return c.Origin != slash.BuiltIn || slices.Contains(strings.Fields(
		"help profile mode plan tasks goal context compact skills stats sessions rename cost permissions sandbox init"), c.Name)
}

// surface is the session as one slash command sees it.
type surface struct {
	*turn
	// prompts are sent when the command has ended.
	prompts []api.Request
}

func (t *turn) command(line string) error {
	on := &surface{turn: t}
	if c, builtIn := slash.Named(line); builtIn && c.Name == "help" {
		var list []string
		for _, c := range slash.List(t.life, on) {
			if c.Name == "help" {
				c.Summary = "List the commands"
			}
			if offered(c) {
				list = append(list, fmt.Sprintf("%-13s %s", "/"+c.Name, show.Clip(show.Line(c.Describe()), 200)))
			}
		}
		on.Say(strings.Join(list, "\n"))
	} else if err := slash.Run(t.life, on, strings.TrimSpace(line)); err != nil {
		return err
	}
	for _, request := range on.prompts {
		if err := t.converse(request, nil); err != nil {
			return err
		}
	}
	return nil
}

func (s *surface) Say(text string) { s.add(api.Event{Type: EventNote, Text: show.Prose(text)}) }

func (s *surface) SayDiff(diff string)     { s.Say(diff) }
func (s *surface) SayMarkdown(text string) { s.Say(text) }

func (s *surface) SaySandbox(status api.Status) { s.Say(show.Style{}.Sandboxes(status, s.info)) }

// Pick never chooses, so a typo cannot lead to a command that is not offered.
func (*surface) Pick(_ context.Context, title string, choices []slash.Choice) (int, error) {
	lines := []string{title}
	for _, c := range choices {
		lines = append(lines, "  "+strings.TrimSuffix(c.Label+": "+c.Detail, ": "))
	}
	return 0, errors.New(strings.Join(lines, "\n") + "\nSend the command again, in full.")
}

func (*surface) Input(_ context.Context, question string) (string, error) {
	return "", errors.New(question + "\nPut the answer after the command.")
}

// Request passes on what the supervisor's role allows, and answers for what outlasts a supervisor.
func (s *surface) Request(_ context.Context, request api.Request, answer api.EventType) (api.Event, error) {
	switch {
	case request.Configure != nil:
		return s.setProfile(request.Configure.Profile)
	case request.Mode != "" && !s.host.mayEnter(request.Mode):
		return api.Event{}, errors.New("this server changes nothing, so its sessions cannot enter agent mode")
	case request.Forget != nil:
		if !slices.Contains(s.record.Rules, *request.Forget) {
			return api.Event{}, errOwner
		}
		s.change(func(r *record) {
			r.Rules = slices.DeleteFunc(r.Rules, func(rule string) bool { return rule == *request.Forget })
		})
		request = api.Request{Status: true}
	}
	e, err := s.request(request, answer)
	if e.Status != nil {
		for _, rule := range s.record.Rules {
			e.Status.Rules = append(e.Status.Rules, api.RuleStatus{Text: rule, Origin: "session"})
		}
	} else if e.Session != nil {
		s.add(e)
	}
	return e, err
}

// setProfile holds from the next supervisor on. No other flag can be changed.
func (s *surface) setProfile(profile string) (api.Event, error) {
	if most := stricter(s.who.Profile, s.host.options.Flags.Profile); Rank(profile) < 0 {
		return api.Event{}, fmt.Errorf("there is no profile named %.40q\nUse minimal, ask or write.", profile)
	} else if Rank(profile) > Rank(most) {
		return api.Event{}, fmt.Errorf("the profile %s is beyond yours, which is %s", profile, most)
	}
	s.change(func(r *record) { r.Profile = profile })
	s.disconnect()
	err := s.open()
	return api.Event{Type: api.EventSession, Session: &s.info}, err
}

func (s *surface) Prompt(text string) { s.prompts = append(s.prompts, api.Request{Prompt: &text}) }

func (s *surface) Pursue(goal string) {
	s.prompts = append(s.prompts, api.Request{Prompt: &goal, Order: relayed.Order{Goal: &goal}.JSON()})
}

func (s *surface) Order(_ context.Context, order relayed.Order) (news []relayed.News, _ error) {
	err := s.converse(api.Request{Order: order.JSON()}, func(e api.Event) {
		if e.Type == api.EventNews {
			news = append(news, show.NewsIn(e))
		}
	})
	if err == nil && s.done.Stop != wire.StopDone {
		err = context.Canceled
	}
	return news, err
}

func (s *surface) State() slash.State {
	past, _ := history.Tail(s.id, 0) // the supervisor has just read it
	return slash.State{Session: s.info, Flags: s.flags, Usage: past.Usage, Latest: past.Latest, Turns: past.Turns, Calls: past.Calls, Board: past.Board}
}

func (*surface) Run(context.Context, ...string) error   { return errOwner }
func (*surface) Reopen(context.Context, api.Open) error { return errOwner }
func (*surface) Copy(string) error                      { return errOwner }
func (*surface) SetTheme(string) error                  { return errOwner }
func (*surface) Clear()                                 {}
func (*surface) Exit()                                  {}
