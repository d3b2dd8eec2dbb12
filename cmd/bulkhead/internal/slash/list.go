package slash

import "context"

// List returns every command as things stand, for a surface that offers them itself.
func List(ctx context.Context, s Surface) Table {
	table := load(ctx, s)
	skills, _ := listSkills(ctx, s) // /skills says what is wrong
	return table.WithSkills(skills).With(listPrompts(ctx, s))
}

// Named returns the built-in command that a line names, if there is one.
func Named(line string) (Command, bool) {
	name, _, _ := split(line)
	return builtIn().find(name)
}

// Modes lists the modes, each with what it means.
func Modes() []Choice { return modes() }

// Profiles lists the profiles in the same way.
func Profiles() []Choice {
	return []Choice{{Label: "minimal", Detail: "reading asks too"}, {Label: "ask", Detail: "edits and commands ask"}, {Label: "write", Detail: "edits and commands run unasked"}}
}
