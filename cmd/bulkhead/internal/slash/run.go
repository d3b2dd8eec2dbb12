package slash

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
)

// Run carries out a line such as "/model x", and blocks until it is done. A
// user who backs out of a question is no error. A line that turns out to name
// no command goes to the model.
func Run(ctx context.Context, s Surface, line string) error {
	err := run(ctx, s, line)
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// Anytime reports whether the line may run during a turn. Run refuses the
// others then, so a surface may hold them until the turn ends.
func Anytime(line string) bool {
	name, _, _ := split(line)
	command, known := builtIn().find(name)
	return !known || command.anytime
}

// Shaped reports whether the line could be a command, whatever commands there are.
func Shaped(line string) bool {
	_, _, ok := split(line)
	return ok
}

// IsCommand reports whether the line is a command or a likely typo of one, and so no prompt.
func (t Table) IsCommand(line string) bool {
	name, args, ok := split(line)
	if !ok {
		return false
	}
	if _, known := t.find(name); known {
		return true
	}
	return !isRootFolder(name) && (args == "" || len(t.near(name)) > 0)
}

func run(ctx context.Context, s Surface, line string) error {
	name, args, _ := split(line)
	if command, known := builtIn().find(name); known {
		return command.call(ctx, s, args)
	}
	table := load(ctx, s)
	if command, known := table.find(name); known {
		return command.call(ctx, s, args)
	}
	all, _ := listSkills(ctx, s) // /skills says what is wrong
	if table = table.WithSkills(all); strings.HasPrefix(name, extension.MCP) {
		table = table.With(listPrompts(ctx, s))
	}
	if command, known := table.find(name); known {
		return command.call(ctx, s, args)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if !table.IsCommand(line) {
		s.Prompt(line)
		return nil
	}
	near := table.near(name)
	if len(near) == 0 {
		return fmt.Errorf("there is no command /%s\n/help lists them. To send this to the model, put a space before it.", name)
	}
	var choices []Choice
	for _, command := range near {
		choices = append(choices, Choice{Label: "/" + command.Name, Detail: command.Describe()})
	}
	picked, err := s.Pick(ctx, "There is no /"+name+". Did you mean:", append(choices, Choice{Label: "Send it to the model"}))
	switch {
	case err != nil:
		return err
	case picked == len(near):
		s.Prompt(line)
		return nil
	}
	return near[picked].call(ctx, s, args)
}

func (c Command) call(ctx context.Context, s Surface, args string) error {
	switch {
	case c.Args == "" && args != "":
		return fmt.Errorf("/%s takes no arguments\nTo send this to the model, put a space before it.", c.Name)
	case !c.anytime && s.State().Busy:
		return fmt.Errorf("/%s cannot run during a turn\nWait for the turn to end, or interrupt it.", c.Name)
	}
	return c.run(ctx, s, args)
}

// load reads the user's and the project's commands as they are now, and says which could not be read.
func load(ctx context.Context, s Surface) Table {
	user, err := ReadUser()
	if err != nil {
		s.Say(err.Error())
	}
	var project map[string]string
	if event, err := s.Request(ctx, api.Request{Files: true}, api.EventFiles); err != nil {
		s.Say("The project's commands could not be read: " + err.Error())
	} else if event.Files != nil {
		project = event.Files.Commands
		for _, warning := range event.Files.Warnings {
			s.Say(warning)
		}
	}
	table, warnings := withCustom(user, project)
	for _, warning := range warnings[:min(len(warnings), 10)] {
		s.Say(warning)
	}
	return table
}

func split(line string) (name, args string, ok bool) {
	name, ok = strings.CutPrefix(line, "/")
	if at := strings.IndexFunc(name, unicode.IsSpace); at >= 0 {
		name, args = name[:at], strings.TrimSpace(name[at:])
	}
	if !ok || !validName(name) {
		return "", "", false
	}
	return strings.ToLower(name), args, true
}

func validName(name string) bool {
	return name != "" && len(name) <= 64 && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
}

func isRootFolder(name string) bool {
	return slices.Contains(strings.Fields("app applications bin boot data dev etc home host lib lib64 library media mnt net nix opt "+
		"private proc root run sbin snap src srv sys system tmp users usr var volumes workspace"), name)
}

// near returns the commands that name is a likely slip for.
func (t Table) near(name string) (near []Command) {
	limit := 1
	if len(name) > 6 {
		limit = 2
	}
	for _, c := range t {
		if slices.ContainsFunc([]string{c.Name, c.Alias}, func(known string) bool {
			return known != "" && (distance([]rune(name), []rune(known)) <= limit || len(name) > 2 && strings.HasPrefix(known, name))
		}) {
			near = append(near, c)
		}
	}
	return near
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
