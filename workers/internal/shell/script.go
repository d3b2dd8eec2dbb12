package shell

import (
	"fmt"
	"strings"
)

// Script is a command line that Bulkhead runs for the user, with no terminal.
type Script struct {
	Line string
	// Env is added to the worker's environment.
	Env   []string
	Input []byte
	// Keep is how many bytes of each output are kept, from its start.
	Keep int
}

// Ended is how a Script ended, and what it printed, as plain text.
type Ended struct {
	// Code is the exit status as a shell gives it, and Ending the same in words.
	Code           int
	Ending         string
	Stdout, Stderr string
}

// head keeps the start of an output.
type head struct {
	limit, dropped int
	kept           []byte
}

func (h *head) add(p []byte) {
	n := min(len(p), h.limit-len(h.kept))
	h.kept, h.dropped = append(h.kept, p[:n]...), h.dropped+len(p)-n
}

func (h *head) text() string {
	text := strings.ToValidUTF8(string(h.kept), "\uFFFD")
	if h.dropped > 0 {
		text += fmt.Sprintf("\n[%d bytes left out]", h.dropped)
	}
	return text
}
