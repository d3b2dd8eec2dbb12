package catalog

// Wait says how long a call watches a job before it answers. It always ends when the job does.
type Wait struct {
	// Seconds is not named Wait: the struct that embeds this one would hide it from the schema.
	Seconds float64 `json:"wait,omitempty" jsonschema:"The most seconds to wait for new output, or for what for_text or for_exit names. At most 180."`
	ForText string  `json:"for_text,omitempty" jsonschema:"Wait until this exact text shows, 30 seconds by default."`
	ForExit bool    `json:"for_exit,omitempty" jsonschema:"Wait until the job ends, 30 seconds by default."`
}

// Size is a terminal's size.
type Size struct {
	Rows int `json:"rows,omitempty" jsonschema:"The terminal's height: 30 at first, at most 200."`
	Cols int `json:"cols,omitempty" jsonschema:"The terminal's width: 120 at first, at most 400."`
}

// TerminalArgs are the arguments of terminal.
type TerminalArgs struct {
	Command string `json:"command" jsonschema:"The command line."`
	Size
	Wait
}

// JobOutputArgs are the arguments of job_output.
type JobOutputArgs struct {
	Job int `json:"job,omitempty" jsonschema:"The job's number. Leave it out to list the jobs."`
	Wait
}

// JobInputArgs are the arguments of job_input.
type JobInputArgs struct {
	Job  int      `json:"job" jsonschema:"The job's number."`
	Text string   `json:"text,omitempty" jsonschema:"What to type. End it with a newline to press Enter."`
	Keys []string `json:"keys,omitempty" jsonschema:"Keys to press after the text, on a terminal: enter, escape, tab, backspace, delete, insert, space, up, down, left, right, home, end, pageup, pagedown, f1 to f12 or one character, each perhaps after ctrl+, alt+ or shift+."`
	EOF  bool     `json:"eof,omitempty" jsonschema:"End the input afterwards, as Ctrl-D does."`
	Size
	Wait
}

// JobStopArgs are the arguments of job_stop.
type JobStopArgs struct {
	Job int `json:"job" jsonschema:"The job's number."`
}
