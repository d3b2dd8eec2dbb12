// Package slash defines each slash command once, for every surface. It trusts
// the user, and shows whatever comes from a file, a model or a worker as text.
package slash

import (
	"context"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// Surface is what a command needs of the place where it was typed. A command
// runs on a goroutine of its own, and these calls block. Those that ask the
// user return context.Canceled if the user backs out.
type Surface interface {
	// Say adds plain text to the transcript. The surface makes it safe to show.
	Say(text string)
	// SayDiff is Say for a unified diff, or one hunk of it.
	SayDiff(diff string)
	// SayMarkdown is Say for Markdown.
	SayMarkdown(text string)
	// SaySandbox is Say for the report on each live worker.
	SaySandbox(status api.Status)
	// Pick returns the index of the choice that the user makes.
	Pick(ctx context.Context, title string, choices []Choice) (int, error)
	// Input returns a line that the user types.
	Input(ctx context.Context, question string) (string, error)
	// Request returns the supervisor's answer of the given type, or its error.
	// An EventSession, and the flags of a Configure that succeeded, show in State when it returns.
	// The surface gives a Consult its ID, and returns its last event. A Mode counts as the user's choice.
	Request(ctx context.Context, request api.Request, answer api.EventType) (api.Event, error)
	// Prompt sends text to the model, or queues it during a turn. It is never read as a command.
	Prompt(text string)
	// Pursue is Prompt for text that also becomes the standing goal.
	Pursue(goal string)
	// Order runs a turn with no prompt, shows it as any other, and returns the agent's news.
	// A turn that does not finish gives context.Canceled, since the surface has said why.
	Order(ctx context.Context, order relayed.Order) ([]relayed.News, error)
	// Reopen leaves this session for another, and shows its history.
	Reopen(ctx context.Context, which api.Open) error
	// Run lends the user to `bulkhead ARGS`, such as login, and returns when that ends.
	Run(ctx context.Context, args ...string) error
	Copy(text string) error
	// Clear empties the screen.
	Clear()
	SetTheme(name string) error
	Exit()
	State() State
}

// Choice is one row of a picker. With a Key, that key alone picks it.
type Choice struct {
	Label, Detail string
	Key           rune
}

// State is the session as its surface has seen it.
type State struct {
	Session api.SessionInfo
	// Flags are those that the session runs with.
	Flags api.Flags
	// Usage is the session's total, and Latest that of the model's latest answer.
	Usage, Latest wire.Usage
	Turns         int
	// Calls counts the calls to each tool.
	Calls map[string]int
	// Answer is the text of the model's latest answer.
	Answer string
	// Board is the task list and the notes.
	Board relayed.Board
	// Busy is set while a turn runs.
	Busy   bool
	Theme  string
	Themes []string
}
