package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/airgap"
	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/images/order"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/wire"
)

func (c *console) imageCommand() *cobra.Command {
	var o order.Order
	// command sets the order's fields from the arguments, the first of which may be absent.
	command := func(use, short string, least int, fields ...*string) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: takes(least, len(fields)), RunE: func(cmd *cobra.Command, args []string) error {
			for i, field := range fields[len(fields)-len(args):] {
				*field = args[i]
			}
			o.Verb = cmd.Name()
			return c.orderImage(o)
		}}
	}
	const engine = "\nIf the sandbox is containerd, docker or podman, that engine is given the image too."
	build := command("build", "Make the image of the workers, and print its name", 0)
	build.Long = build.Short + ". It needs no daemon and no registry." + engine
	build.Flags().StringVar(&o.Base, "base", "", "the image to build on: an OCI archive or layout, a `FILE` from docker save, or an image that the engine has (default: none)")
	build.Flags().StringVar(&o.Arch, "arch", runtime.GOARCH, "the processor that it is for: `amd64|arm64` (default: this machine's)")
	build.Flags().Lookup("arch").DefValue = "" // one man page serves every machine
	load := command("import FILE", "Check an image's file, keep the image, and print its name", 1, &o.File)
	load.Long = load.Short + "." + engine
	load.Flags().StringVar(&o.Ref, "digest", "", "refuse any image but the one with this `DIGEST` or name")
	return group("image", "Make and carry the image for containers and pods", build,
		command("export [IMAGE] FILE", "Write an image, or else the newest, as one new file", 1, &o.Ref, &o.File), load,
		command("list", "List the images that are kept here, newest first", 0),
		command("remove IMAGE", "Delete an image that is kept here", 1, &o.Ref))
}

func (c *console) orderImage(o order.Order) error {
	own, err := userfile.Read(c.flags.Flags)
	if err != nil {
		return usageError(err.Error())
	}
	layers := own.Stack()
	o.Build, o.Sandbox, o.Options = wire.Build(), config.Text(layers, "sandbox"), config.BackendOptions(layers)
	state, err := desktop.StateDir()
	if err != nil {
		return err
	}
	o.Shelf = filepath.Join(state, "images")
	if o.Verb == "build" {
		if o.Worker, err = linuxWorker(o.Arch); err != nil {
			return err
		}
	}
	program, err := api.Program("bulkhead-container")
	if err != nil {
		return err
	}
	var problem strings.Builder
	cmd := exec.CommandContext(c.interruptible(), program, order.Role)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it removes what is unfinished
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = bytes.NewReader(relayed.Pack(o)), c.stdout, &problem, engineEnv()
	switch err := cmd.Run(); {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("bulkhead-container is missing from %s\nImages need that optional program. `make install` installs it.", filepath.Dir(program))
	case err != nil && problem.Len() > 0:
		return errors.New(strings.TrimSpace(problem.String()))
	default:
		return err
	}
}

func linuxWorker(arch string) (string, error) {
	if arch != "amd64" && arch != "arm64" {
		return "", usageError(fmt.Sprintf("there is no worker for --arch %q", arch), "Use amd64 or arm64.")
	}
	own, err := api.Program("bulkhead-worker")
	if err != nil {
		return "", err
	}
	worker := airgap.WorkerFor(own, arch)
	if _, err := os.Stat(worker); err != nil {
		return "", fmt.Errorf("the worker for linux/%s is missing: %w\n`make install` installs it.", arch, err)
	}
	return worker, nil
}

// engineEnv is what an engine's command needs to find its settings and its daemon. It has no key.
func engineEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return !slices.ContainsFunc(strings.Fields("PATH= HOME= TMPDIR= TMP= TEMP= XDG_ DOCKER_ CONTAINER_ CONTAINERS_"), func(start string) bool { return strings.HasPrefix(entry, start) })
	})
}
