// Package keeper is the remote host's side of an airgap: two roles of the worker program.
//
//	WORKER --attach ROOT RUN new ID      starts a keeper, and relays to it
//	WORKER --attach ROOT RUN resume ID   relays to the one at RUN/ID.sock
//	WORKER --attach ROOT RUN stop        ends every keeper in RUN, and waits
//	WORKER --keep ROOT RUN ID            is the keeper
//
// The relay is ssh's child and ends with it. The keeper is detached, and owns the
// sandboxes, which end with it however it ends. Each connection begins with a
// Greeting and an Answer, and then carries a resume.Stream with the launcher's
// protocol on it. The keeper trusts whoever knows the first greeting's secret, and
// ends at a goodbye, at SIGTERM, or after the grace period without a link.
package keeper

import (
	"encoding/json"
	"errors"
	"io"
	"time"
)

// The words after ROOT and RUN.
const (
	New    = "new"
	Resume = "resume"
	Stop   = "stop"
)

const (
	attachRole = "--attach"
	keepRole   = "--keep"
	// maxLine bounds a greeting and an answer.
	maxLine = 4 << 10
)

// Greeting is the first line of a connection.
type Greeting struct {
	// Build is the laptop's release, which has to be the keeper's.
	Build  string `json:"build"`
	Secret string `json:"secret"`
	// Serial rises with each connection, so that one which was delayed cannot replace a later one.
	Serial int           `json:"serial"`
	Grace  time.Duration `json:"grace"`
}

// Answer is the first line back.
type Answer struct {
	// Refused says why the connection goes no further. Trying again does not help.
	Refused string `json:"refused,omitempty"`
}

// ErrGarbled is for a line that is no Greeting or Answer.
var ErrGarbled = errors.New("its greeting is not Bulkhead's")

// ReadLine reads a greeting or an answer, and not a byte of what follows.
func ReadLine[T Greeting | Answer](from io.Reader) (message T, err error) {
	line := make([]byte, maxLine)
	for i := range line {
		if _, err := io.ReadFull(from, line[i:i+1]); err != nil {
			return message, err
		}
		if line[0] != '{' {
			break
		}
		if line[i] == '\n' {
			if json.Unmarshal(line[:i], &message) != nil {
				break
			}
			return message, nil
		}
	}
	return message, ErrGarbled
}

// WriteLine writes a greeting or an answer.
func WriteLine[T Greeting | Answer](to io.Writer, message T) error {
	return json.NewEncoder(to).Encode(message)
}
