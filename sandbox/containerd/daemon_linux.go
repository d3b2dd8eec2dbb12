package containerd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/defaults"
	"github.com/containerd/errdefs"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/container"
	"bulkhead/sandbox/internal/survey"
)

const (
	mode = "containerd"
	// answerTime bounds a request that has little to do.
	answerTime = 30 * time.Second
)

// Backend returns --sandbox containerd. Its Probe must succeed before Start.
func Backend() sandbox.Backend {
	return &container.Backend{Mode: mode, Connect: func(ctx context.Context, facts sandbox.Facts, q sandbox.Query) (container.Engine, error) {
		d := daemonOf(q.Options)
		if _, err := os.Stat(d.address); err == nil {
			if _, ok := survey.Trusted(facts, d.address); !ok {
				return nil, fmt.Errorf("cannot use containerd at %q: workers can write there\nKeep its socket outside the workspace and the allowed paths.", d.address)
			}
		}
		return d, d.with(ctx, func(*client.Client) error { return nil })
	}}
}

// daemon is a container.Engine. Each use has a connection of its own, so a restart of the daemon costs nothing more.
type daemon struct{ address, namespace, runtime string }

func daemonOf(options map[string]string) daemon {
	return daemon{container.ContainerdAddress(options), cmp.Or(options["containerd_namespace"], "bulkhead"), cmp.Or(options["container_runtime"], defaults.DefaultRuntime)}
}

func (d daemon) Sockets() []string { return []string{d.address} }

func (daemon) AddsMounts() bool { return false }

func (daemon) Profile() string { return "" }

func (daemon) Cgroups() bool { return true }

// connect fails at once if nothing listens, where the client's own dialer would wait.
func (d daemon) connect(ctx context.Context) (*client.Client, error) {
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", d.address)
	}
	conn, err := dial(ctx, "")
	if err != nil {
		return nil, d.unavailable(errors.Unwrap(err))
	}
	conn.Close()
	c, err := client.New("/dialled/above", client.WithDefaultNamespace(d.namespace), client.WithDefaultRuntime(d.runtime),
		client.WithDialOpts([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithContextDialer(dial)}))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if _, err := c.Version(ctx); err != nil {
		return nil, errors.Join(d.unavailable(err), c.Close())
	}
	return c, nil
}

func (d daemon) with(ctx context.Context, use func(*client.Client) error) error {
	c, err := d.connect(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	return use(c)
}

func (d daemon) unavailable(cause error) *sandbox.Unavailable {
	fix := "Start containerd, or set containerd_address to its socket."
	if errors.Is(cause, fs.ErrPermission) {
		fix = "Its socket is for root, or for the group that its [grpc] settings name. `--sandbox podman` needs neither."
	}
	return &sandbox.Unavailable{Backend: mode, Reason: fmt.Sprintf("the daemon does not answer at %s (%v)", d.address, cause), Fix: fix}
}

func (d daemon) Collect(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	_ = d.with(ctx, func(c *client.Client) error {
		mine, err := c.ContainerService().List(ctx, fmt.Sprintf(`labels.%q=="%d"`, container.UserLabel, os.Getuid()))
		for _, found := range mine {
			if container.Abandoned(found.ID, found.Labels[container.FolderLabel]) {
				_ = remove(ctx, c, found.ID)
			}
		}
		return err
	})
}

// remove ends a container, in whatever state it is, and deletes it and its snapshot.
func remove(ctx context.Context, c *client.Client, name string) error {
	found, err := c.LoadContainer(ctx, name)
	if err != nil {
		return err
	}
	task, err := found.Task(ctx, nil)
	if err == nil {
		if _, err = task.Delete(ctx); errdefs.IsFailedPrecondition(err) {
			_, err = task.Delete(ctx, client.WithProcessKill)
		}
	}
	if err != nil && !errdefs.IsNotFound(err) {
		return err
	}
	return found.Delete(ctx, client.WithSnapshotCleanup)
}
