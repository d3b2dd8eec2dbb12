package slash

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

//go:embed keys.txt
var keysHelp string

//go:embed init.md
var initPrompt string

func help(ctx context.Context, s Surface, _ string) error {
	var out strings.Builder
	for _, c := range load(ctx, s) {
		fmt.Fprintf(&out, "%-13s %s", "/"+c.Name, show.Clip(show.Line(c.Describe()), 100))
		if c.Alias != "" {
			out.WriteString(" (also /" + c.Alias + ")")
		}
		out.WriteString("\n")
	}
	s.Say(out.String() + "\n" + strings.TrimSpace(keysHelp))
	return nil
}

func exit(_ context.Context, s Surface, _ string) error {
	s.Exit()
	return nil
}

func writeGuide(_ context.Context, s Surface, wishes string) error {
	s.Prompt(strings.TrimSpace(initPrompt + "\n" + wishes))
	return nil
}

func stats(_ context.Context, s Surface, _ string) error {
	state := s.State()
	rows := [][2]string{
		{"Session", strings.TrimSpace(state.Session.ID + " " + state.Session.Name)},
		{"Model", state.Session.Provider + " " + state.Session.Model},
		{"Turns", fmt.Sprintf("%d, in %s", state.Turns, count(state.Usage.Requests, "request"))},
	}
	if u := state.Latest; u.Window > 0 {
		used := u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens + u.OutputTokens
		rows = append(rows, [2]string{"Context", fmt.Sprintf("%s of %s tokens (%d%%)", number(used), number(u.Window), 100*used/u.Window)})
	}
	var calls []string
	for _, tool := range slices.SortedFunc(maps.Keys(state.Calls), func(a, b string) int { return cmp.Or(state.Calls[b]-state.Calls[a], cmp.Compare(a, b)) }) {
		calls = append(calls, fmt.Sprintf("%s %d", tool, state.Calls[tool]))
	}
	s.Say(columns(slices.Concat(rows, [][2]string{{"Calls", cmp.Or(strings.Join(calls, ", "), "none")}}, spending(state.Usage))))
	return nil
}

func cost(_ context.Context, s Surface, _ string) error {
	s.Say(columns(spending(s.State().Usage)))
	return nil
}

func spending(u wire.Usage) [][2]string {
	price := fmt.Sprintf("$%.4f", u.Cost)
	switch {
	case u.Unpriced && u.Cost == 0:
		price = "unknown: the model's price is not known"
	case u.Unpriced:
		price = "over " + price + ": one model's price is not known"
	}
	return [][2]string{
		{"Input", fmt.Sprintf("%s tokens, plus %s read from the cache and %s written to it", number(u.InputTokens), number(u.CacheReadTokens), number(u.CacheWriteTokens))},
		{"Output", fmt.Sprintf("%s tokens, of which %s reasoning", number(u.OutputTokens), number(u.ReasoningTokens))},
		{"Cost", price},
	}
}

func sandboxes(ctx context.Context, s Surface, _ string) error {
	event, err := s.Request(ctx, api.Request{Status: true}, api.EventStatus)
	if err == nil {
		s.SaySandbox(*event.Status)
		sayServersReach(ctx, s, *event.Status)
	}
	return err
}

func health(ctx context.Context, s Surface, _ string) error {
	event, err := s.Request(ctx, api.Request{Diagnose: true}, api.EventDiagnosis)
	if err != nil {
		return err
	}
	store, err := consult[relayed.StoreStatus](ctx, s, relayed.ServiceStoreStatus, struct{}{})
	if err != nil {
		store.Problem = err.Error()
	}
	s.Say(strings.TrimSpace(show.Style{}.Diagnosis(*event.Diagnosis, wire.Build(), show.StoreRows(&store)...)))
	return nil
}

func copyAnswer(ctx context.Context, s Surface, what string) error {
	text := s.State().Answer
	switch blocks := codeBlocks(text); {
	case what != "" && !strings.EqualFold(what, "code"):
		return errors.New("/copy takes nothing, or the word code")
	case text == "":
		return errors.New("there is no answer to copy yet")
	case what == "":
	case len(blocks) == 0:
		return errors.New("the latest answer has no code block")
	case len(blocks) == 1:
		text = blocks[0]
	default:
		var choices []Choice
		for _, block := range blocks {
			first, _, _ := strings.Cut(strings.TrimSpace(block), "\n")
			choices = append(choices, Choice{Label: first, Detail: count(1+strings.Count(block, "\n"), "line")})
		}
		picked, err := s.Pick(ctx, "Copy which block?", choices)
		if err != nil {
			return err
		}
		text = blocks[picked]
	}
	// What is copied is what was shown: it may be pasted into a terminal next.
	if err := s.Copy(show.Prose(text)); err != nil {
		return err
	}
	s.Say("Sent " + count(1+strings.Count(strings.TrimRight(text, "\n"), "\n"), "line") + " to the clipboard.")
	return nil
}

// codeBlocks returns each fenced block, less the fence's indent and the last line end.
func codeBlocks(markdown string) (blocks []string) {
	var fence, indent string
	var lines []string
	for line := range strings.Lines(markdown) {
		line = strings.TrimRight(line, "\r\n")
		bare := strings.TrimLeft(line, " \t")
		switch info := strings.TrimLeft(bare, "`~"); {
		case fence == "" && (strings.HasPrefix(bare, "```") && !strings.Contains(info, "`") || strings.HasPrefix(bare, "~~~")):
			fence, indent, lines = bare[:len(bare)-len(info)], line[:len(line)-len(bare)], nil
		case fence != "" && strings.HasPrefix(bare, fence) && strings.TrimSpace(info) == "":
			fence, blocks = "", append(blocks, strings.Join(lines, "\n"))
		case fence != "":
			lines = append(lines, strings.TrimPrefix(line, indent))
		}
	}
	if fence != "" {
		blocks = append(blocks, strings.Join(lines, "\n"))
	}
	return blocks
}

func columns(rows [][2]string) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row[0]))
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = fmt.Sprintf("%-*s  %s", width, show.Line(row[0]), show.Line(row[1]))
	}
	return strings.Join(lines, "\n")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(int64(n)) + " " + noun
}

func number(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}
