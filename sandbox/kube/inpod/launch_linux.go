package inpod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox"
	"bulkhead/sandbox/landlock"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/launcher/serve"
	"bulkhead/workers/sdk/wire"
)

// launch serves the launcher's protocol until the exec session ends, which ends every worker that it started.
func launch(build string) error {
	if build != wire.Build() {
		return fmt.Errorf("the image's worker is from Bulkhead %s, and this machine's from %.64s\nMake the image again with `bulkhead image build`.", wire.Build(), build)
	}
	walls := &landlock.Backend{}
	server := &serve.Server{Choose: func(ctx context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
		q, err := c.Query, error(nil)
		if q.Program == "" {
			q, err = complete(q, os.Environ())
		}
		if err != nil {
			return nil, sandbox.Facts{}, err
		}
		facts, err := walls.Probe(ctx, q)
		if refused, ok := errors.AsType[*sandbox.Unavailable](err); ok {
			err = fmt.Errorf("%w\n%s A runtime without Landlock, such as gVisor, cannot be used.", err, refused.Fix)
		}
		return walls, facts, err
	}}
	server.Use(walls) // only one container is asked to choose
	server.Serve(&beating{ReadWriteCloser: serve.Stdio()})
	return nil
}

// complete adds to a query what only the pod knows. The image's variables stand for the user's.
func complete(q sandbox.Query, image []string) (sandbox.Query, error) {
	q.Program, q.CacheDir, q.DataDir, q.Own = Program, Cache, Data, []string{Own}
	absent := func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	}
	q.AllowRead, q.Documents = slices.DeleteFunc(q.AllowRead, absent), slices.DeleteFunc(q.Documents, absent)
	lent := q.Environ
	q.Environ = append(slices.DeleteFunc(slices.Clone(image), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		// A runtime gives / as the home of a user whom the image does not know.
		return entry == "HOME=/" || slices.ContainsFunc(lent, func(other string) bool { return strings.HasPrefix(other, name+"=") })
	}), lent...)
	if err := errors.Join(os.MkdirAll(q.Workspace, 0o755), os.MkdirAll(Ferry, 0o700)); err != nil {
		return q, fmt.Errorf("cannot use the pod's volumes: %w", err)
	}
	return q, nil
}

// beating notes, for process 1 of every container, that the user's machine is there.
type beating struct {
	io.ReadWriteCloser
	last time.Time
}

func (b *beating) Read(p []byte) (int, error) {
	n, err := b.ReadWriteCloser.Read(p)
	if n > 0 && time.Since(b.last) > 100*time.Millisecond {
		b.last = time.Now()
		if os.Chtimes(beatFile, b.last, b.last) != nil {
			_ = os.WriteFile(beatFile, nil, 0o600) // without it the pod expires, which is reported
		}
	}
	return n, err
}
