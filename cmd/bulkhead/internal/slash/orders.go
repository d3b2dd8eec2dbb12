package slash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/catalog/relayed"
)

func compact(ctx context.Context, s Surface, keep string) error {
	if s.State().Turns == 0 {
		return errors.New("this session has nothing to compact yet")
	}
	_, err := s.Order(ctx, relayed.Order{Compact: &keep})
	return err
}

// inquire has the agent say how its context and its goal stand.
func inquire(ctx context.Context, s Surface) (relayed.News, error) {
	all, err := s.Order(ctx, relayed.Order{Context: true})
	if err != nil {
		return relayed.News{}, err
	}
	at := slices.IndexFunc(all, func(news relayed.News) bool { return news.Context != nil })
	if at < 0 {
		return relayed.News{}, errors.New("the agent did not report on its context")
	}
	return all[at], nil
}

func contextUse(ctx context.Context, s Surface, _ string) error {
	news, err := inquire(ctx, s)
	if err != nil {
		return err
	}
	text := shares(*news.Context)
	if news.Goal != nil && news.Goal.Text != "" {
		text += "\n" + show.Goal(*news.Goal)
	}
	s.Say(text)
	return nil
}

func shares(use relayed.Context) string {
	const barCells, mostParts, mostTokens = 20, 40, 1 << 40
	parts := slices.Clone(use.Parts[:min(len(use.Parts), mostParts)])
	var total int64
	for i := range parts {
		parts[i].Tokens = min(max(parts[i].Tokens, 0), mostTokens)
		total += parts[i].Tokens
	}
	var rows [][2]string
	for _, part := range parts {
		percent := 100 * part.Tokens / max(total, 1)
		row := fmt.Sprintf("%*s %3d%%  %s", len(number(total)), number(part.Tokens), percent, strings.Repeat("#", int(percent*barCells/100)))
		rows = append(rows, [2]string{"  " + show.Clip(show.Line(part.Name), 40), strings.TrimRight(row, " ")})
	}
	title := "The next request has about " + number(total) + " tokens"
	if use.Window <= 0 {
		return title + ".\n" + columns(rows) + "\nThe model's window is not known. The setting context_window gives it."
	}
	text := fmt.Sprintf("%s, %d%% of the window of %s.\n%s", title, 100*total/use.Window, number(use.Window), columns(rows))
	if use.CompactAt > 0 {
		text += "\nIt is compacted at " + number(use.CompactAt) + ". /compact does that now."
	}
	return text
}

func goal(ctx context.Context, s Surface, text string) error {
	switch strings.ToLower(text) {
	case "":
		news, err := inquire(ctx, s)
		if err != nil {
			return err
		} else if news.Goal == nil || news.Goal.Text == "" {
			s.Say("There is no goal. /goal TEXT sets one.")
		} else {
			s.Say(show.Goal(*news.Goal) + "\n/goal clear drops it.")
		}
	case "clear", "off", "none", "stop":
		all, err := s.Order(ctx, relayed.Order{Goal: new("")})
		if err == nil && !slices.ContainsFunc(all, func(news relayed.News) bool { return news.Goal != nil }) {
			s.Say(show.Goal(relayed.Goal{}))
		}
		return err
	default:
		s.Pursue(text)
	}
	return nil
}
