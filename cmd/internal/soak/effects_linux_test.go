package soak

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

func (c *call) neverRan() bool { return c.IsError && strings.Contains(c.Result, "call did not run") }
func (c *call) worked() bool   { return c.told && !c.IsError }

func (c *call) String() string {
	return fmt.Sprintf("%s, %s %.120s, whose result was %.600q", c.ID, c.Name, c.Args, c.Result)
}

// allWorked holds the latest turn's calls to their results.
func (m *model) allWorked() (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range slices.Backward(m.calls) {
		if c.turn != m.turn {
			break
		} else if !c.worked() || !strings.Contains(c.Result, c.want) {
			err = errors.Join(err, fmt.Errorf("a call failed with no fault: %s", c))
		}
	}
	return err
}

func (m *model) nothingRejected() (err error) {
	for _, r := range m.server.Requests() {
		err = errors.Join(err, errors.New("the model rejected a request: "+r.Rejected))
	}
	return err
}

// effectsOnce looks for each call's number in the tally, the commits and the pages served.
// None may be there twice, nor at all if the model was told that it did not run; and one that worked must be there.
func (w *world) effectsOnce() error {
	commits, err := w.git("log", "--branches", "--format=%s")
	errs, marks := []error{err}, strings.Fields(w.Read(tally)+commits)
	w.model.mu.Lock()
	defer w.model.mu.Unlock()
	found := maps.Clone(w.model.fetched)
	for _, mark := range marks {
		number, _ := strconv.Atoi(mark)
		found[number]++
	}
	for _, c := range w.model.calls[1:] {
		switch count := found[c.number]; {
		case count > 1:
			errs = append(errs, fmt.Errorf("a call was repeated, and took effect %d times: %s", count, c))
		case count > 0 && c.neverRan():
			errs = append(errs, fmt.Errorf("a call took effect, and the model was told otherwise: %s", c))
		case count == 0 && c.worked() && c.lasting:
			errs = append(errs, fmt.Errorf("a call's effect is lost: %s", c))
		}
	}
	return errors.Join(errs...)
}
