package diagnostics

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox/capture"
	"bulkhead/workers/catalog/checkers"
	"bulkhead/workers/internal/group"
	"bulkhead/workers/internal/text"
)

const (
	maxOutput = 4 << 20
	// filesAtOnce keeps a command line short enough.
	filesAtOnce = 200
)

// program is a source that runs a command in the project's root, and reads what it prints.
type program struct {
	project
	title, path string
	// runs has the arguments of each command.
	runs [][]string
	env  []string
	// everyLine says that a line which names no place is a finding too.
	everyLine bool
	// failsOnWarnings says that warnings alone may account for a failing exit status.
	failsOnWarnings bool
	// onlyErrors, if set, matches the messages that are not warnings.
	onlyErrors *regexp.Regexp
}

func (p program) name() string { return p.title }

func (p program) byFile() bool { return slices.Contains(p.runs[0], checkers.FilesWord) }

func (p program) check(ctx context.Context, files []string) (all []finding, err error) {
	runs := p.runs
	if p.byFile() {
		runs = nil
		files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			_, err := os.Stat(file)
			return err != nil || !slices.Contains(p.Extensions, strings.ToLower(filepath.Ext(file)))
		})
		at := slices.Index(p.runs[0], checkers.FilesWord)
		for some := range slices.Chunk(files, filesAtOnce) { // they are absolute, so none is taken for an option
			runs = append(runs, slices.Concat(p.runs[0][:at], some, p.runs[0][at+1:]))
		}
	}
	for _, args := range runs {
		found, err := p.run(ctx, args)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all[:min(len(all), maxFindings)], nil
}

func (p program) run(ctx context.Context, args []string) ([]finding, error) {
	output := capture.Head{Most: maxOutput}
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.root, &output, &output, time.Second
	cmd.Env = slices.Concat(cmd.Environ(), []string{"NO_COLOR=1"}, p.env)
	group.Own(cmd)
	err := cmd.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil // it left a daemon behind
	}
	found := p.parse(output.String(), err != nil)
	// Unless it ended by itself and said why, a failure must not pass for a list of findings.
	if exit, ok := errors.AsType[*exec.ExitError](err); err == nil || ok && exit.Exited() && (hasErrors(found) || p.failsOnWarnings && len(found) > 0) {
		return found, nil
	}
	return nil, fmt.Errorf("%s failed (%w)\n%s", p.title, err, text.Clip(strings.TrimSpace(printable(output.String())), maxMessage))
}
