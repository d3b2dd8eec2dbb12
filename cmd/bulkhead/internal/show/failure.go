package show

import (
	"strings"

	"bulkhead/supervisor/api"
)

// Failure is the line for a call that ran and failed. With named set it repeats
// which call that was, for when other lines came between.
func (s Style) Failure(call api.Call, result api.Result, workspace string, named bool) string {
	why := firstLine(result.Text)
	if runsCommand(call.Tool) {
		why = commandFailure(result.Text)
	}
	why = Clip(Line(strings.ReplaceAll(why, "\t", " ")), 200)
	if named {
		why = Clip(By(call)+Line(call.Tool)+" "+subject(call, workspace), 40) + ": " + why
	}
	return "  " + s.paint(bad, "✗ "+why) + "\n"
}

// Excerpt is the first lines of a result, behind a gutter.
func (s Style) Excerpt(text string) (out string) {
	const most = 5
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for _, line := range lines[:min(len(lines), most)] {
		out += s.paint(quiet, "  │ ") + Clip(Prose(line), 300) + "\n"
	}
	if more := len(lines) - most; more > 0 {
		out += s.Note("  … " + Count(more, "more line"))
	}
	return out
}

// Hints are the lines of a result that name a rule of the sandbox and how to lift it.
func (s Style) Hints(call api.Call, result api.Result) (lines string) {
	text, _, _ := strings.Cut(result.Text, supervisorNote)
	if !runsCommand(call.Tool) {
		if result.IsError {
			return s.remedy(text)
		}
		return ""
	}
	for range 8 { // they are the last lines
		at := strings.LastIndexByte(text, '\n')
		hint, ok := strings.CutPrefix(text[at+1:], "[hint: ")
		if !ok || at < 0 {
			break
		}
		lines, text = "  "+s.Hint(strings.TrimSuffix(hint, "]"))+lines, text[:at]
	}
	return lines
}

// remedy is the second line of a refusal, if that is about a flag.
func (s Style) remedy(refusal string) string {
	first, rest, _ := strings.Cut(refusal, "\n")
	if second := firstLine(rest); strings.HasPrefix(first, "cannot ") && strings.Contains(second, "--allow-") {
		return "  " + s.Hint(second)
	}
	return ""
}

// Hint shows why the sandbox refused something, less what is meant for the model.
func (s Style) Hint(text string) string {
	text, _, _ = strings.Cut(text, " The model can ask")
	return s.paint(caution, "hint:") + " " + Clip(Line(text), 1000) + "\n"
}

// commandFailure is how a command ended, and the last line that it printed. The
// shell's result ends with notes in brackets: the ending, and perhaps a hint.
func commandFailure(text string) string {
	output, _, _ := strings.Cut(text, supervisorNote)
	output, _, _ = strings.Cut(output, "\n[hint: ")
	at := strings.LastIndex(output, "\n[")
	if at < 0 {
		return firstLine(text)
	}
	ending, _, _ := strings.Cut(output[at+len("\n["):], "]")
	ending, _, _ = strings.Cut(ending, ";") // what follows is advice to the model
	output = strings.TrimSpace(strings.TrimPrefix(output[:at], "(no output)"))
	return joinSet(": ", ending, strings.TrimSpace(output[strings.LastIndexByte(output, '\n')+1:]))
}
