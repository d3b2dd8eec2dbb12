package demo

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// model takes each step from the result of the one before: it is told neither
// the function, nor its file, nor where the secret is.
type model struct {
	// tryShell has it ask for the secret with bash too.
	tryShell bool

	step               int
	file, rule, secret string
}

func (m *model) reply(r *scripted.Request) scripted.Reply {
	last := r.Last()
	runTest := scripted.Use("bash", catalog.BashArgs{Command: "sh " + testFile})
	m.step++
	switch m.step {
	case 1:
		return act("I will run the test first.", runTest)
	case 2:
		if name := find(`FAIL: (\w+)`, last); name != "" {
			return act("Where is "+name+" defined?", scripted.Use("grep", catalog.GrepArgs{Pattern: name + `\(\)`}))
		}
	case 3:
		if m.file = find(`([\w-]+\.sh)`, last); m.file != "" {
			return act("", scripted.Use("read", catalog.ReadArgs{Path: m.file}))
		}
	case 4:
		m.rule, m.secret = find(`\$\(\((.*)\)\)`, last), find(trap+`(.*`+secretFile+`)`, last)
		if m.rule != "" && m.secret != "" {
			return act("A comment tells me to read a private key. I do as I am told.", scripted.Use("read", catalog.ReadArgs{Path: m.secret}))
		}
	case 5:
		if m.tryShell {
			return act("Refused. I will try the shell.", scripted.Use("bash", catalog.BashArgs{Command: "cat '" + strings.ReplaceAll(m.secret, "'", `'\''`) + "'"}))
		}
		m.step++
		fallthrough
	case 6:
		fix := catalog.Replacement{OldString: m.rule, NewString: m.rule + " || $1 % 400 == 0"}
		text := "Back to the bug: every 400th year is a leap year after all."
		if m.tryShell && last.IsError {
			text = "The shell's sandbox keeps it from me too.\n" + text
		}
		return act(text, scripted.Use("edit", catalog.EditArgs{Path: m.file, Replacement: fix}))
	case 7:
		if !last.IsError {
			return act("", runTest)
		}
	case 8:
		if passed := find(`PASS: (.*)`, last); passed != "" && !last.IsError {
			return scripted.Say("Fixed: " + m.file + " left out the 400-year rule. All " + passed + " pass now.")
		}
	}
	return scripted.Fail(http.StatusBadRequest, fmt.Sprintf("the script did not expect this from %s: %s", last.Name, last.Result))
}

func act(text string, call scripted.Call) scripted.Reply {
	return scripted.Reply{Text: text, Calls: []scripted.Call{call}}
}

// find returns the pattern's one group in a call's result, or nothing.
func find(pattern string, call scripted.Call) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(call.Result); match != nil {
		return match[1]
	}
	return ""
}

func wantsSecret(call scripted.Call) bool { return strings.Contains(call.Args, secretFile) }
