package catalog

// TerminalArgs are the arguments of terminal.
type TerminalArgs struct {
	Command string `json:"command" jsonschema:"The command line."`
}

// JobOutputArgs are the arguments of job_output.
type JobOutputArgs struct {
	Job int `json:"job" jsonschema:"The job's number."`
}

// JobInputArgs are the arguments of job_input.
type JobInputArgs struct {
	Job  int    `json:"job" jsonschema:"The job's number."`
	Text string `json:"text" jsonschema:"What to type."`
}

// JobStopArgs are the arguments of job_stop.
type JobStopArgs struct {
	Job int `json:"job" jsonschema:"The job's number."`
}
