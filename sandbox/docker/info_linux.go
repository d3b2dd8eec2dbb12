package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// info has the fields of both engines' reports. Some systems' docker is Podman.
type info struct {
	Host *struct {
		CgroupControllers []string
		ServiceIsRemote   bool
		RemoteSocket      struct{ Path string }
		Security          struct {
			Rootless, SeccompEnabled bool
			SeccompProfilePath       string
		}
	}
	ServerErrors, SecurityOptions []string
	MemoryLimit, PidsLimit        bool
}

// profile names the seccomp profile in force, unless it is the one that came with the engine.
func (report info) profile() string {
	name := "unconfined"
	if report.Host != nil && report.Host.Security.SeccompEnabled {
		name = report.Host.Security.SeccompProfilePath
	}
	for _, option := range report.SecurityOptions {
		if rest, ok := strings.CutPrefix(option, "name=seccomp,profile="); ok {
			name = cmp.Or(rest, "unnamed")
		}
	}
	// Podman's is in either place, by distribution. Docker's has had two names.
	if slices.Contains([]string{"/usr/share/containers/seccomp.json", "/etc/containers/seccomp.json", "builtin", "default"}, name) {
		return ""
	}
	return name
}

func (e *engine) learn(ctx context.Context) error {
	var report info
	if err := e.askFor(ctx, &report, "info", "--format", "{{json .}}"); err != nil {
		return err
	} else if len(report.ServerErrors) > 0 {
		return errors.New(report.ServerErrors[0])
	}
	e.profile = report.profile()
	if host := report.Host; host != nil {
		has := func(controller string) bool { return slices.Contains(host.CgroupControllers, controller) }
		e.podman, e.rootless, e.cgroups = true, host.Security.Rootless, has("pids") && has("memory")
		e.sockets = []string{strings.TrimPrefix(host.RemoteSocket.Path, "unix://")}
		if host.ServiceIsRemote {
			return errors.New("it is set to use a service, which may not have this machine's files")
		}
		return nil
	}
	e.rootless, e.cgroups = slices.Contains(report.SecurityOptions, "name=rootless"), report.MemoryLimit && report.PidsLimit
	var endpoint string
	if err := e.askFor(ctx, &endpoint, "context", "inspect", "--format", "{{json .Endpoints.docker.Host}}"); err != nil {
		return err
	}
	// Older commands leave the variable out of their answer.
	for _, address := range []string{endpoint, cmp.Or(sandbox.Getenv(e.environ, "DOCKER_HOST"), endpoint)} {
		socket, local := strings.CutPrefix(address, "unix://")
		if !local {
			return fmt.Errorf("its engine is at %s, which may not have this machine's files", address)
		}
		e.sockets = append(e.sockets, socket)
	}
	return nil
}

func (e *engine) Sockets() []string { return e.sockets }

// AddsMounts is true of Podman, whose containers.conf can name volumes that no flag takes back.
func (e *engine) AddsMounts() bool { return e.podman }

func (e *engine) Profile() string { return e.profile }

func (e *engine) Cgroups() bool { return e.cgroups }
