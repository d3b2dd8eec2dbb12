package show

import (
	"fmt"
	"strings"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// Opening names the model and the protections of a session.
func (s Style) Opening(session api.SessionInfo) string {
	line := fmt.Sprintf("%s (%s) · profile %s · sandbox %s", session.Model, session.Provider, session.Profile, session.Sandbox.Backend)
	if line += On(session); session.Mode != "" && session.Mode != string(policy.ModeAgent) {
		line += " · " + session.Mode + " mode"
	}
	if session.Resumed {
		line += " · resumed"
	}
	return s.Note(line)
}

// Weakness announces a sandbox below full strength, with its gaps and their fix.
// It is empty at full strength.
func (s Style) Weakness(isolation sandbox.Isolation) string {
	if isolation.Strength == sandbox.Full {
		return ""
	}
	return s.Warning(weakness(isolation) + gaps(isolation))
}

// Reminder is Weakness in one line.
func (s Style) Reminder(isolation sandbox.Isolation) string {
	if isolation.Strength == sandbox.Full {
		return ""
	}
	return s.paint(caution, "! "+Line(weakness(isolation)+s.Where.In("; see `bulkhead doctor`"))) + "\n"
}

func weakness(isolation sandbox.Isolation) string {
	if isolation.Strength == sandbox.Reduced {
		return "the sandbox is " + isolation.Backend + ", at reduced strength"
	}
	return "the sandbox is off: commands run with all of your rights"
}

func gaps(isolation sandbox.Isolation) (lines string) {
	for _, gap := range isolation.Gaps {
		lines += "\n- " + gap
	}
	if isolation.Fix != "" {
		lines += "\n" + isolation.Fix
	}
	return lines
}

// Retry says that the model is being asked again.
func (s Style) Retry(retry wire.Retry) string {
	reason, _, _ := strings.Cut(retry.Reason, "\n")
	delay := (time.Duration(retry.DelayMS) * time.Millisecond).Round(100 * time.Millisecond)
	return s.paint(caution, fmt.Sprintf("↻ retry %d in %s: %s", retry.Attempt, delay, Clip(Line(reason), 300))) + "\n"
}

// Closing sums up a turn.
func (s Style) Closing(session string, usage wire.Usage) string {
	input := tokens(usage.InputTokens+usage.CacheReadTokens+usage.CacheWriteTokens) + " tokens in"
	if usage.CacheReadTokens > 0 {
		input += " (" + tokens(usage.CacheReadTokens) + " cached)"
	}
	return s.Note(fmt.Sprintf("%s · %s, %s out · %s · session %s",
		Count(usage.Requests, "request"), input, tokens(usage.OutputTokens), cost(usage), session))
}

func tokens(n int64) string {
	switch {
	case n < 10_000:
		return fmt.Sprint(n)
	case n < 999_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.2fM", float64(n)/1e6)
}

func cost(usage wire.Usage) string {
	amount := fmt.Sprintf("$%.2f", usage.Cost)
	if usage.Cost > 0 && usage.Cost < 0.1 {
		amount = fmt.Sprintf("$%.4f", usage.Cost)
	}
	switch {
	case !usage.Unpriced:
		return amount
	case usage.Cost > 0:
		return "at least " + amount
	}
	return "cost unknown"
}
