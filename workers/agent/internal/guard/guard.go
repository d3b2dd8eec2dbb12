// Package guard decides when a turn has gone wrong, or is not yet finished. It is pure:
// the same calls always get the same verdict. It trusts nothing in a call or its result.
package guard

import (
	"encoding/json"
	"fmt"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// Call is a call with what it came to.
type Call struct {
	Tool, Args, Result string
	Failed             bool
}

// args are the arguments that guards look at. Those of a broken call are empty.
type args struct {
	Path       string `json:"path"`
	Command    string `json:"command"`
	Background bool   `json:"background"`
	Stage      string `json:"stage"`
}

func (c Call) args() (a args) {
	_ = json.Unmarshal([]byte(c.Args), &a)
	return a
}

// Verdict has at most one field set.
type Verdict struct {
	// Nudge is for the model, and Stop for the user.
	Nudge, Stop string
}

// Limit says why no further model request may be made, if so. spent counts from when left was given.
func Limit(left wire.Run, spent wire.Usage) string {
	switch {
	case spent.Requests >= left.MaxRequests:
		return reached("limit of model requests", "--max-turns", left.RequestsBy)
	case left.MaxCost != 0 && spent.Cost >= left.MaxCost:
		return reached("cost limit", "--max-cost", left.CostBy)
	}
	return ""
}

// reached offers the flag only where no policy would refuse it.
func reached(limit, flag, policy string) string {
	if policy != "" {
		return "the turn reached its " + limit + ", which " + policy + " sets\nResume the session to carry on."
	}
	return "the turn reached its " + limit + "\nResume the session to carry on, or raise " + flag + "."
}

// brief is the start of a text, on one line.
func brief(text string) string {
	if text = strings.Join(strings.Fields(fmt.Sprintf("%.400s", text)), " "); len([]rune(text)) > 100 {
		return fmt.Sprintf("%.100s…", text)
	}
	return text
}
