package catalog

import "bulkhead/workers/catalog/debuggers"

func debugTool() Tool {
	debug := tool[DebugArgs]("debug", "debugging")
	debug.Settings = []string{debuggers.Key}
	return debug
}

// DebugArgs are the arguments of debug.
type DebugArgs struct {
	Action      string       `json:"action" jsonschema:"launch, breakpoints, continue, step_over, step_in, step_out, pause, stack, variables, evaluate, output or stop."`
	Program     string       `json:"program,omitempty" jsonschema:"For launch: a source file, a Go package's folder or a binary."`
	Test        string       `json:"test,omitempty" jsonschema:"For launch: run the program's tests that match this name, or * for all."`
	Args        []string     `json:"args,omitempty"`
	Env         []string     `json:"env,omitempty" jsonschema:"Each NAME=value."`
	Adapter     string       `json:"adapter,omitempty" jsonschema:"go, python or one from the settings, if the program's name does not tell."`
	Breakpoints []Breakpoint `json:"breakpoints,omitempty" jsonschema:"Replaces all breakpoints, before the action."`
	Expression  string       `json:"expression,omitempty" jsonschema:"What to evaluate, or for variables, whose members to list."`
	Frame       int          `json:"frame,omitempty" jsonschema:"Its number in the stack."`
	Thread      int          `json:"thread,omitempty"`
	Wait        float64      `json:"wait,omitempty" jsonschema:"Seconds to wait for a stop: 30 by default, at most 180."`
}

// Breakpoint is a place at which a program stops.
type Breakpoint struct {
	At string `json:"at" jsonschema:"file:line, or a function's name."`
	If string `json:"if,omitempty" jsonschema:"A condition."`
}
