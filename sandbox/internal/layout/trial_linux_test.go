package layout

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/sandbox"
)

// machine counts its trials, and answers each with found and err.
type machine struct {
	t      *testing.T
	dir    string
	query  sandbox.Query
	found  Found
	err    error
	trials int
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, dir: t.TempDir(), found: Found{Overlays: true, Sizes: true}}
	m.install("first")
	return m
}

func (m *machine) install(name string) {
	m.query.Program = filepath.Join(m.dir, name)
	if err := os.WriteFile(m.query.Program, nil, 0o700); err != nil {
		m.t.Fatal(err)
	}
}

// try wants this many trials to have been run by its end.
func (m *machine) try(what string, want int) *Trial {
	m.t.Helper()
	trial, err := Try(m.t.Context(), sandbox.Facts{Home: filepath.Join(m.dir, "home")}, m.query, "mock", func(context.Context) (Found, error) {
		m.trials++
		return m.found, m.err
	})
	if m.trials != want || !errors.Is(err, m.err) || err == nil && trial.Found != m.found {
		m.t.Fatalf("%s: %d trials, want %d; got %+v, %v", what, m.trials, want, trial, err)
	}
	return trial
}

func TestATrialThatWorkedIsNotRepeated(t *testing.T) {
	m := newMachine(t)
	m.try("at first", 1)
	m.try("again", 1)
	m.install("second")
	m.found.Overlays = false
	m.try("with another program", 2)
	m.try("and again", 2)
	m.query.TryAll, m.err = true, &sandbox.Unavailable{Backend: "mock"}
	m.try("for doctor", 3)
	m.query.TryAll = false
	m.try("after it failed for doctor", 4)
	m.found, m.err = Found{}, nil
	m.try("without sizes", 5)
	m.try("still without", 6)
}

func TestARememberedTrialThatNoLongerWorksIsTheReasonAndIsForgotten(t *testing.T) {
	m, cause := newMachine(t), errors.New("a folder is gone")
	m.try("at first", 1)
	if err := m.try("again", 1).Explain(t.Context(), cause); !errors.Is(err, cause) {
		t.Errorf("while the trial works: got %v", err)
	}
	m.try("after a failed start", 3)
	remembered := m.try("again", 3)
	m.err = &sandbox.Unavailable{Backend: "mock", Reason: "no namespaces", Fix: "Allow them."}
	if err := remembered.Explain(t.Context(), cause); !errors.Is(err, m.err) || !strings.Contains(err.Error(), "Allow them.") {
		t.Errorf("got %v", err)
	}
	m.try("the next start", 5)
}

func TestOnlyAWholeRecordOfTheseCircumstancesIsRecalled(t *testing.T) {
	for text, want := range map[string]Found{
		"1 c0de true\n": {true, true}, "1 c0de false\n": {false, true},
		"1 c0de tr": {}, "1 f00d true\n": {}, "2 c0de true\n": {}, "": {},
	} {
		if got, ok := recall(text, []byte{0xc0, 0xde}); got != want || ok != want.Sizes {
			t.Errorf("%q: got %+v, %t", text, got, ok)
		}
	}
}
