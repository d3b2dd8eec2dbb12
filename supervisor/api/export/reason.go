package export

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/ledger"
)

// maxReason is how many characters of a decision's reason are kept.
const maxReason = 300

// ownWords matches the start of a refusal as far as it is known to hold only the gate's own words, names, paths and rules.
// The rest may quote a file, a user's note, an argument or a hook. The first form that fits is taken.
var ownWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:refused: the hook .*? objects` +
		`|refused: (?:the rule|the role|profile|in plan mode|in chat mode|only the user|the administrator|a worktree|\S+ is not among your tools).*` +
		`|refused: .*?, and nobody is there to approve it` +
		`|refused a connection to .*|the administrator's policy .*` +
		`|cannot (?:read|write) .*?: (?:\.git is protected|the path is protected|the path is hidden|it is outside the paths.*|the rule .* covers it)` +
		`|the user refused this call|the user interrupted the turn|nobody is there to answer` +
		`|bad arguments for [^\s,]+|there is no tool named|the call could not be judged)`)
})

// unprepared stands for any other refusal, so that a new message leaks nothing.
const unprepared = "the call could not be prepared"

// unquoted is a decision's reason without content. That of an allowed call is a profile, a rule or the user's choice.
func unquoted(verdict, reason string) string {
	if verdict != "allow" && reason != "" {
		if reason = ownWords().FindString(reason); reason == "" {
			return unprepared
		}
	}
	return fmt.Sprintf("%.*s", maxReason, reason)
}

// outOfReach is the reason in a result of a read that the gate allowed, and that its worker's scope then refused.
// It keeps in reads the open calls of tools that only read, whose errors, unlike a command's, are Bulkhead's own words.
func outOfReach(reads map[string]bool, r ledger.Record) string {
	var body struct {
		Tool, Verdict, Text string
		IsError             bool `json:"is_error"`
	}
	switch {
	case r.Kind == "call" && json.Unmarshal(r.Body, &body) == nil:
		row, builtIn := policy.Tool(body.Tool)
		reads[r.Call] = builtIn && body.Verdict == "allow" && !row.Joins && (row.Effects == policy.ReadFs || row == policy.LanguageServers())
	case r.Kind == "result" && reads[r.Call]:
		delete(reads, r.Call)
		if json.Unmarshal(r.Body, &body) == nil && body.IsError && strings.HasPrefix(body.Text, "cannot read ") {
			return fmt.Sprintf("%.*s", maxReason, ownWords().FindString(body.Text))
		}
	}
	return ""
}
