package guard

import (
	"fmt"
	"hash/fnv"
	"io"
	"slices"
	"strings"
)

// How often a pattern occurs before the model is nudged. It is stopped after grace more.
const (
	sameResult  = 4
	sameFailure = 3
	sameCycle   = 3
	grace       = 2

	longestCycle = 3
	remembered   = longestCycle * (sameCycle + grace)
)

// Round is one answer's calls, reduced to what tells it from another.
type Round struct {
	sum uint64
	// failed says that every call did, and waits that one was a wait for something else to happen.
	failed, waits bool
	tool          string
}

// NewRound sums up one answer's calls, of which there is at least one.
func NewRound(calls []Call) Round {
	round, hash := Round{failed: true, tool: calls[0].Tool}, fnv.New64a()
	for _, c := range calls {
		for _, part := range []string{c.Tool, c.Args, c.Result} {
			_, _ = io.WriteString(hash, part+"\x00")
		}
		round.failed, round.waits = round.failed && c.Failed, round.waits || waits(c)
	}
	round.sum = hash.Sum64()
	return round
}

func waits(c Call) bool {
	switch c.Tool {
	case "job_output": // one that fails is of a job that has ended
		return !c.Failed
	case "bash":
		return strings.Contains(c.Args, "sleep") && sleeps(c.args().Command)
	}
	return false
}

// Remember adds a round to those that Stuck needs. Polling is not being stuck, so a wait forgets all before it.
func Remember(rounds []Round, next Round) []Round {
	if next.waits {
		return nil
	}
	return append(slices.Clone(rounds[max(0, len(rounds)-remembered+1):]), next)
}

// Stuck looks for rounds that repeat, alone or in a cycle, with the very same results.
func Stuck(rounds []Round) Verdict {
	for period := 1; period <= longestCycle && period < len(rounds); period++ {
		length := period
		for i := len(rounds) - 1; i >= period && rounds[i] == rounds[i-period]; i-- {
			length++
		}
		last := rounds[len(rounds)-1]
		enough, what := sameCycle, fmt.Sprintf("gone through the same %d steps %d times, with the same results", period, length/period)
		if period == 1 && last.failed {
			enough, what = sameFailure, fmt.Sprintf("made the same failing call to %s %d times", last.tool, length)
		} else if period == 1 {
			enough, what = sameResult, fmt.Sprintf("made the same call to %s %d times, with the same result", last.tool, length)
		}
		switch {
		case length >= period*(enough+grace):
			return Verdict{Stop: "the model is stuck: it has " + what + "\nResume the session with a hint, or try another model."}
		case length == period*enough:
			return Verdict{Nudge: "You have " + what + ". Doing so again will change nothing, and will end the turn. Try another way, or stop and say what blocks you."}
		case length > period*enough:
			return Verdict{}
		}
	}
	return Verdict{}
}
