package show

import (
	"encoding/json"
	"fmt"
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// longestNews is how many cells of the agent's own words a line has.
const longestNews = 600

// NewsIn is as much of an event's news as can be read.
func NewsIn(e api.Event) (news relayed.News) {
	_ = json.Unmarshal(e.News, &news) // the agent may send anything
	return news
}

// News words an event's news as one safe line. It is empty for a report that a command asked for,
// and for a subagent's housekeeping. grave says that it should stand out.
func News(e api.Event) (line string, grave bool) {
	switch news := NewsIn(e); {
	case news.Fallback != "":
		return By(api.Call{Agent: e.Agent}) + "The fallback model takes over: " + words(news.Fallback), true
	case e.Agent != "", news.Context != nil:
	case news.Compacting:
		return "Compacting the conversation", false
	case news.Compacted != nil:
		return fmt.Sprintf("Compacted the conversation from about %s tokens to %s", tokens(news.Compacted.Before), tokens(news.Compacted.After)), false
	case news.SentBack != "":
		return "The model is sent back: " + words(news.SentBack), true
	case news.Goal != nil:
		return Goal(*news.Goal), false
	}
	return "", false
}

// Goal says how the standing goal stands, as one safe line.
func Goal(goal relayed.Goal) string {
	switch {
	case goal.Met:
		return joinSet(": ", "Goal met", words(goal.Text)) + aside(goal.Reason)
	case goal.Text == "":
		return "There is no goal."
	case goal.Reason != "":
		return "Goal not met yet: " + words(goal.Text) + aside(goal.Reason)
	}
	return "Goal: " + words(goal.Text)
}

func aside(text string) string {
	if text = words(text); text == "" {
		return ""
	}
	return " (" + text + ")"
}

func words(text string) string {
	return Clip(Line(strings.Join(strings.Fields(text), " ")), longestNews)
}

// News is the line for an event's news, if it has one.
func (s Style) News(e api.Event) string {
	switch line, grave := News(e); {
	case line == "":
		return ""
	case grave:
		return s.paint(caution, line) + "\n"
	default:
		return s.paint(quiet, line) + "\n"
	}
}

// Unverified is a message that lists what a turn left open or unchecked. It is empty if there is nothing.
func Unverified(sentences []string) string {
	if len(sentences) == 0 {
		return ""
	}
	const most = 20
	message := "Not verified:"
	for _, sentence := range sentences[:min(len(sentences), most)] {
		message += "\n- " + words(sentence)
	}
	if more := len(sentences) - most; more > 0 {
		message += fmt.Sprintf("\n- and %d more", more)
	}
	return message
}

// Unverified is that message as lines.
func (s Style) Unverified(sentences []string) string {
	title, list, found := strings.Cut(Unverified(sentences), "\n")
	if !found {
		return ""
	}
	return s.paint(caution, title) + "\n  " + hanging(list, "  ")
}
