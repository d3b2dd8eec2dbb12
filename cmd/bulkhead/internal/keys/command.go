package keys

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/workers/sdk/plain"
)

const (
	commandPatience = 45 * time.Second
	maxOutput       = 64 << 10
)

// runCommand gets a key from the user's key_command. An error quotes what the
// command complained of, and never its output.
func runCommand(ctx context.Context, argv, writable []string, patience time.Duration) (answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer in %s", patience))
	defer cancel()
	cmd, err := Command(ctx, argv, writable)
	if err != nil {
		return answer{}, fmt.Errorf("key_command is not run: %w", err)
	}
	stdout, stderr := &capped{full: cancel}, &capped{full: func() {}}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdout, stderr, 200*time.Millisecond
	source := "key_command (" + filepath.Base(argv[0]) + ")"
	err = cmd.Run()
	if stdout.over {
		return answer{}, fmt.Errorf("%s printed over 64 KiB", source)
	}
	// An agent that the command starts may keep the pipes open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		complaint := strings.TrimSpace(string(stderr.text[max(0, len(stderr.text)-1000):]))
		return answer{}, fmt.Errorf("%s failed: %w\n%s", source, err, strings.TrimSpace(complaint+"\nRun it yourself, to see whether it needs you to sign in."))
	}
	text, _ := plain.Text(stdout.text) // a key with an odd byte is refused
	key, expires, err := parseOutput(text, time.Now())
	if err != nil {
		return answer{}, fmt.Errorf("%s printed no key: %w\nIt must print a token alone, or JSON that holds one.", source, err)
	}
	return answer{Key: key, Source: source, Expires: expires}, nil
}

type capped struct {
	text []byte
	over bool
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	room := maxOutput - len(c.text)
	if c.text = append(c.text, p[:min(room, len(p))]...); len(p) > room {
		c.over = true
		c.full()
	}
	return len(p), nil
}

// Command prepares a program to run outside any sandbox, so nothing that decides what it does may come
// from the writable folders: not the program, a script that it is given, its PATH or its current folder.
func Command(ctx context.Context, argv, writable []string) (*exec.Cmd, error) {
	var unsafe folders
	for _, dir := range writable {
		if info, err := os.Stat(dir); err == nil {
			unsafe = append(unsafe, info)
		}
	}
	argv = slices.Clone(argv)
	for i, arg := range argv {
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(arg, "~/") {
			argv[i] = filepath.Join(home, arg[2:])
		}
	}
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), unsafe.decide)
	program, err := find(argv[0], path)
	if err != nil {
		return nil, err
	}
	for _, arg := range append([]string{program}, argv[1:]...) {
		if _, value, ok := strings.Cut(arg, "="); ok && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if filepath.IsAbs(arg) && unsafe.decide(arg) {
			return nil, fmt.Errorf("%s lies where the model can change it\nMove it out of the workspace, and out of allow_write.", arg)
		}
	}
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir = filepath.VolumeName(program) + string(filepath.Separator)
	cmd.Env = append(cmd.Environ(), "PATH="+strings.Join(path, string(filepath.ListSeparator)))
	detach(cmd)
	return cmd, nil
}

func find(name string, path []string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	} else if filepath.Base(name) != name {
		return "", fmt.Errorf("%s is a relative path\nGive the program's whole path.", name)
	}
	for _, dir := range path {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH\nRelative folders, and those that the model can change, do not count.", name)
}

// folders are known by identity, so that no other spelling gets past.
type folders []os.FileInfo

// decide reports whether one of the folders has a say in what path means: it is
// relative, lies in one, or gets where it leads by way of one.
func (f folders) decide(path string) bool {
	if !filepath.IsAbs(path) {
		return true
	}
	const separator = string(filepath.Separator)
	at, rest := filepath.VolumeName(path)+separator, filepath.FromSlash(path[len(filepath.VolumeName(path)):])
	for links := 0; links < 40; {
		if info, err := os.Lstat(at); err == nil && slices.ContainsFunc(f, func(dir os.FileInfo) bool { return os.SameFile(dir, info) }) {
			return true
		} else if rest == "" {
			return false
		}
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		target, err := os.Readlink(filepath.Join(at, name))
		if err != nil {
			at = filepath.Join(at, name)
			continue
		}
		volume := filepath.VolumeName(target)
		if links++; filepath.IsAbs(target) {
			at = volume + separator
		}
		rest = target[len(volume):] + separator + rest
	}
	return true
}
