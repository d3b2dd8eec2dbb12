package guard

import (
	"cmp"
	"fmt"
	"strings"
)

// MaxGoalRounds is how often a goal that is not met sends the model back in one turn.
const MaxGoalRounds = 5

// Standing is how a goal was judged.
type Standing int

// The judgements. Unclear is an answer that is none of the others.
const (
	Unclear Standing = iota
	Met
	Unmet
	// Blocked is a goal that only the user can take further.
	Blocked
)

// Judgement reads the judge's answer, which begins with MET, NOT MET or BLOCKED.
func Judgement(answer string) (_ Standing, reason string) {
	const marks = " \t\r\n*_`#>\"':.,-–—"
	if _, after, thought := strings.Cut(answer, "</think>"); thought {
		answer = after
	}
	answer = strings.TrimLeft(answer, marks)
	for word, standing := range map[string]Standing{"MET": Met, "NOT MET": Unmet, "NOT_MET": Unmet, "UNMET": Unmet, "BLOCKED": Blocked} {
		if len(answer) < len(word) || !strings.EqualFold(answer[:len(word)], word) {
			continue
		}
		rest := answer[len(word):]
		// "Met half of it" is a sentence, and no verdict.
		if after := strings.TrimLeft(rest, " \t"); standing == Met && !strings.HasPrefix(answer, word) && after != "" && strings.TrimLeft(after, marks) == after {
			continue
		}
		if rest == "" || strings.TrimLeft(rest, marks) != rest {
			reason = strings.Join(strings.Fields(fmt.Sprintf("%.600s", strings.TrimLeft(rest, marks))), " ")
			return standing, cmp.Or(reason, "No reason was given.")
		}
	}
	return Unclear, ""
}

// Pursue reports whether a goal sends the model back. idle says that it made no call after the last time.
func Pursue(standing Standing, rounds int, idle bool) bool {
	return standing == Unmet && rounds < MaxGoalRounds && (rounds == 0 || !idle)
}
