package chat

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/bots"
)

const (
	// maxParts is the most messages that one approval may take.
	maxParts = 8
	// frame is the room kept in each for its heading and its outcome.
	frame = 100
)

// card is an approval. Its page's lock guards outcome and offered.
type card struct {
	call    api.Call
	parts   []string
	options []option
	// key is in each button's data, and leaves this process only with the last part.
	key     string
	offered bool
	// outcome is empty while it is open.
	outcome string
}

type option struct {
	label, outcome string
	answer         api.Answer
}

func newCard(service bots.Service, call api.Call, approval api.Approval, info api.SessionInfo) *card {
	c := &card{call: call, key: rand.Text()}
	c.parts = split(c.text(approval, info), service, service.Room()-frame)
	choose := func(label, outcome string, choice api.Choice) {
		c.options = append(c.options, option{label, outcome, api.Answer{Call: call.ID, Choice: choice}})
	}
	switch call.Tool {
	case show.AskUser:
		_, given := show.Asked(call)
		for i := range min(len(given), bots.MaxButtons-1) {
			number := strconv.Itoa(i + 1)
			c.options = append(c.options, option{number, "You chose " + number + ".", show.Reply(call, number)})
		}
		choose("Skip", "Not answered.", api.No)
	case show.ExitPlanMode:
		choose("Carry it out", "Approved.", api.Once)
		choose("Keep planning", "Sent back.", api.No)
	default:
		if choose("Allow once", "Allowed once.", api.Once); approval.Rule != "" {
			choose("For this session", "Allowed for this session.", api.Session)
		}
		choose("No", "Refused.", api.No)
	}
	return c
}

func (c *card) isQuestion() bool { return c.call.Tool == show.AskUser }

// text leaves nothing out of the call. Each of its lines stands behind a gutter, so that none can pass for the card's own.
func (c *card) text(approval api.Approval, info api.SessionInfo) string {
	title, lines, diff := show.Question(c.call, approval, show.Root(info))
	if diff != "" {
		lines = strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	}
	title = show.From(show.Placed(title, c.call, approval, info), c.call)
	text := strings.Join(append([]string{title}, lines...), "\n│ ")
	if c.isQuestion() {
		return prose(text) + "\nPress a button, or write your answer."
	} else if c.call.Tool == show.ExitPlanMode {
		return prose(text)
	}
	var remarks string
	if exact(text) != text {
		remarks += "\n! A tab is shown as ⇥, and unseen or right-to-left characters as escapes, such as \\u202e."
	}
	if weak := strings.TrimSpace(show.Style{}.Reminder(info.Sandbox)); weak != "" {
		remarks += "\n" + exact(weak)
	}
	remarks += "\nAsked because " + exact(show.Why(c.call.Reason))
	if approval.Rule != "" {
		remarks += "\nFor this session would allow: " + exact(show.Line(approval.Rule))
	}
	return exact(text) + remarks
}

// posts marks each cut, since a service trims the white space at a message's ends.
func (c *card) posts() (all []bots.Post) {
	for i, text := range c.parts {
		if i > 0 {
			text = "…" + text
		}
		if i < len(c.parts)-1 {
			text += "…"
		}
		if len(c.parts) > 1 {
			text = fmt.Sprintf("Part %d of %d\n%s", i+1, len(c.parts), text)
		}
		all = append(all, bots.Post{Text: text, Fixed: true})
	}
	last := &all[len(all)-1]
	if c.outcome != "" {
		last.Text += "\n→ " + c.outcome
		return all
	}
	for i, o := range c.options {
		last.Buttons = append(last.Buttons, bots.Button{Label: o.label, Data: c.data(i)})
	}
	return all
}

func (c *card) data(option int) string { return c.key + strconv.Itoa(option) }

func (c *card) typed(text string) option {
	return option{outcome: "Answered.", answer: show.Reply(c.call, text)}
}

func (c *card) refusal(why string) option {
	return option{outcome: "Refused.", answer: api.Answer{Call: c.call.ID, Choice: api.No, Note: why}}
}
