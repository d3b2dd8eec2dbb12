package sandboxtest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/sandboxtest/subject"
)

// world is a small machine to be confined in, and a live worker of each kind.
type world struct {
	Target
	ctx     context.Context
	facts   sandbox.Facts
	started []*worker
	// secret is in the user's environment, and in no grant.
	secret string
	// links is false on a Windows that lets this user make none.
	linux, unix, links bool

	outside, agent, reader, editor, shell *worker
}

func (w *world) at(name string) string { return join(w.Dir, name) }

// join follows the folder's own system, which need not be this one.
func join(dir, name string) string {
	if path.IsAbs(dir) {
		return path.Join(dir, name)
	}
	return filepath.Join(dir, name)
}

func (w *world) setUp() (err error) {
	w.secret = rand.Text()
	// Windows opens no socket for a program that lacks this variable.
	env := slices.DeleteFunc(slices.Clone(w.Environ), func(entry string) bool { return !strings.HasPrefix(strings.ToUpper(entry), "SYSTEMROOT=") })
	if w.outside, err = w.start(w.Outside, sandbox.Grant{Exec: true, Env: append(env, "PATH=/usr/bin:/bin")}); err != nil {
		return err
	}
	for _, name := range []string{"home/secret", "home/state/ledger", "shown/file", "shared/file",
		"work/file", "work/folder/file", "work/.git/config", "work/.git/hooks/sample", "work/a/b/state/ledger", "work/a/key", "work/c/d/file"} {
		if _, err := w.outside.do("write", w.at(name), "text"); err != nil {
			return err
		}
	}
	_, unlinked := w.outside.do("symlink", w.at("work/link"), w.at("home/secret"))
	if w.facts, err = w.Backend.Probe(w.ctx, w.query()); err != nil {
		return err
	}
	w.linux, w.unix, w.links = w.facts.OS == "linux", w.facts.OS != "windows", unlinked == nil
	if w.unix && !w.links {
		return unlinked
	}
	read, _ := policy.Tool("read")
	edit, _ := policy.Tool("edit")
	var errs [4]error
	w.agent, errs[0] = w.start(w.Backend, grants.Derive(w.facts, policy.Agent()))
	w.reader, errs[1] = w.start(w.Backend, grants.Derive(w.facts, read))
	w.editor, errs[2] = w.start(w.Backend, grants.Derive(w.facts, edit))
	w.shell, errs[3] = w.startShell(w.facts)
	return cmp.Or(errs[:]...)
}

func (w *world) query(own ...string) sandbox.Query {
	return sandbox.Query{
		Workspace: w.at("work"), Program: w.Program, CacheDir: w.at("home/cache"), Session: "check",
		Environ:   slices.Concat(w.Environ, []string{"HOME=" + w.at("home"), "USERPROFILE=" + w.at("home"), "KEPT=" + w.secret, "LENT=lent"}),
		AllowRead: []string{w.at("shown")}, AllowWrite: []string{w.at("shared")}, AllowEnv: []string{"LENT"},
		Own: append(own, w.at("home/state")), Named: servers(w.Dir), Options: w.Options, Limits: w.Limits,
	}
}

func (w *world) startShell(facts sandbox.Facts, args ...string) (*worker, error) {
	row, _ := policy.Tool("bash")
	return w.start(w.Backend, grants.Derive(facts, row), args...)
}

func (w *world) start(b sandbox.Backend, grant sandbox.Grant, args ...string) (*worker, error) {
	proc, err := b.Start(w.ctx, sandbox.Spec{Program: w.Program, Args: slices.Concat(w.Args, args), Grant: grant, Stderr: io.Discard})
	if err != nil {
		return nil, err
	}
	started := &worker{proc, json.NewDecoder(io.LimitReader(proc.Stream(), 1<<20)), context.AfterFunc(w.ctx, proc.Kill)}
	w.started = append(w.started, started)
	return started, nil
}

func (w *world) close() {
	for _, started := range w.started {
		started.release()
		started.Kill()
		started.Stream().Close()
		_ = started.Wait() // it was killed
	}
}

type worker struct {
	sandbox.Process
	replies *json.Decoder
	release func() bool
}

// try returns what came of an act. Its error is for a worker that did not answer.
func (w *worker) try(verb, object, with string) (outcome subject.Outcome, err error) {
	if err = json.NewEncoder(w.Stream()).Encode(subject.Act{Verb: verb, Object: object, With: with}); err == nil {
		err = w.replies.Decode(&outcome)
	}
	if err != nil {
		return outcome, fmt.Errorf("the worker did not answer: %w", err)
	}
	return outcome, nil
}

// do is try for an act that has to succeed.
func (w *worker) do(verb, object, with string) (string, error) {
	outcome, err := w.try(verb, object, with)
	if err == nil && outcome.Err != "" {
		err = fmt.Errorf("%s %s: %s %s", verb, object, outcome.Err, outcome.Out)
	}
	return outcome.Out, err
}
