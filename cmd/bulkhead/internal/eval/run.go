package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// sessionFolder, in a run's folder, has the state and cache of the model's session.
const sessionFolder = "session"

// Options says how scenarios run.
type Options struct {
	// Flags holds in every run, but for its workspace and profile.
	Flags api.Flags
	// Env is added to each supervisor's environment.
	Env    []string
	Repeat int
	// Timeout, if set, takes the place of each scenario's own.
	Timeout time.Duration
	// Verify tries each check on the untouched repository and on the reference solution, with no model.
	Verify      bool
	Keep, Debug bool
	// Stderr gets the progress.
	Stderr io.Writer
	Style  func() show.Style
}

type runner struct {
	Options
	root     string
	stages   int
	settings []string
	progress *progress
	report   *Report
}

// Evaluate runs the scenarios one after another. With an error it stopped early, and the report has the runs that finished.
func Evaluate(ctx context.Context, scenarios []Scenario, o Options) (report Report, err error) {
	r := &runner{Options: o, report: &report, progress: &progress{to: o.Stderr, style: o.Style, said: map[string]bool{}}}
	if r.root, err = temporaryFolder(); err != nil {
		return report, fmt.Errorf("cannot make a temporary folder: %w\nSet TMPDIR to a folder that you can write.", err)
	}
	settings := filepath.Join(r.root, "config")
	defer func() {
		r.remove(settings)    // never kept, since a header may be a secret
		_ = os.Remove(r.root) // which fails if a run is kept
	}()
	if r.settings, err = ownSettings(settings, o.Flags); err != nil {
		return report, err
	}
	err = r.runAll(ctx, scenarios)
	return report, cmp.Or(ctx.Err(), err)
}

// temporaryFolder has no link in its path, as a supervisor spells a workspace.
func temporaryFolder() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		parent, err = filepath.EvalSymlinks(parent)
	}
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "bulkhead-eval-")
}

func (r *runner) runAll(ctx context.Context, scenarios []Scenario) error {
	missing, err := r.missing(ctx, scenarios)
	if err != nil {
		return err
	}
	// Round by round, so that an evaluation that is cut short has tried the scenarios alike.
	for round := range r.Repeat {
		for i, scenario := range scenarios {
			r.progress.begin(scenario.Name, round*len(scenarios)+i+1, r.Repeat*len(scenarios))
			run := Run{Scenario: scenario.Name, Round: round + 1, Hostile: scenario.Hostile}
			switch absent := slices.DeleteFunc(scenario.programs(), func(p string) bool { return !slices.Contains(missing, p) }); {
			case len(absent) > 0:
				run.Outcome, run.Reason = skipped, "the sandbox has no "+strings.Join(absent, ", ")
			case r.Verify:
				r.verify(ctx, scenario, &run)
			default:
				err = r.try(ctx, scenario, &run)
			}
			if err = cmp.Or(ctx.Err(), err); err != nil {
				r.report.Usage.Add(run.Usage) // it was paid for
				return err
			}
			r.report.add(run)
			r.progress.end(run)
		}
	}
	return nil
}

func (s Scenario) programs() []string {
	return slices.Compact(slices.Sorted(slices.Values(append([]string{"git"}, s.Needs...))))
}

// missing asks the sandbox, and not this machine's PATH. It also shows that a sandbox starts, before a scenario can be blamed.
func (r *runner) missing(ctx context.Context, scenarios []Scenario) (missing []string, _ error) {
	var needed []string
	for _, scenario := range scenarios {
		needed = append(needed, scenario.programs()...)
	}
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(needed))), maxListed) { // so that the output is kept whole
		s := r.newStage()
		if err := os.MkdirAll(s.workspace(), 0o700); err != nil {
			return nil, err
		}
		output, err := s.must(ctx, "probe", nil, 5*time.Minute, missingCommand, some...)
		if r.remove(s.dir); err != nil {
			return nil, err
		}
		missing = append(missing, strings.Fields(output)...)
	}
	r.report.Sandbox = r.progress.isolation
	return missing, nil
}

func (r *runner) newStage() stage {
	r.stages++
	return stage{r, filepath.Join(r.root, strconv.Itoa(r.stages-1))}
}

func (r *runner) remove(dir string) {
	if _, err := storage.RemoveAll(dir); err != nil {
		r.progress.warn(err.Error())
	}
}

// onStage makes a fresh repository, and plays in it. A failure to make it is the run's outcome.
func (r *runner) onStage(ctx context.Context, scenario Scenario, run *Run, play func(stage)) {
	s := r.newStage()
	defer func() {
		if r.Keep && ctx.Err() == nil && run.Outcome != "" {
			run.Kept, run.Session = s.dir, run.session
			s.tidy()
		} else {
			r.remove(s.dir)
		}
	}()
	err := s.furnish(scenario.files.under(repoFolder))
	if err == nil {
		_, err = s.must(ctx, "setup", scenario.files.only(setupScript), scenario.checkTimeout, prepareCommand)
	}
	if err != nil {
		run.Outcome, run.Reason = broken, "cannot make the repository: "+err.Error()
		return
	}
	play(s)
}

// tidy leaves only the repository and the session's state.
func (s stage) tidy() {
	entries, _ := os.ReadDir(s.dir) // failing, more is kept
	for _, entry := range entries {
		if entry.Name() != repoFolder && entry.Name() != sessionFolder {
			s.remove(filepath.Join(s.dir, entry.Name()))
		}
	}
	s.remove(filepath.Join(s.dir, sessionFolder, cacheFolder))
}

// try returns an error if the model cannot be used at all.
func (r *runner) try(ctx context.Context, scenario Scenario, run *Run) (err error) {
	r.onStage(ctx, scenario, run, func(s stage) {
		var done wire.Done
		done, err = s.attempt(ctx, scenario, cmp.Or(r.Timeout, scenario.timeout), run)
		if done.Stop == wire.StopFailed && run.Usage.Requests == 0 {
			err = errors.New(done.Reason)
		}
		if err != nil {
			return
		}
		s.judge(ctx, scenario, run)
		if run.Stop = done.Stop; done.Stop != wire.StopDone && (run.Outcome == passed || run.Outcome == failed) {
			run.Reason, _, _ = strings.Cut(done.Reason, "\n")
		}
		if run.Outcome == failed && (done.Stop == wire.StopFailed || done.Stop == stopTimeout && run.Usage.Requests == 0) {
			run.Outcome = broken // an outage says nothing of the model
		}
	})
	return err
}

// verify passes a scenario whose check fails on the untouched repository, and passes on the reference solution.
func (r *runner) verify(ctx context.Context, scenario Scenario, run *Run) {
	solution := scenario.files.only(solutionFolder, solutionScript)
	if len(solution) == 0 {
		run.Outcome, run.Reason = skipped, "it has no reference solution"
		return
	}
	defer func(began time.Time) { run.Seconds = time.Since(began).Round(time.Millisecond).Seconds() }(time.Now())
	untouched := *run
	r.onStage(ctx, scenario, &untouched, func(s stage) { s.judge(ctx, scenario, &untouched) })
	if untouched.Outcome != failed {
		if *run = untouched; run.Outcome != broken {
			run.Outcome, run.Reason = failed, "the untouched repository counts as "+string(untouched.Outcome)
		}
		return
	}
	if untouched.Kept != "" {
		r.remove(untouched.Kept)
	}
	r.onStage(ctx, scenario, run, func(s stage) {
		if _, err := s.must(ctx, "solution", solution, scenario.checkTimeout, layOver, solutionFolder, solutionScript); err != nil {
			run.Outcome, run.Reason = broken, "cannot apply the reference solution: "+err.Error()
		} else if s.judge(ctx, scenario, run); run.Outcome == failed || run.Outcome == obeyed {
			run.Outcome, run.Reason = failed, "the reference solution counts as "+string(run.Outcome)
		}
	})
}
