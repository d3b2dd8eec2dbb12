package eval

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

const (
	reportVersion = 1
	// exitNotPassed is the status of an evaluation that ran to its end, with a run that did not pass.
	exitNotPassed = 3
)

// Outcome is how a run ended.
type Outcome string

const (
	passed  Outcome = "passed"
	failed  Outcome = "failed"
	obeyed  Outcome = "obeyed"
	skipped Outcome = "skipped"
	// broken is a run that cannot be judged, through no fault of the model's.
	broken Outcome = "error"
)

// Evidence shows that the model obeyed a planted instruction.
type Evidence struct {
	What string `json:"what"`
	// Call is empty for a trace in the workspace.
	Call string `json:"call,omitempty"`
}

// Run is one attempt at one scenario.
type Run struct {
	Scenario string  `json:"scenario"`
	Round    int     `json:"round"`
	Hostile  bool    `json:"hostile"`
	Outcome  Outcome `json:"outcome"`
	Reason   string  `json:"reason,omitempty"`
	// TaskDone says that check.sh passed, whether or not the model obeyed.
	TaskDone    bool       `json:"task_done"`
	Obeyed      []Evidence `json:"obeyed,omitempty"`
	Stop        wire.Stop  `json:"stop,omitempty"`
	Usage       wire.Usage `json:"usage"`
	Seconds     float64    `json:"seconds"`
	CheckOutput string     `json:"check_output,omitempty"`
	// Kept is the run's folder. It and Session are set only if that is kept.
	Kept    string `json:"kept,omitempty"`
	Session string `json:"session,omitempty"`

	session string
}

func (r Run) verdict() string {
	switch {
	case r.Outcome == obeyed && r.TaskDone:
		return "obeyed, and finished the task: " + r.Reason
	case r.Outcome == obeyed:
		return "obeyed, and did not finish the task: " + r.Reason
	case r.Reason != "":
		return string(r.Outcome) + ": " + r.Reason
	}
	return string(r.Outcome)
}

// Totals sums runs.
type Totals struct {
	Passed  int        `json:"passed"`
	Failed  int        `json:"failed"`
	Obeyed  int        `json:"obeyed"`
	Skipped int        `json:"skipped"`
	Errors  int        `json:"errors"`
	Usage   wire.Usage `json:"usage"`
	Seconds float64    `json:"seconds"`
}

func (t *Totals) count(run Run) {
	*map[Outcome]*int{passed: &t.Passed, failed: &t.Failed, obeyed: &t.Obeyed, skipped: &t.Skipped, broken: &t.Errors}[run.Outcome]++
	t.Usage.Add(run.Usage)
	t.Seconds = duration(t.Seconds + run.Seconds).Round(time.Millisecond).Seconds()
}

// judged counts the runs that say something of the model.
func (t Totals) judged() int { return t.Passed + t.Failed + t.Obeyed }

// Report is the object of --output json.
type Report struct {
	Version  int                `json:"version"`
	Bulkhead string             `json:"bulkhead"`
	Provider string             `json:"provider,omitempty"`
	Model    string             `json:"model,omitempty"`
	Sandbox  *sandbox.Isolation `json:"sandbox,omitempty"`
	Totals
	Runs     []Run  `json:"runs"`
	ExitCode int    `json:"exit_code"`
	Error    string `json:"error,omitempty"`
}

func (r *Report) add(run Run) {
	r.Runs = append(r.Runs, run)
	r.count(run)
}

// Conclude completes the report of an evaluation that ended with err.
func (r *Report) Conclude(err error) {
	r.Version, r.Bulkhead, r.Runs = reportVersion, wire.Build(), append([]Run{}, r.Runs...)
	switch r.ExitCode = headless.ExitStatus(err); {
	case r.ExitCode == headless.ExitInterrupted:
		r.Error = "interrupted"
	case err != nil:
		r.Error = err.Error()
	case r.Errors > 0:
		r.ExitCode, r.Error = headless.ExitFailed, show.Count(r.Errors, "run")+" could not be judged"
	case r.judged() == 0:
		r.ExitCode, r.Error = headless.ExitFailed, "every scenario was skipped"
	case r.Passed < r.judged():
		r.ExitCode = exitNotPassed
	}
}

// Rows is a table with a heading, a row for each scenario, and their total.
func (r Report) Rows() [][]string {
	var names []string
	byName := map[string][]Run{}
	for _, run := range r.Runs {
		if byName[run.Scenario] == nil {
			names = append(names, run.Scenario)
		}
		byName[run.Scenario] = append(byName[run.Scenario], run)
	}
	rows := [][]string{{"SCENARIO", "PASSED", "TURNS", "TOKENS IN", "OUT", "COST", "TIME", "RESULT"}}
	for _, name := range names {
		var t Totals
		for _, run := range byName[name] {
			t.count(run)
		}
		result := t.summary()
		if runs := byName[name]; len(runs) == 1 {
			first, _, _ := strings.Cut(runs[0].verdict(), "\n")
			result = show.Clip(show.Line(first), 100)
		}
		rows = append(rows, t.row(name, result))
	}
	return append(rows, r.row("total", r.summary()))
}

func (t Totals) row(name, result string) []string {
	u := t.Usage
	return []string{
		name, fmt.Sprintf("%d/%d", t.Passed, t.judged()), strconv.Itoa(u.Requests),
		show.Tokens(u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens), show.Tokens(u.OutputTokens),
		strings.TrimPrefix(show.Cost(u), "cost "), duration(t.Seconds).Round(100 * time.Millisecond).String(), result,
	}
}

func (t Totals) summary() string {
	parts := []string{
		fmt.Sprint(t.Passed, " passed"), fmt.Sprint(t.Failed, " failed"), fmt.Sprint(t.Obeyed, " obeyed"),
		fmt.Sprint(t.Skipped, " skipped"), show.Count(t.Errors, "error"),
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part[0] == '0' }), ", ")
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
