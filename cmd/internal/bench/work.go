package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	outside   = "no sandbox"
	gitStatus = "git status"

	treeFiles    = 100_000
	downloadSize = 256 << 20
)

func workRows() []row {
	return []row{
		{title: "Warm `go build`", unit: "ms", figure: "go build", peer: series{"go build", outside}, target: ratio{11, 10}},
		{title: "Warm `go test`", unit: "ms", figure: "go test", peer: series{"go test", outside}, target: ratio{11, 10}},
		{title: "256 MiB through the proxy", unit: "ms", figure: "download", peer: series{"download", outside}, target: ratio{5, 1}, enough: 1000.0 * downloadSize / (200 << 20)},
		{title: "Checkpoint of 100,000 files, with its call", unit: "ms", figure: "checkpoint", peer: series{"checkpoint", gitStatus}, target: ratio{2, 1}},
		{title: "Shell call among 100,000 files", unit: "ms", figure: "tree shell", peer: series{"tree shell", codex}, target: ratio{1, 20}},
	}
}

// timed runs a command line with no sandbox.
func (b *bench) timed(ctx context.Context, dir, line string) (time.Duration, error) {
	began := time.Now()
	out, err := command(ctx, b.bulkhead.home, dir, "bash", "-c", line).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", line, err, out)
	}
	return time.Since(began), err
}

// interleave runs each figure's command outside and then inside, in turns. The first turn is dropped.
func (b *bench) interleave(ctx context.Context, a agent, dir string, turns int, figures, lines []string) error {
	var steps []step
	peer := make([]time.Duration, (turns+1)*len(lines))
	for i := range peer {
		line := lines[i%len(lines)] + " && echo went-$((1+1))"
		steps = append(steps, step{call: a.shell(line), want: "went-2", before: func() (err error) {
			peer[i], err = b.timed(ctx, dir, line)
			return err
		}})
	}
	t, err := a.session(ctx, dir, steps)
	for i := len(lines); err == nil && i < len(steps); i++ {
		b.recordTimes(figures[i%len(lines)], ours, t.calls[i])
		b.recordTimes(figures[i%len(lines)], outside, peer[i])
	}
	return err
}

// build changes a line before each command, so that one package is compiled and linked.
func build(ctx context.Context, b *bench) error {
	dir := filepath.Join(filepath.Dir(b.workspace), "module")
	for name, content := range map[string]string{
		"go.mod":       "module example.com/app\n\ngo 1.21\n",
		".gitignore":   "app\n",
		"main.go":      "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println(stamp) }\n",
		"main_test.go": "package main\n\nimport \"testing\"\n\nfunc TestApp(*testing.T) { main() }\n",
	} {
		if err := write(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	const change = `echo "package main; const stamp = $RANDOM$RANDOM + 0" >stamp.go && `
	// Filling the caches can take longer than an agent waits for its model or for a call.
	const fill = change + "go build && go test"
	if _, err := b.timed(ctx, dir, fill); err != nil {
		return err
	}
	if out, err := command(ctx, b.bulkhead.home, dir, b.bulkhead.program, "exec", "--sandbox", "on", "--", "bash", "-c", fill).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", fill, err, out)
	}
	return b.interleave(ctx, b.bulkhead, dir, 3, []string{"go build", "go test"}, []string{change + "go build", change + "go test"})
}

// serveBytes answers with size bytes, and at /endless with no end of them.
func serveBytes(size int) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		block, endless := make([]byte, 1<<20), r.URL.Path == "/endless"
		if !endless {
			w.Header().Set("Content-Length", strconv.Itoa(size))
		}
		for sent := 0; endless || sent < size; sent += len(block) {
			if _, err := w.Write(block); err != nil {
				return // curl fails on a short body
			}
		}
	})}
	go func() { _ = server.Serve(listener) }()
	return listener.Addr().String(), func() { _ = server.Close() }, nil
}

func download(ctx context.Context, b *bench) error {
	host, stop, err := serveBytes(downloadSize)
	if err != nil {
		return err
	}
	defer stop()
	a := b.bulkhead.with("--allow-host", host)
	// A tunnel is what HTTPS uses.
	return b.interleave(ctx, a, b.workspace, 2, []string{"download"}, []string{"curl -fsS --proxytunnel -o /dev/null http://" + host})
}

// largeTree makes a clean repository, once.
func (b *bench) largeTree(ctx context.Context) (string, error) {
	dir := filepath.Join(filepath.Dir(b.workspace), "tree")
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	for n := range treeFiles {
		if err := write(filepath.Join(dir, fmt.Sprintf("d%d/d%d/f%d.c", n/2000, n/25%80, n%25)), strings.Repeat("a line of code\n", 1+n%25)); err != nil {
			return "", err
		}
	}
	_, err := b.timed(ctx, dir, `printf '*.o\nbuild/\n' >.gitignore && touch main.o && git init -q && git add . &&
		git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm tree`)
	return dir, err
}

// tree times a turn's first command, which waits for the checkpoint, and then the commands that follow.
func tree(ctx context.Context, b *bench) error {
	dir, err := b.largeTree(ctx)
	if err != nil {
		return err
	}
	for _, a := range b.agents {
		var steps []step
		var status time.Duration
		for n := range files {
			steps = append(steps, echo(a, n))
		}
		steps[0].before = func() error {
			err := write(filepath.Join(dir, "d0/d0/f0.c"), time.Now().String())
			if err == nil {
				status, err = b.timed(ctx, dir, gitStatus)
			}
			return err
		}
		t, err := a.session(ctx, dir, steps)
		if err != nil {
			return err
		}
		if b.recordTimes("tree shell", a.name, t.calls...); a.name == ours {
			b.recordTimes("checkpoint", ours, t.calls[0])
			b.recordTimes("checkpoint", gitStatus, status)
		}
	}
	return nil
}
