package show

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
)

// arguments holds a call's arguments by their exact names. A struct would also
// match other letter cases, and could show what does not run.
type arguments map[string]json.RawMessage

func argumentsOf(call api.Call) (args arguments, ok bool) {
	return args, json.Unmarshal(call.Args, &args) == nil
}

// take removes and returns an argument, if it is a string that is not empty.
func (a arguments) take(name string) (value string) {
	if json.Unmarshal(a[name], &value) == nil && value != "" {
		delete(a, name)
	}
	return value
}

// rest lists the remaining arguments, as safe lines.
func (a arguments) rest() (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		lines = append(lines, Line(name+": "+string(a[name])))
	}
	return lines
}

// relative shortens a path inside the workspace.
func relative(path, workspace string) string {
	if rest, ok := strings.CutPrefix(path, workspace+string(filepath.Separator)); ok && workspace != "" && rest != "" {
		return rest
	}
	return path
}

// Call is the line for a call that was decided.
func (s Style) Call(call api.Call, workspace string) string {
	tool := Clip(Line(call.Tool), 40)
	var size string
	if call.Change != nil && call.Change.Diff != "" {
		var added, removed int
		for _, line := range diffLines(call.Change.Diff) {
			switch line.color {
			case good:
				added++
			case bad:
				removed++
			}
		}
		size = fmt.Sprintf(" +%d -%d", added, removed)
	}
	what := Clip(subject(call, workspace), max(20, s.width()-cells(tool+size)-4))
	line := strings.TrimSpace(s.paint(strong, tool) + " " + what)
	if call.Verdict == "allow" {
		return s.paint(accent, "•") + " " + line + s.paint(quiet, size) + "\n"
	}
	return s.paint(bad, "✗") + " " + line + "\n  " + s.paint(bad, "refused: "+Clip(Line(firstLine(call.Reason)), 300)) + "\n"
}

// subject is what a call is about, as one safe line.
func subject(call api.Call, workspace string) string {
	if call.Change != nil && call.Change.Path != "" {
		return Line(relative(call.Change.Path, workspace))
	}
	args, _ := argumentsOf(call)
	if command := strings.TrimSpace(args.take("command")); command != "" {
		if more := strings.Count(command, "\n"); more > 0 {
			return Line(firstLine(command)) + " … (" + count(more, "more line") + ")"
		}
		return Line(command)
	}
	pattern, path := args.take("pattern"), relative(args.take("path"), workspace)
	if pattern != "" && path != "" {
		pattern += " in "
	}
	if pattern+path != "" {
		return Line(pattern + path)
	}
	return strings.Join(args.rest(), ", ")
}

// Failure is the line for a call that ran and failed. With named set it repeats
// which call that was, for when other lines came between.
func (s Style) Failure(call api.Call, result api.Result, workspace string, named bool) string {
	why := firstLine(result.Text)
	if call.Tool == "bash" {
		why = commandFailure(result.Text)
	}
	why = Clip(Line(strings.ReplaceAll(why, "\t", " ")), 200)
	if named {
		why = Clip(Line(call.Tool)+" "+subject(call, workspace), 40) + ": " + why
	}
	return "  " + s.paint(bad, "✗ "+why) + "\n"
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// commandFailure is how a command ended, and the last line that it printed. The
// shell's result ends with notes in brackets: the ending, and perhaps a hint.
func commandFailure(text string) string {
	output, _, _ := strings.Cut(text, "\n[hint: ")
	at := strings.LastIndex(output, "\n[")
	if at < 0 {
		return firstLine(text)
	}
	ending, _, _ := strings.Cut(output[at+len("\n["):], "]")
	ending, _, _ = strings.Cut(ending, ";") // what follows is advice to the model
	output = strings.TrimSpace(strings.TrimPrefix(output[:at], "(no output)"))
	return joinSet(": ", ending, strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:]))
}
