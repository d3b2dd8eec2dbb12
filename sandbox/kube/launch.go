package kube

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/launcher/serve"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/verify"
)

// Launch serves a supervisor on standard input and output, until that ends.
func Launch() {
	// The terminal's signals are for the supervisor, which may still need the pod.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP, syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	// The least window, since what queues here delays a worker's other traffic.
	server := &serve.Server{Window: 256 << 10}
	b := &Backend{Tell: server.Tell}
	var first sync.Once
	server.Save = func(ctx context.Context) { _ = b.Save(ctx) } // it has told the user
	server.Choose = func(asked context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
		if err := serve.SameRelease(c.Query); err != nil {
			return nil, sandbox.Facts{}, err
		} else if c.Query.TryAll { // this machine's backends, for doctor
			_, facts, err := local.Choose(asked, c.Mode, c.Query)
			return b, facts, err
		} else if c.Mode != Name || c.Remote == nil {
			return nil, sandbox.Facts{}, errors.New("this launcher serves a pod")
		}
		first.Do(func() { b.Grace = c.Remote.Grace; adoptEnvironment(c.Query) })
		asked, cancel := context.WithCancel(asked)
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		facts, err := b.Probe(asked, c.Query)
		if err == nil {
			verify.IfAsked(asked, b, &facts, c.Query)
		}
		return b, facts, err
	}
	go func() {
		server.Serve(serve.Stdio())
		stop()
	}()
	<-ctx.Done()
	b.Close()
}

// adoptEnvironment is for client-go, which reads its proxy there and hands it to the program that logs in.
// It has no key. That program is never taken from where a worker can write.
func adoptEnvironment(q sandbox.Query) {
	for _, entry := range q.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" {
			value = strings.Join(slices.DeleteFunc(filepath.SplitList(value), func(dir string) bool {
				real, _ := filepath.EvalSymlinks(dir)
				writable := append([]string{q.Workspace, q.CacheDir}, q.AllowWrite...)
				return !filepath.IsAbs(dir) || sandbox.Within(filepath.Clean(dir), writable...) || sandbox.Within(real, writable...)
			}), string(filepath.ListSeparator))
		}
		_ = os.Setenv(name, value) // an entry with no name is of no use
	}
}
