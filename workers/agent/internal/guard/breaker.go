package guard

import (
	"fmt"
	"time"
)

// The circuit breaker counts answers in a row in which every call failed.
const (
	firstWarning = 6
	lastWarning  = 20
	breakAt      = 30
)

// Failures is the breaker's count after one more round.
func Failures(before int, next Round) int {
	if next.failed {
		return before + 1
	}
	return 0
}

// Breaker ends a turn in which nothing works, however the calls differ.
func Breaker(failures int) Verdict {
	switch {
	case failures >= breakAt:
		return Verdict{Stop: fmt.Sprintf("every call has failed in the model's last %d answers\nMend the cause, or resume the session with a hint.", failures)}
	case failures == firstWarning || failures == lastWarning:
		return Verdict{Nudge: fmt.Sprintf("Every call has failed in your last %d answers, and at %d the turn ends. "+
			"Work out the cause before you try again, or stop and say what blocks you.", failures, breakAt)}
	}
	return Verdict{}
}

// Patience bounds the retries of a request that there is a good way to do without. The zero value is no bound.
type Patience struct {
	Retries int
	Delay   time.Duration
}

var (
	// BeforeFallback is for the main model, when another can take over.
	BeforeFallback = Patience{2, 10 * time.Second}
	// ForSummary is for a summary, in place of which there is a digest.
	ForSummary = Patience{3, 30 * time.Second}
	// AfterAnswer is for a request that only checks on an answer already given.
	AfterAnswer = Patience{1, time.Second}
)

// Allows reports whether a retry, counted from 1, is worth its delay.
func (p Patience) Allows(retry int, delay time.Duration) bool {
	return p == Patience{} || retry <= p.Retries && delay <= p.Delay
}
