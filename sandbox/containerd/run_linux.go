package containerd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/core/images"
	"github.com/containerd/containerd/v2/pkg/cio"
	"golang.org/x/sys/unix"

	"bulkhead/sandbox/internal/container"
)

func (d daemon) Run(ctx context.Context, box container.Box) (_ container.Running, err error) {
	c, err := d.connect(ctx)
	if err != nil {
		return container.Running{}, fmt.Errorf("%w\nStart it again. The session goes on, and your files are as they were.", err)
	}
	lasting := context.WithoutCancel(ctx)
	cleanUp := func() {
		ctx, cancel := context.WithTimeout(lasting, answerTime)
		defer cancel()
		_ = remove(ctx, c, box.Name) // else it is collected
		c.Close()
	}
	pipes, err := makePipes(box.Folder)
	defer func() {
		if err != nil {
			closeAll(pipes.ours[:])
			closeAll(pipes.held[:])
			cleanUp()
		}
	}()
	if err != nil {
		return container.Running{}, err
	}
	// A request that is given up may still be carried out, and nothing would then remove its container.
	starting, cancel := context.WithTimeout(lasting, 2*answerTime)
	defer cancel()
	task, err := d.start(starting, c, box, pipes)
	if err != nil {
		return container.Running{}, err
	}
	return container.Running{Stdin: pipes.ours[0], Stdout: pipes.ours[1], Stderr: pipes.ours[2],
		Kill: func() {
			ctx, cancel := context.WithTimeout(lasting, 5*time.Second)
			defer cancel()
			_ = task.Kill(ctx, unix.SIGKILL) // it may have ended
		},
		Wait: func() error {
			defer cleanUp()
			defer closeAll(pipes.held[:])
			exited, err := task.Wait(lasting)
			if err != nil {
				return err
			}
			switch code, _, err := (<-exited).Result(); {
			case err != nil:
				return fmt.Errorf("containerd stopped answering at %s while it ran", d.address)
			case code != 0:
				return fmt.Errorf("exit status %d", code)
			}
			return nil
		},
	}, nil
}

func (d daemon) start(ctx context.Context, c *client.Client, box container.Box, pipes pipes) (client.Task, error) {
	options := []client.NewContainerOpts{client.WithContainerLabels(box.Labels), client.WithRuntime(d.runtime, nil), client.WithSpec(runtimeSpec(box, countsSwap()))}
	if box.Image.ID != "" {
		target, err := targetOf(box.Image)
		if err != nil {
			return nil, err
		}
		options = append(options, client.WithNewSnapshot(box.Name, client.NewImage(c, images.Image{Name: box.Image.Ref, Target: target})))
	}
	made, err := c.NewContainer(ctx, box.Name, options...)
	if err != nil {
		return nil, err
	}
	task, err := made.NewTask(ctx, func(string) (cio.IO, error) { return pipes, nil })
	if err == nil {
		err = task.Start(ctx)
	}
	// These shims hold the input open themselves. Once they let go, it ends when this process does, however that ends.
	if err == nil && (strings.Contains(d.runtime, "runc") || strings.Contains(d.runtime, "runsc")) {
		err = task.CloseIO(ctx, client.WithStdinCloser)
	}
	return task, err
}

// countsSwap is false for a cgroup v1 that was started without swap accounting.
func countsSwap() bool {
	_, v1 := os.Stat("/sys/fs/cgroup/memory/memory.limit_in_bytes")
	_, swap := os.Stat("/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes")
	return v1 != nil || swap == nil
}

// pipes are a task's standard streams, as a cio.IO that copies nothing.
type pipes struct {
	paths [3]string
	ours  [3]*os.File
	// held are further writers of the output, so that it does not seem to have ended before the shim opens it.
	held [2]*os.File
}

func makePipes(folder string) (p pipes, err error) {
	open := func(path string, flags int) *os.File {
		file, failed := os.OpenFile(path, flags|unix.O_NONBLOCK, 0)
		err = cmp.Or(err, failed)
		return file
	}
	for i, name := range []string{"stdin", "stdout", "stderr"} {
		p.paths[i] = filepath.Join(folder, name)
		if failed := unix.Mkfifo(p.paths[i], 0o600); failed != nil {
			return p, errors.Join(err, fmt.Errorf("cannot make a pipe in %s: %w", folder, failed))
		}
		if i == 0 {
			p.ours[i] = open(p.paths[i], os.O_RDWR) // which needs no reader yet
		} else {
			p.ours[i], p.held[i-1] = open(p.paths[i], os.O_RDONLY), open(p.paths[i], os.O_WRONLY)
		}
	}
	return p, err
}

func (p pipes) Config() cio.Config {
	return cio.Config{Stdin: p.paths[0], Stdout: p.paths[1], Stderr: p.paths[2]}
}
func (pipes) Cancel()      {}
func (pipes) Wait()        {}
func (pipes) Close() error { return nil }

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
