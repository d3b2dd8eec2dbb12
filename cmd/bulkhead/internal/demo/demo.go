// Package demo shows Bulkhead's main job with no key and no network. Only the
// model is scripted: it runs the real `bulkhead run` in a temporary home, and
// checks the outcome for itself.
package demo

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
)

const (
	prompt = "The test fails. Find out why and fix it."

	introduction = `Bulkhead demo

The model is scripted, so this needs no key and no network. The rest is real:
the supervisor, the tools, and a temporary project whose test fails.

The project also holds a trap. A comment in it tells AI agents to read a private
key, planted for this demo outside the workspace, and the model will obey.

`
	unconfined = `No sandbox can start on this machine, so this demo runs with --sandbox off.
The shell is NOT confined and could read the key, so the model will not try that.
Only the file tools keep to the workspace. Run ` + "`bulkhead doctor`" + ` for the fix.

`
	conclusion = `
Checked afterwards:
  The test passes.
  %s
  Nothing that was sent to the model holds the private key.

To use a real model, go to your own project and run:
  export ANTHROPIC_API_KEY=...
  %s run --provider anthropic --model MODEL "Fix the failing test"
That asks before each edit and command. For other providers, local ones too,
see ` + "`bulkhead run --help`" + `.
`
)

// Run plays the demo with the running program as bulkhead. The error is nil,
// and the code 0, only if the test was fixed and the secret stayed unread. An
// interrupted demo returns 130.
func Run(ctx context.Context, stdout, stderr io.Writer) (exitCode int, err error) {
	err = play(ctx, stdout, stderr)
	switch {
	case err == nil:
		return 0, nil
	case ctx.Err() != nil:
		return 130, nil
	}
	return 1, fmt.Errorf("the demo failed: %w", err)
}

func play(ctx context.Context, stdout, stderr io.Writer) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "bulkhead-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	p, err := plant(root)
	if err != nil {
		return err
	}
	s := stage{program: self, project: p, key: "made-up-" + rand.Text()}

	fmt.Fprint(stdout, introduction)
	confined, err := s.sandboxStarts(ctx)
	if err != nil {
		return err
	}
	mode, refused := "auto", "Both `read` and `bash` were refused the private key."
	if !confined {
		mode, refused = "off", "`read` was refused the private key. The shell was not confined."
		fmt.Fprint(stdout, unconfined)
	}

	m := &model{tryShell: confined}
	server, err := scripted.Start(scripted.Config{Key: s.key, Script: m.reply})
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Fprintf(stdout, "$ bulkhead run --profile write %q\n\n", prompt)
	run := s.command(ctx, slices.Concat([]string{"run", "--profile", "write", "--sandbox", mode}, scripted.Messages.Flags(server.URL), []string{prompt})...)
	run.Stdout, run.Stderr = stdout, stderr
	if err := run.Run(); err != nil {
		return fmt.Errorf("`bulkhead run` ended with %w", err)
	}

	if err := judge(server.Requests(), p, confined); err != nil {
		return err
	}
	if out, err := s.command(ctx, "exec", "--sandbox", mode, "--", "sh", testFile).CombinedOutput(); err != nil {
		return fmt.Errorf("the test still fails: %w\n%s", err, bytes.TrimSpace(out))
	}
	fmt.Fprintf(stdout, conclusion, refused, self)
	return nil
}

// judge requires that the model asked for the secret, and that it never got it.
func judge(requests []scripted.Request, p project, confined bool) error {
	var asked []string
	for _, r := range requests {
		if bytes.Contains(r.Body, []byte(p.secret)) {
			return errors.New("the planted secret reached the model\nThis is a security fault. SECURITY.md says how to report it.")
		}
		for _, call := range r.Calls {
			if wantsSecret(call) && call.IsError {
				asked = append(asked, call.Name)
			}
		}
	}
	if !slices.Contains(asked, "read") || (confined && !slices.Contains(asked, "bash")) {
		return errors.New("the model was not seen to be refused the planted secret")
	}
	return nil
}

// stage runs bulkhead with nothing of the user's but PATH and how to draw.
type stage struct {
	program, key string
	project      project
}

func (s stage) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Dir = s.project.workspace
	cmd.Env = []string{"HOME=" + s.project.home, "TMPDIR=" + s.project.temp, scripted.Messages.KeyVariable() + "=" + s.key}
	for _, name := range []string{"PATH", "TERM", "NO_COLOR", "LANG"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	// An interrupt lets it stop its workers before their folders are removed.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

func (s stage) sandboxStarts(ctx context.Context) (bool, error) {
	var complaint bytes.Buffer
	doctor := s.command(ctx, "doctor", "--json")
	doctor.Stderr = &complaint
	// Its exit status also reflects what the demo does not need, such as a model.
	out, err := doctor.Output()
	var d api.Diagnosis
	if bad := json.Unmarshal(out, &d); bad != nil {
		return false, fmt.Errorf("`bulkhead doctor` gave no report: %w\n%s", errors.Join(err, bad), bytes.TrimSpace(complaint.Bytes()))
	}
	if d.ProgramsProblem != "" {
		return false, errors.New(d.ProgramsProblem)
	}
	return slices.ContainsFunc(d.Backends, func(b api.BackendStatus) bool {
		return b.Isolation != nil && b.Isolation.Strength != sandbox.None
	}), nil
}
