package slash

import (
	"context"
	"slices"
)

// Origin says who wrote a command.
type Origin uint8

// The origins. Where two have one name, the earlier is used.
const (
	BuiltIn Origin = iota
	User
	Project
)

// Command is one row of the table.
type Command struct {
	Name, Alias string
	// Args describes what may follow the name. It is empty if nothing may.
	Args    string
	Summary string
	Origin  Origin

	anytime bool
	run     func(ctx context.Context, s Surface, args string) error
}

// Describe is the summary, marked if the command is not built in.
func (c Command) Describe() string {
	return [...]string{BuiltIn: "", User: "(yours) ", Project: "(project) "}[c.Origin] + c.Summary
}

// Table lists commands in the order in which they are offered.
type Table []Command

func builtIn() Table {
	return Table{
		{Name: "exit", Alias: "quit", Summary: "Leave Bulkhead", anytime: true, run: func(_ context.Context, s Surface, _ string) error { s.Exit(); return nil }},
	}
}

func (t Table) find(name string) (Command, bool) {
	at := slices.IndexFunc(t, func(c Command) bool { return name != "" && (c.Name == name || c.Alias == name) })
	if at < 0 {
		return Command{}, false
	}
	return t[at], true
}
