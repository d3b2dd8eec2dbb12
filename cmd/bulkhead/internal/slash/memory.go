package slash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/catalog/relayed"
)

const memoryUsage = "Use /memory, /memory add [--user] TEXT, /memory forget [ID] or /memory wipe [--user]."

func firstWord(text string) (word, rest string) {
	if at := strings.IndexFunc(text, unicode.IsSpace); at >= 0 {
		return strings.ToLower(text[:at]), strings.TrimSpace(text[at:])
	}
	return strings.ToLower(text), ""
}

func memory(ctx context.Context, s Surface, args string) error {
	verb, rest := firstWord(args)
	scope := ""
	// Where no text follows, the scope needs no hyphens.
	if word, after := firstWord(rest); strings.HasPrefix(word, "--") || verb != "add" && after == "" {
		if name := strings.TrimPrefix(word, "--"); name == relayed.ScopeUser || name == relayed.ScopeProject {
			scope, rest = name, after
		}
	}
	switch {
	case (verb == "" || verb == "list") && rest == "":
		return listMemory(ctx, s, scope)
	case verb == "add" && scope == "" && strings.HasPrefix(rest, "--"):
		option, _ := firstWord(rest)
		return fmt.Errorf("/memory add has no option %.40q\nUse --user, or --project before a text that begins with hyphens.", option)
	case verb == "add":
		return addMemory(ctx, s, scope, rest)
	case verb == "forget":
		return forgetMemory(ctx, s, scope, rest)
	case verb == "wipe" && rest == "":
		return wipeMemory(ctx, s, scope)
	}
	return fmt.Errorf("/memory cannot do %.60q\n%s", args, memoryUsage)
}

func askMemory(ctx context.Context, s Surface, request relayed.MemoryRequest) ([]relayed.Memory, error) {
	return consult[[]relayed.Memory](ctx, s, relayed.ServiceMemory, request)
}

// within keeps those of one scope, or with none all.
func within(all []relayed.Memory, scope string) []relayed.Memory {
	return slices.DeleteFunc(slices.Clone(all), func(m relayed.Memory) bool { return scope != "" && m.Scope != scope })
}

func memoryLines(scope string, memories []relayed.Memory) string {
	text := "For " + show.Whose(scope) + ":"
	for _, m := range memories {
		text += fmt.Sprintf("\n%4d  %s", m.ID, strings.ReplaceAll(show.Exact(m.Text), "\n", "\n      "))
	}
	return text
}

func listMemory(ctx context.Context, s Surface, only string) error {
	all, err := askMemory(ctx, s, relayed.MemoryRequest{})
	if err != nil {
		return err
	}
	var parts []string
	for _, scope := range []string{relayed.ScopeProject, relayed.ScopeUser} {
		if some := within(within(all, only), scope); len(some) > 0 {
			parts = append(parts, memoryLines(scope, some))
		}
	}
	if parts == nil {
		parts = []string{"Nothing is remembered. /memory add [--user] TEXT adds something."}
	}
	s.Say(strings.Join(parts, "\n"))
	return nil
}

func addMemory(ctx context.Context, s Surface, scope, text string) (err error) {
	if text == "" {
		if text, err = input(ctx, s, "What should be remembered for "+show.Whose(scope)+"?"); err != nil {
			return err
		}
	}
	if _, err = askMemory(ctx, s, relayed.MemoryRequest{Add: text, Scope: scope}); err == nil {
		s.Say("Remembered for " + show.Whose(scope) + ". It is in the prompt from the next session on.")
	}
	return err
}

func forgetMemory(ctx context.Context, s Surface, scope, id string) error {
	all, err := askMemory(ctx, s, relayed.MemoryRequest{})
	if err != nil {
		return err
	}
	all = within(all, scope)
	at := slices.IndexFunc(all, func(m relayed.Memory) bool { return strconv.FormatInt(m.ID, 10) == id })
	switch {
	case len(all) == 0:
		return errors.New("nothing is remembered")
	case id == "":
		choices := make([]Choice, len(all))
		for i, m := range all {
			choices[i] = Choice{Label: show.Clip(show.Line(m.Text), 200), Detail: fmt.Sprintf("%d, %s", m.ID, m.Scope)}
		}
		if at, err = s.Pick(ctx, "Forget which?", choices); err != nil {
			return err
		}
	case at < 0:
		return fmt.Errorf("there is no memory %.40q\n/memory lists them, with their numbers.", id)
	}
	if _, err = askMemory(ctx, s, relayed.MemoryRequest{Forget: all[at].ID}); err == nil {
		s.Say("Forgotten: " + all[at].Text)
	}
	return err
}

func wipeMemory(ctx context.Context, s Surface, scope string) error {
	if scope == "" {
		scope = relayed.ScopeProject
	}
	all, err := askMemory(ctx, s, relayed.MemoryRequest{})
	if err != nil {
		return err
	} else if all = within(all, scope); len(all) == 0 {
		s.Say("Nothing is remembered for " + show.Whose(scope) + ".")
		return nil
	}
	s.Say(memoryLines(scope, all))
	picked, err := s.Pick(ctx, "Delete all of these? That cannot be undone.", []Choice{{Label: "Keep them"}, {Label: "Delete them"}})
	if err != nil || picked == 0 {
		return err
	}
	if _, err = askMemory(ctx, s, relayed.MemoryRequest{Wipe: true, Scope: scope}); err == nil {
		s.Say("Nothing is remembered for " + show.Whose(scope) + " any more.")
	}
	return err
}
