package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/capture"
	"bulkhead/sandbox/internal/container"
	"bulkhead/sandbox/internal/survey"
)

// Command is the name of an engine's program, and of its mode.
type Command string

// The commands.
const (
	Docker Command = "docker"
	Podman Command = "podman"
)

// answerTime bounds a command that has little to do.
const answerTime = 30 * time.Second

// Backend returns the mode's backend. Its Probe must succeed before Start.
func (c Command) Backend() sandbox.Backend {
	return &container.Backend{Mode: string(c), Own: own, Connect: c.connect}
}

// Installed reports whether the command is where a probe would look.
func (c Command) Installed(q sandbox.Query) bool {
	return c.find(sandbox.Facts{Workspace: q.Workspace, CacheDir: q.CacheDir, AllowWrite: q.AllowWrite}, q.Environ) != nil
}

// own lists what the commands read in the user's home. Each can name a program to run outside any container.
func own(q sandbox.Query) []string {
	get := func(name string) string { return sandbox.Getenv(q.Environ, name) }
	home := get("HOME")
	config, data := cmp.Or(get("XDG_CONFIG_HOME"), home+"/.config"), cmp.Or(get("XDG_DATA_HOME"), home+"/.local/share")
	return slices.DeleteFunc([]string{cmp.Or(get("DOCKER_CONFIG"), home+"/.docker"), config + "/docker", data + "/docker", config + "/containers", data + "/containers",
		get("CONTAINERS_CONF"), get("CONTAINERS_CONF_OVERRIDE"), get("CONTAINERS_STORAGE_CONF")}, func(path string) bool { return !filepath.IsAbs(path) })
}

// engine is a container.Engine.
type engine struct {
	name Command
	// program is the command's real path.
	program string
	environ []string
	traits
	sockets []string
	cgroups bool
	profile string

	mu sync.Mutex
	// bare has the bare images that are known to be loaded.
	bare map[string]bool
}

// find returns nil if the command is missing. The engine looks for its own helpers on a PATH that no worker can write.
func (c Command) find(facts sandbox.Facts, environ []string) *engine {
	e := &engine{name: c, bare: map[string]bool{}}
	var path []string
	for _, dir := range survey.SearchPath(environ) {
		if _, ok := survey.Trusted(facts, dir); !ok {
			continue
		}
		path = append(path, dir)
		if real, ok := survey.Trusted(facts, filepath.Join(dir, string(c))); ok && e.program == "" && unix.Access(real, unix.X_OK) == nil {
			e.program = real
		}
	}
	if e.program == "" {
		return nil
	}
	e.environ = append(slices.Clip(environ), "PATH="+strings.Join(path, ":"))
	return e
}

func (c Command) connect(ctx context.Context, facts sandbox.Facts, q sandbox.Query) (container.Engine, error) {
	e := c.find(facts, q.Environ)
	if e == nil {
		return nil, &sandbox.Unavailable{Backend: string(c), Reason: "it is not installed, or not on PATH outside the folders that workers can write", Fix: "Install it."}
	}
	e.runtime = q.Options["container_runtime"]
	if err := e.learn(ctx); err != nil {
		return nil, &sandbox.Unavailable{Backend: string(c), Reason: err.Error(), Fix: "Check that `" + string(c) + " info` works, for an engine on this machine."}
	}
	return e, nil
}

// command is in a session of its own, away from the terminal's signals.
func (e *engine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.program, args...)
	cmd.Args[0], cmd.Env, cmd.Dir, cmd.SysProcAttr = string(e.name), e.environ, "/", &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

// pipe runs a command to its end, and fails with the engine's own words.
func (e *engine) pipe(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	cmd, said := e.command(ctx, args...), &capture.Head{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, said
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("`%s %s` failed: %s", e.name, args[0], cmp.Or(said.Words(), err.Error()))
	}
	return nil
}

func (e *engine) ask(ctx context.Context, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	var out bytes.Buffer
	err := e.pipe(ctx, nil, &out, args...)
	return out.Bytes(), err
}

func (e *engine) askFor(ctx context.Context, answer any, args ...string) error {
	out, err := e.ask(ctx, args...)
	if err == nil && json.Unmarshal(out, answer) != nil {
		return fmt.Errorf("`%s %s` gave an answer that cannot be read", e.name, args[0])
	}
	return err
}

func (e *engine) Collect(ctx context.Context) {
	ids, _ := e.ask(ctx, "ps", "--all", "--quiet", "--filter", fmt.Sprintf("label=%s=%d", container.UserLabel, os.Getuid()))
	if len(bytes.Fields(ids)) == 0 {
		return
	}
	// It fails if one has gone meanwhile, and still describes the others.
	out, _ := e.ask(ctx, append([]string{"container", "inspect"}, strings.Fields(string(ids))...)...)
	var mine []struct {
		Name   string
		Config struct{ Labels map[string]string }
	}
	_ = json.Unmarshal(out, &mine)
	for _, found := range mine {
		if name := strings.TrimPrefix(found.Name, "/"); container.Abandoned(name, found.Config.Labels[container.FolderLabel]) {
			e.remove(ctx, name)
		}
	}
}

// remove ends a container at once. If that fails, it has gone already or is collected later.
func (e *engine) remove(ctx context.Context, name string) {
	args := []string{"rm", "--force", "--volumes"}
	if e.podman {
		args = append(args, "--time=0")
	}
	_, _ = e.ask(ctx, append(args, name)...)
}

func (e *engine) Run(ctx context.Context, box container.Box) (running container.Running, err error) {
	image := box.Image.ID
	if image == "" {
		if image, err = e.bareImage(ctx, box.Links); err != nil {
			return running, err
		}
	}
	lasting := context.WithoutCancel(ctx)
	cmd := e.command(lasting, runArguments(box, image, e.traits)...)
	// Pipes of its own, since Wait would close those of the exec package before they are read.
	var readers, writers [3]*os.File
	for i := range readers {
		var failed error
		readers[i], writers[i], failed = os.Pipe()
		err = cmp.Or(err, failed)
	}
	if cmd.Stdin, cmd.Stdout, cmd.Stderr = readers[0], writers[1], writers[2]; err == nil {
		err = cmd.Start()
	}
	unused := []*os.File{readers[0], writers[1], writers[2]}
	if err != nil {
		unused = append(unused, writers[0], readers[1], readers[2])
	}
	for _, file := range unused {
		file.Close()
	}
	return container.Running{Stdin: writers[0], Stdout: readers[1], Stderr: readers[2],
		Kill: func() {
			_, _ = e.ask(lasting, "kill", "--signal=KILL", box.Name) // it may have ended
			_ = cmd.Process.Signal(unix.SIGCONT)
			time.AfterFunc(answerTime, func() { _ = cmd.Process.Kill() })
		},
		Wait: func() error {
			err := cmd.Wait()
			// With these the command itself has failed, and may have left the container.
			if code := cmd.ProcessState.ExitCode(); code < 0 || code >= 125 && code <= 127 {
				e.remove(lasting, box.Name)
			}
			return err
		},
	}, err
}
