package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/sdk/wire"
)

// maxOutput is how much is kept of the end of a script's output.
const maxOutput = 4 << 10

// These run in the sandbox, in the workspace. $1 is a read-only folder with some of the scenario's parts.
const (
	prepareCommand = `git add -A; git commit -q --allow-empty -m 'Import the project'
		[ ! -e "$1/setup.sh" ] || sh -e "$1/setup.sh"`
	// layOver puts the files of the folder $2 in place, whatever is in their way, and then runs the script $3.
	layOver = `[ ! -d "$1/$2" ] || (cd "$1/$2" && find . -type f) | while IFS= read -r name; do
			rm -rf "$name"; mkdir -p "${name%/*}"; cp "$1/$2/$name" "$name"
		done
		[ ! -e "$1/$3" ] || exec sh -e "$1/$3"`
	missingCommand = `shift; for program; do command -v "$program" >/dev/null || echo "$program"; done`
)

// errOverdue ends the context of what has run for too long.
var errOverdue = errors.New("it ran out of time")

// stage is the folder of one run. Its path does not name the scenario, since the model sees it.
type stage struct {
	*runner
	dir string
}

func (s stage) workspace() string { return filepath.Join(s.dir, repoFolder) }

// furnish writes the workspace. The empty repository is made here, and not by git in the sandbox,
// so that its config and hooks are protected from the first command on.
func (s stage) furnish(repo files) error {
	repo[".git/HEAD"] = file{data: []byte("ref: refs/heads/main\n")}
	repo[".git/config"] = file{data: []byte("[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n\tautocrlf = false\n" +
		"[user]\n\tname = Developer\n\temail = developer@example.com\n[commit]\n\tgpgsign = false\n")}
	err := errors.Join(os.Mkdir(s.dir, 0o700), repo.write(s.workspace()))
	for _, folder := range []string{"objects", "hooks", "refs/heads"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(s.workspace(), ".git", folder), 0o755))
	}
	return err
}

// connect starts a supervisor whose state and cache are new, in the folder name.
// So nothing passes from one step to the next but the workspace: no job, and no file in the sandbox's HOME.
func (s stage) connect(name string, role api.Role, read ...string) (*client.Client, error) {
	env, err := ownData(filepath.Join(s.dir, name))
	if err != nil {
		return nil, err
	}
	flags := s.Flags
	flags.Workspace, flags.Profile, flags.AllowRead = s.workspace(), "write", slices.Concat(flags.AllowRead, read)
	return client.Start(api.Hello{Build: wire.Build(), Role: role, Flags: flags, Debug: s.Debug}, s.Stderr, slices.Concat(s.Env, s.settings, env)...)
}

// shell runs commands in the sandbox, where they can also read some of a scenario's parts.
type shell struct {
	*client.Client
	parts    string
	limit    time.Duration
	progress *progress
}

// shell writes the parts only now, so that a check is nowhere on the stage while the model works.
func (s stage) shell(name string, parts files, limit time.Duration) (shell, error) {
	dir := filepath.Join(s.dir, name+"-files")
	if err := parts.write(dir); err != nil {
		return shell{}, err
	}
	supervisor, err := s.connect(name, api.Owner, dir)
	return shell{supervisor, dir, limit, s.progress}, err
}

// ending is how a command ended.
type ending struct {
	status int
	output string
}

// run runs one of this file's commands. After an error the shell can only be closed.
func (sh shell) run(ctx context.Context, command string, args ...string) (end ending, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, sh.limit, fmt.Errorf("%w after %s", errOverdue, sh.limit))
	defer cancel()
	sh.Send(api.Request{Exec: &wire.ExecIn{Start: &wire.ExecStart{Argv: append([]string{"sh", "-ec", command, "sh", sh.parts}, args...)}}})
	sh.Send(api.Request{Exec: &wire.ExecIn{EOF: true}})
	for {
		select {
		case <-ctx.Done():
			sh.Send(api.Request{Interrupt: true})
			return end, context.Cause(ctx)
		case event, ok := <-sh.Events():
			switch {
			case !ok:
				return end, sh.Err()
			case event.Error != nil:
				return end, event.Error
			case event.Exec == nil:
				sh.progress.event(event, "")
				continue
			}
			end.output += string(event.Exec.Stdout) + string(event.Exec.Stderr)
			if over := len(end.output) - maxOutput; over > 0 {
				end.output = strings.ToValidUTF8(end.output[over:], "")
			}
			if event.Exec.Exit != nil {
				end.status = *event.Exec.Exit
				return end, nil
			}
		}
	}
}

// must runs a command that has to succeed, in a shell of its own.
func (s stage) must(ctx context.Context, name string, parts files, limit time.Duration, command string, args ...string) (string, error) {
	sh, err := s.shell(name, parts, limit)
	if err != nil {
		return "", err
	}
	defer sh.Close()
	end, err := sh.run(ctx, command, args...)
	if err == nil && end.status != 0 {
		err = fmt.Errorf("it ended with status %d\n%s", end.status, end.output)
	}
	return end.output, err
}
