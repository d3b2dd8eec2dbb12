package slash

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/agent/known"
	"bulkhead/workers/config"
)

func configure(ctx context.Context, s Surface, flags api.Flags) (api.SessionInfo, error) {
	event, err := s.Request(ctx, api.Request{Configure: &flags}, api.EventSession)
	if err != nil {
		return api.SessionInfo{}, err
	}
	return *event.Session, nil
}

func model(ctx context.Context, s Surface, args string) (err error) {
	state, rest := s.State(), strings.Fields(args)
	provider := state.Session.Provider
	if len(rest) > 0 && slices.Contains(config.Providers(), strings.ToLower(rest[0])) {
		provider, rest = strings.ToLower(rest[0]), rest[1:]
	}
	if len(rest) > 1 {
		return fmt.Errorf("/model takes a model's id, with or without a provider before it\nThe providers are %s.", strings.Join(config.Providers(), ", "))
	}
	id := strings.Join(rest, "")
	if id == "" {
		if provider, id, err = pickModel(ctx, s, provider); err != nil {
			return err
		}
	}
	flags := state.Flags
	if flags.Model = id; provider != state.Session.Provider {
		flags.Provider, flags.BaseURL = provider, "" // that address was the other provider's
	} else if flags.BaseURL == "" {
		flags.Provider = provider
	}
	info, err := configure(ctx, s, flags)
	if err == nil {
		s.Say(fmt.Sprintf("The model is %s, from %s.", info.Model, info.Provider))
	}
	return err
}

func pickModel(ctx context.Context, s Surface, provider string) (_, id string, err error) {
	var choices []Choice
	for _, m := range known.Models(provider) {
		detail := fmt.Sprintf("%dk tokens", m.Context/1000)
		if m.Price != nil {
			detail += fmt.Sprintf(", $%.4g in and $%.4g out a million", m.Price.Input, m.Price.Output)
		}
		choices = append(choices, Choice{Label: m.ID, Detail: detail})
	}
	if now := s.State().Session; provider == now.Provider {
		choices = slices.DeleteFunc(choices, func(c Choice) bool { return c.Label == now.Model })
		choices = slices.Insert(choices, 0, Choice{Label: now.Model, Detail: "in use"})
	}
	picked, err := s.Pick(ctx, "Which model from "+provider+"? /model ID takes any other.", append(choices, Choice{Label: "Another model…"}, Choice{Label: "Another provider…"}))
	switch {
	case err != nil:
		return "", "", err
	case picked < len(choices):
		return provider, choices[picked].Label, nil
	case picked == len(choices):
		id, err = input(ctx, s, "The model's id")
		return provider, id, err
	}
	if provider, err = pickName(ctx, s, "Which provider?", config.Providers(), provider); err != nil {
		return "", "", err
	}
	return pickModel(ctx, s, provider)
}

// input takes an empty answer for backing out.
func input(ctx context.Context, s Surface, question string) (string, error) {
	text, err := s.Input(ctx, question)
	if text = strings.TrimSpace(text); text == "" && err == nil {
		err = context.Canceled
	}
	return text, err
}

func pickName(ctx context.Context, s Surface, title string, names []string, current string) (string, error) {
	choices := make([]Choice, len(names))
	for i, name := range names {
		if choices[i].Label = name; name == current {
			choices[i].Detail = "in use"
		}
	}
	picked, err := s.Pick(ctx, title, choices)
	if err != nil {
		return "", err
	}
	return names[picked], nil
}

func profile(ctx context.Context, s Surface, name string) error {
	state := s.State()
	if name == "" {
		choices := Profiles()
		// The one in use comes first, so that a stray Enter changes nothing.
		if at := slices.IndexFunc(choices, func(c Choice) bool { return c.Label == state.Session.Profile }); at >= 0 {
			choices[at].Detail += " (in use)"
			choices = slices.Concat(choices[at:at+1], choices[:at], choices[at+1:])
		}
		picked, err := s.Pick(ctx, "Which profile?", choices)
		if err != nil {
			return err
		}
		name = choices[picked].Label
	}
	state.Flags.Profile = strings.ToLower(name)
	info, err := configure(ctx, s, state.Flags)
	switch {
	case err != nil:
		return err
	case info.Profile != state.Flags.Profile:
		s.Say("The profile is " + info.Profile + ": the project's settings allow no more.")
	default:
		s.Say("The profile is " + info.Profile + ".")
	}
	return nil
}

// keyArgs names the session's own provider and address, unless the user has named others.
func keyArgs(command, args string, state State) ([]string, error) {
	given := words(args)
	switch {
	case len(given) > 0 && slices.Contains(config.Providers(), strings.ToLower(given[0])):
		return append([]string{command}, given...), nil
	case len(given) > 0 && !strings.HasPrefix(given[0], "-"):
		// The word is not repeated, since it may be a key.
		return nil, fmt.Errorf("/%s takes a provider, and never the key itself\nThe providers are %s.", command, strings.Join(config.Providers(), ", "))
	case slices.Contains(given, "--all"), slices.Contains(given, "--list"):
		return append([]string{command}, given...), nil
	case state.Flags.BaseURL != "":
		given = append([]string{"--base-url", state.Flags.BaseURL}, given...)
	}
	return append([]string{command, state.Session.Provider}, given...), nil
}

func login(ctx context.Context, s Surface, args string) error {
	state := s.State()
	line, err := keyArgs("login", args, state)
	if err == nil {
		err = s.Run(ctx, line...)
	}
	if err != nil {
		return err
	}
	if _, err := configure(ctx, s, state.Flags); err != nil {
		return fmt.Errorf("this session goes on with the key that it had: %w", err)
	}
	if provider := strings.ToLower(line[1]); provider != state.Session.Provider && !strings.HasPrefix(provider, "-") {
		s.Say("Use it with /model " + provider + ".")
	} else {
		s.Say("This session has read its key again.")
	}
	return nil
}

func logout(ctx context.Context, s Surface, args string) error {
	state := s.State()
	line, err := keyArgs("logout", args, state)
	if err == nil {
		err = s.Run(ctx, line...)
	}
	if err != nil {
		return err
	}
	if _, err := configure(ctx, s, state.Flags); err != nil {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		s.Say("This session still holds the key that it had, until /login or /exit: " + reason)
	} else {
		s.Say("This session goes on, as " + state.Session.Provider + " has another key or needs none. /health says where it comes from.")
	}
	return nil
}

func theme(ctx context.Context, s Surface, name string) (err error) {
	state := s.State()
	if name = strings.ToLower(name); name == "" {
		if name, err = pickName(ctx, s, "Which theme?", state.Themes, state.Theme); err != nil {
			return err
		}
	}
	if !slices.Contains(state.Themes, name) {
		return fmt.Errorf("there is no theme %.40q\nThe themes are %s.", name, strings.Join(state.Themes, ", "))
	}
	if err := s.SetTheme(name); err != nil {
		return err
	}
	s.Say("The theme is " + name + ".")
	return nil
}

func permissions(ctx context.Context, s Surface, args string) error {
	verb, text, _ := strings.Cut(args, " ")
	if verb = strings.ToLower(cmp.Or(verb, "list")); verb != "forget" && (verb != "list" || text != "") {
		return errors.New("/permissions takes list, or forget with or without a rule")
	}
	event, err := s.Request(ctx, api.Request{Status: true}, api.EventStatus)
	if err != nil {
		return err
	}
	var rows [][2]string
	var own []Choice
	for _, rule := range event.Status.Rules {
		if rows = append(rows, [2]string{rule.Origin, rule.Text}); rule.Origin == "session" || rule.Origin == "saved" {
			own = append(own, Choice{Label: rule.Text, Detail: rule.Origin})
		}
	}
	if verb == "forget" {
		return forget(ctx, s, own, strings.TrimSpace(text))
	}
	list := "The profile is " + s.State().Session.Profile + ".\n" + cmp.Or(columns(rows), "No rule is in force.")
	if len(own) > 0 {
		list += "\n/permissions forget takes one back."
	}
	s.Say(list)
	return nil
}

func forget(ctx context.Context, s Surface, own []Choice, text string) error {
	if text == "" && len(own) > 0 {
		picked, err := s.Pick(ctx, "Forget which rule?", own)
		if err != nil {
			return err
		}
		text = own[picked].Label
	}
	if !slices.ContainsFunc(own, func(c Choice) bool { return c.Label == text }) {
		return errors.New("no answer of yours made such a rule\n/permissions lists the rules. One from the settings is taken out of the file that has it.")
	}
	_, err := s.Request(ctx, api.Request{Forget: &text}, api.EventStatus)
	if err == nil {
		s.Say("Forgot: " + text)
	}
	return err
}
