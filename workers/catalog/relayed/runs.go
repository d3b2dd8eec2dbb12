package relayed

import "time"

// ServiceRuns takes a RunsRequest, and answers with a RunsAnswer. It lets servers agree on who runs a
// scheduled job. The store knows a job only by a key, and nothing in an answer says what is to be run.
const ServiceRuns = "runs"

// RunLease is how long a run holds its job after it was last heard of.
const RunLease = time.Minute

// ClockFault is how far ahead of the present a job's progress must be to count as the work of a wrong clock, and be disregarded.
const ClockFault = 24 * time.Hour

// Run is one run of a job.
type Run struct {
	ID     string `json:"id"`
	Server string `json:"server"`
	// Due is the time in the schedule. It is zero for a run that was asked for.
	Due     time.Time  `json:"due,omitzero"`
	Started time.Time  `json:"started"`
	Ended   time.Time  `json:"ended,omitzero"`
	Session string     `json:"session,omitempty"`
	Outcome RunOutcome `json:"outcome"`
	Reason  string     `json:"reason,omitempty"`
	Cost    float64    `json:"cost_usd"`
}

// RunOutcome is how a run stands.
type RunOutcome string

// The outcomes. RunRefused is done, but with calls that wanted an approval. RunLost was never heard to end.
const (
	RunRunning     RunOutcome = "running"
	RunDone        RunOutcome = "done"
	RunRefused     RunOutcome = "refused"
	RunLimit       RunOutcome = "limit"
	RunFailed      RunOutcome = "failed"
	RunInterrupted RunOutcome = "interrupted"
	RunLost        RunOutcome = "lost"
	RunMissed      RunOutcome = "missed"
)

// RunsRequest does what it has, in this order.
type RunsRequest struct {
	Job string `json:"job,omitempty"`
	// Update renews the lease of a run that is running, and gives up that of any other.
	Update *Run `json:"update,omitempty"`
	// Claim asks to begin one.
	Claim *Run `json:"claim,omitempty"`
	// List names jobs whose latest runs are wanted.
	List []string `json:"list,omitempty"`
}

// RunsAnswer answers a RunsRequest.
type RunsAnswer struct {
	// Held says that the updated run still held its job.
	Held  bool  `json:"held,omitempty"`
	Claim Claim `json:"claim,omitempty"`
	// Runs are by job, the latest first.
	Runs map[string][]Run `json:"runs,omitempty"`
}

// Claim is the answer to one.
type Claim string

// ClaimSettled says that this time has been dealt with, and ClaimBusy that another run holds the job.
const (
	ClaimGranted Claim = "granted"
	ClaimSettled Claim = "settled"
	ClaimBusy    Claim = "busy"
)
