// Package verify puts a backend through package sandboxtest on the user's own
// machine, with the worker program as the subject. The checks aim only at files,
// processes and loopback listeners that they make. It trusts the query, and of
// a backend only the gaps that it admits.
package verify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/survey"
	"bulkhead/sandbox/off"
	"bulkhead/sandbox/sandboxtest"
	"bulkhead/sandbox/sandboxtest/subject"
)

// The levels.
const (
	Quick = sandboxtest.Quick
	Full  = sandboxtest.Full
)

// Report has each check's verdict.
type Report = sandbox.Verification

const (
	// patience bounds one run. A container takes a good part of a second to start, and a run starts about thirty.
	patience = 10 * time.Minute
	// longestDir leaves room for the checks' sockets, whose paths have 103 bytes at most.
	longestDir = 64
	prefix     = "check-"
)

// Stager is a backend whose workers do not share this machine's files.
type Stager interface {
	// Stage changes what it must of t, and sets its Outside and Dir. leave removes what it made.
	Stage(ctx context.Context, t *sandboxtest.Target) (leave func(), err error)
}

// checking marks the context of the probes that the checks make themselves.
type checking struct{}

// Run checks b, whose Probe gave facts for q. It probes b again, for a folder of its own.
func Run(ctx context.Context, b sandbox.Backend, facts sandbox.Facts, q sandbox.Query, level sandboxtest.Level) Report {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, checking{}, true), patience)
	defer cancel()
	report := Report{Backend: facts.Isolation.Backend, Checks: []sandbox.Check{}}
	t := sandboxtest.Target{Backend: b, Outside: off.Backend{}, Program: q.Program, Args: []string{subject.Role},
		Environ: environ(facts, q.Environ), Options: maps.Clone(q.Options), Limits: q.Limits, Level: level}
	delete(t.Options, sandbox.VerifyOption)
	var (
		leave func()
		err   error
	)
	if stager, ok := b.(Stager); ok {
		leave, err = stager.Stage(ctx, &t)
	} else {
		leave, err = stageHere(facts.CacheDir, &t)
	}
	if err != nil {
		report.Problem = fmt.Sprint("cannot make a folder for the checks: ", err)
		return report
	}
	defer leave()
	results, err := sandboxtest.Verify(ctx, t)
	if err != nil {
		report.Problem = err.Error()
		return report
	}
	for _, r := range results {
		verdict := sandbox.Verdict(r.Verdict)
		// Having no sandbox excuses nothing here.
		if r.Verdict == sandboxtest.Failed || r.Verdict == sandboxtest.Excused && facts.Isolation.Strength == sandbox.None {
			verdict = sandbox.Missing
		}
		report.Checks = append(report.Checks, sandbox.Check{Name: r.Name, Verdict: verdict, Detail: strings.TrimSpace(r.Detail)})
	}
	return report
}

// IfAsked sets facts.Verified if q asks for that, and it is not yet set.
func IfAsked(ctx context.Context, b sandbox.Backend, facts *sandbox.Facts, q sandbox.Query) {
	if q.Options[sandbox.VerifyOption] != "" && facts.Verified == nil {
		facts.Verified = new(Run(ctx, b, *facts, q, Full))
	}
}

// stageHere prefers the cache folder, where no other session's worker can meddle.
func stageHere(cache string, t *sandboxtest.Target) (leave func(), err error) {
	left, _ := os.ReadDir(cache) // by a run that was killed
	for _, entry := range left {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), prefix) && time.Since(info.ModTime()) > 2*patience {
			remove(filepath.Join(cache, entry.Name()))
		}
	}
	if len(cache) > longestDir && filepath.Separator == '/' {
		cache = "/tmp"
	}
	dir, err := os.MkdirTemp(cache, prefix)
	if err != nil {
		return nil, err
	}
	if t.Dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return func() { remove(dir) }, nil
}

// remove also takes the folder that an overlay leaves, which its owner may not open.
func remove(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // what is left is in a folder that may be cleared at any time
}

// environ leaves out the variables that the checks set, and those that would lead them to the user's git files.
func environ(facts sandbox.Facts, all []string) (kept []string) {
	for _, entry := range all {
		switch name, value, _ := strings.Cut(entry, "="); {
		case strings.EqualFold(name, "PATH"):
			dirs := slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool { return planted(facts, dir) })
			kept = append(kept, name+"="+strings.Join(dirs, string(filepath.ListSeparator)))
		case !slices.Contains([]string{"HOME", "USERPROFILE", "KEPT", "LENT", "XDG_CONFIG_HOME"}, strings.ToUpper(name)) && !strings.HasPrefix(name, "GIT_"):
			kept = append(kept, entry)
		}
	}
	return kept
}

// planted reports whether a session's worker could have chosen what a backend finds in a folder of PATH.
// The checks' own probes cannot tell, since they have another workspace.
func planted(facts sandbox.Facts, dir string) bool {
	return slices.ContainsFunc([]string{"", "bwrap", "docker", "podman"}, func(name string) bool {
		_, absent := os.Lstat(filepath.Join(dir, name))
		_, trusted := survey.Trusted(facts, filepath.Join(dir, name))
		return !trusted && (name == "" || absent == nil)
	})
}
