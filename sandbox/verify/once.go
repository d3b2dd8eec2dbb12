package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

// pass is the record of a quick check that found every wall. It counts only while all of it is still so.
type pass struct {
	Version int    `json:"version"`
	Build   string `json:"build"`
	System  string `json:"system"`
	// These tell apart the builds that have no name of their own.
	Size    int64     `json:"program_size"`
	Changed time.Time `json:"program_changed"`
}

func (p pass) encode() []byte {
	text, _ := json.Marshal(p) // a file's time has four digits in its year, or this matches no record
	return append(text, '\n')
}

// Once is the last step of a Probe that has set facts.Isolation. It runs the
// quick checks, unless this build has passed them on this version of the system.
// If one neither holds nor is among the gaps, the error is a *sandbox.Unavailable.
// A pass is kept in facts.CacheDir itself, which no worker gets; a failure is not kept.
//
// The checks call b.Probe again, and there Once does nothing.
func Once(ctx context.Context, b sandbox.Backend, facts sandbox.Facts, q sandbox.Query) error {
	// A launcher that is asked to verify serves no session, and is to show all that is wrong.
	if ctx.Value(checking{}) != nil || q.Options[sandbox.VerifyOption] != "" {
		return nil
	}
	program, err := os.Stat(q.Program)
	if err != nil {
		return err
	}
	system, err := systemVersion()
	if err != nil {
		return fmt.Errorf("cannot tell this system's version: %w", err)
	}
	file, want := filepath.Join(facts.CacheDir, "verified-"+b.Name()+".json"), pass{1, wire.Build(), system, program.Size(), program.ModTime().UTC()}.encode()
	if got, _ := os.ReadFile(file); len(want) > 1 && bytes.Equal(got, want) {
		return nil
	}
	report := Run(ctx, b, facts, q, Quick)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if faults := slices.Concat(report.With(sandbox.Missing), report.With(sandbox.Unproven)); !report.OK() || len(faults) > 0 {
		return refusal(b.Name(), report.Problem, faults)
	}
	_ = os.WriteFile(file, want, 0o600) // with none, or half of one, the checks run again
	return nil
}

func refusal(backend, problem string, faults []sandbox.Check) error {
	const shown = 3
	var said []string
	for _, c := range faults[:min(len(faults), shown)] {
		said = append(said, fmt.Sprintf("%q is %s", c.Name, c.Verdict))
	}
	if len(faults) > shown {
		said = append(said, fmt.Sprintf("and %d more", len(faults)-shown))
	}
	reason := "its walls failed their first check on this machine: " + strings.Join(said, ", ")
	if problem != "" {
		reason = "its walls could not be checked: " + problem
	}
	return &sandbox.Unavailable{Backend: backend, Reason: reason,
		Fix: fmt.Sprintf("`bulkhead doctor --verify --sandbox %s` shows every check. Please report its output.", backend)}
}
