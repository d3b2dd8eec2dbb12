package show

import (
	"strings"

	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// These are the words alone, safe and unpainted, for a surface with a layout of its own.

// Subject is what a call is about, on one line.
func Subject(call api.Call, workspace string) string { return subject(call, workspace) }

// Tokens is a short form of a number of tokens.
func Tokens(n int64) string { return tokens(n) }

// Cost is an amount of money, or says that it is not known.
func Cost(usage wire.Usage) string { return cost(usage) }

// Images mentions those of a result, which no terminal shows. It is empty if there are none.
func Images(result api.Result) string {
	if result.Images == 0 {
		return ""
	}
	return Count(result.Images, "image") + " for the model"
}

// Weakness names a sandbox below full strength, and on later lines its gaps and their fix.
func Weakness(isolation sandbox.Isolation) string {
	if isolation.Strength == sandbox.Full {
		return ""
	}
	return Line(weakness(isolation)) + Prose(gaps(isolation))
}

// Output parts a command's result into what it printed and how it failed. What diagnostics
// or a language server found counts as printed. Neither is safe yet, and both are empty for other tools.
func Output(call api.Call, result api.Result) (printed, ending string) {
	printed, _, _ = strings.Cut(result.Text, supervisorNote)
	if call.Tool == "diagnostics" || call.Tool == "lsp" || call.Tool == "lsp_rename" {
		return strings.TrimSpace(printed), ""
	} else if !runsCommand(call.Tool) {
		return "", ""
	}
	printed, _, _ = strings.Cut(printed, "\n[hint: ")
	printed = "\n" + strings.TrimRight(printed, "\n")
	if at := strings.LastIndexByte(printed, '\n'); result.IsError && strings.HasPrefix(printed[at:], "\n[") && strings.HasSuffix(printed, "]") {
		ending, _, _ = strings.Cut(printed[at+len("\n["):len(printed)-1], ";")
		printed = printed[:at]
	}
	return strings.Trim(strings.TrimPrefix(printed, "\n(no output)"), "\n"), ending
}

// Question is what an approval asks, and all that it is about: the lines of a
// command or of arguments, or else a unified diff. Those two are not yet safe.
func Question(call api.Call, approval api.Approval, workspace string) (title string, lines []string, diff string) {
	title, body := question(call, workspace)
	if approval.Access != nil {
		title, body = widening(call, *approval.Access)
	} else if call.Change != nil && call.Change.Diff != "" {
		return title, nil, call.Change.Diff
	}
	for _, line := range body {
		lines = append(lines, line.text)
	}
	return title, lines, ""
}
