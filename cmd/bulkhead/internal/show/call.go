package show

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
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

var inWorktree = regexp.MustCompile(`^/.*?/bulkhead-worktrees/[0-9a-f]+/([\w-]+)/(.+)$`)

// changed is relative, and also shortens a path in a worktree, whose start would fill the line. An approval has the whole path.
func changed(path, workspace string) string {
	path = relative(path, workspace)
	if parts := inWorktree.FindStringSubmatch(path); parts != nil {
		return parts[2] + " (worktree " + parts[1] + ")"
	}
	return path
}

// Call is the line for a call that was decided.
func (s Style) Call(call api.Call, workspace string) string {
	tool := Clip(Line(call.Tool), 64)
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
	what := Clip(subject(call, workspace), max(20, s.width()-cells(By(call)+tool+size)-4))
	line := s.paint(quiet, By(call)) + strings.TrimSpace(s.paint(strong, tool)+" "+what)
	if call.Verdict == "allow" {
		return s.paint(accent, "•") + " " + line + s.paint(quiet, size) + "\n"
	}
	return s.paint(bad, "✗") + " " + line + "\n  " + s.paint(bad, "refused: "+Clip(Line(strings.TrimPrefix(firstLine(call.Reason), "refused: ")), 300)) + "\n" + s.remedy(call.Reason)
}

// subject is what a call is about, as one safe line.
func subject(call api.Call, workspace string) string {
	args, _ := argumentsOf(call)
	if call.Change != nil && call.Change.Path != "" {
		if cell := args["cell"]; cell != nil {
			return Line(changed(call.Change.Path, workspace) + ", cell " + string(cell))
		}
		return Line(changed(call.Change.Path, workspace))
	}
	if extension.IsName(call.Tool) { // only it knows which of its arguments matter
		return strings.Join(args.rest(), ", ")
	} else if summary := summarize(call, args, workspace); summary != "" {
		return Line(summary)
	}
	args, _ = argumentsOf(call)
	if command := strings.TrimSpace(args.take("command")); command != "" {
		if string(args["background"]) == "true" {
			return Line(headline(command)) + " (in the background)"
		}
		return Line(headline(command))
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

// headline is the first line of a text, and how many follow.
func headline(text string) string {
	text = strings.TrimSpace(text)
	if more := strings.Count(text, "\n"); more > 0 {
		return firstLine(text) + " … (" + Count(more, "more line") + ")"
	}
	return text
}

// summarize words the calls that are not about one command, path or pattern. It is empty for the rest.
func summarize(call api.Call, args arguments, workspace string) string {
	list := func(name string) string {
		var items []string
		_ = json.Unmarshal(args[name], &items) // left out, it is empty
		for i := range items {
			items[i] = relative(items[i], workspace)
		}
		return strings.Join(items, " ")
	}
	flag := func(name, text string) string {
		if string(args[name]) == "true" {
			return text
		}
		return ""
	}
	value := func(before, name string) string {
		if len(args[name]) == 0 {
			return ""
		}
		return before + string(args[name])
	}
	switch call.Tool {
	case "job_output", "job_input", "job_stop":
		details := joinSet(", ", value("", "text"), list("keys"), flag("eof", "end of input"), value("rows ", "rows"), value("columns ", "cols"),
			value("until ", "for_text"), flag("for_exit", "until it ends"))
		return joinSet(": ", cmp.Or(value("job ", "job"), "all jobs"), details)
	case "debug":
		var points []struct{ At, If string }
		_ = json.Unmarshal(args["breakpoints"], &points) // left out, it is empty
		parts := []string{joinSet(" ", args.take("action"), list("env"), relative(args.take("program"), workspace), list("args"), headline(args.take("expression"))),
			value("test ", "test"), value("with ", "adapter"), value("frame ", "frame"), value("thread ", "thread")}
		for _, point := range points {
			parts = append(parts, joinSet(" if ", "break at "+point.At, point.If))
		}
		return joinSet(", ", parts...)
	case "git_commit":
		return joinSet(" -- ", headline(args.take("message")), list("paths"))
	case "git_diff", "git_log":
		paths := list("paths")
		delete(args, "paths")
		return joinSet(" -- ", strings.Join(args.rest(), ", "), paths)
	case "web_fetch":
		return args.take("url")
	case "browser":
		return joinSet(" ", args.take("action"), args.take("url"), value("tab ", "tab"), value("element ", "ref"), value("", "text"), list("keys"),
			value("from line ", "offset"), value("seconds ", "seconds"), flag("full", "of the full page"))
	case "web_search", "knowledge_search":
		return args.take("query")
	case "read_memory":
		return cmp.Or(args.take("query"), "everything")
	case "remember":
		return "for " + Whose(args.take("scope")) + ": " + headline(args.take("text"))
	case "forget":
		return value("memory ", "id")
	case "wipe_memory":
		return "for " + Whose(args.take("scope"))
	case "skill", "enter_worktree":
		return args.take("name")
	case "exit_worktree":
		return cmp.Or(flag("remove", "and remove it"), "and keep it")
	case "find_definition":
		return joinSet(" in ", args.take("name"), relative(args.take("path"), workspace))
	case "lsp", "lsp_rename":
		return ofServer(args, list("paths"), workspace)
	case "notebook_read", "notebook_edit":
		return joinSet(", ", relative(args.take("path"), workspace), value("cell ", "cell"), args.take("mode"))
	case "diagnostics", "instructions":
		return cmp.Or(list("paths"), "the workspace")
	case "config":
		return cmp.Or(args.take("key"), "all settings")
	case "note":
		return cmp.Or(headline(args.take("text")), "read all")
	case "task":
		return delegated(call.ID, args)
	case AskUser:
		return headline(args.take("question"))
	case ExitPlanMode:
		return strings.TrimLeft(firstLine(args.take("plan")), "# ")
	case "todo":
		var tasks []struct{}
		_ = json.Unmarshal(args["tasks"], &tasks) // left out, it is empty
		return Count(len(tasks), "task")
	case "request_access":
		what := joinSet(" ", flag("write", "to write"), relative(args.take("path"), workspace), args.take("host"))
		return joinSet(": ", what, firstLine(args.take("reason")))
	}
	return ""
}

// runsCommand reports whether a tool's result is a command's output, followed by notes in brackets.
func runsCommand(tool string) bool {
	return tool == "bash" || tool == "terminal" || strings.HasPrefix(tool, "job_")
}

// supervisorNote begins the notes that the user has seen as warnings.
const supervisorNote = "\n[bulkhead] "

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
