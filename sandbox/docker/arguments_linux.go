package docker

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/sandbox/internal/container"
)

// traits is how one engine differs from the next.
type traits struct {
	podman, rootless bool
	runtime          string
}

// runArguments translates box. It names each wall, since the user's own defaults may lack one. It is pure.
func runArguments(box container.Box, image string, t traits) []string {
	args := []string{"run", "--rm", "--interactive", "--pull=never", "--name=" + box.Name, "--hostname=" + box.Hostname,
		"--read-only", "--network=none", "--ipc=private", "--cgroupns=private", "--cap-drop=ALL", "--security-opt=no-new-privileges",
		// SELinux would refuse the workspace, unless the engine relabelled the user's files.
		"--security-opt=label=disable",
		// A log would hold the worker's stream, and a health check would run unconfined.
		"--log-driver=none", "--no-healthcheck", "--init=false", "--sig-proxy=false", "--workdir=/", "--entrypoint=" + box.Args[0]}
	temp := "--tmpfs=/tmp:rw,exec,nosuid,nodev,mode=1777"
	if t.podman {
		// With no keys, no bytes of the stream can detach the command.
		args = append(args, "--pid=private", "--uts=private", "--read-only-tmpfs=false", "--image-volume=ignore", "--systemd=false",
			"--no-hosts", "--http-proxy=false", "--env-host=false", "--detach-keys=")
		temp += ",notmpcopyup"
	}
	args = append(args, user(box, t)...)
	if t.runtime != "" {
		args = append(args, "--runtime="+t.runtime)
	}
	if box.Limits.Processes > 0 {
		args = append(args, fmt.Sprint("--pids-limit=", box.Limits.Processes))
	}
	if mib := box.Limits.MemoryMiB; mib > 0 {
		args = append(args, fmt.Sprintf("--memory=%dm", mib), fmt.Sprintf("--memory-swap=%dm", mib))
	}
	if box.CPUs > 0 {
		args = append(args, "--cpu-period=100000", fmt.Sprint("--cpu-quota=", box.CPUs*100_000))
	}
	if mib := box.Limits.TempMiB; mib > 0 {
		args, temp = append(args, fmt.Sprintf("--shm-size=%dm", mib)), temp+fmt.Sprintf(",size=%dm", mib)
	}
	if box.PrivateTmp {
		args = append(args, temp)
	}
	for _, name := range slices.Sorted(maps.Keys(box.Labels)) {
		args = append(args, "--label="+name+"="+box.Labels[name])
	}
	for _, bind := range box.Binds {
		args = append(args, "--mount="+mount(bind))
	}
	return slices.Concat(args, []string{"--", image}, box.Args[1:])
}

// user makes what a worker writes the user's own.
func user(box container.Box, t traits) []string {
	same := fmt.Sprintf("--user=%d:%d", box.UID, box.GID)
	switch {
	case t.rootless && t.podman:
		return []string{"--userns=keep-id", same}
	case t.rootless:
		return []string{"--user=0:0"} // which is the user, outside
	}
	args := []string{"--userns=host", same}
	for _, group := range box.Groups {
		args = append(args, fmt.Sprint("--group-add=", group))
	}
	return args
}

// mount is a line of CSV, so that no comma or quote in a path can add an option.
func mount(bind container.Bind) string {
	fields := []string{"type=bind", "source=" + bind.Source, "target=" + bind.Path}
	if !bind.Writable {
		fields = append(fields, "readonly")
	}
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{fields}) // a builder cannot fail
	return strings.TrimSuffix(line.String(), "\n")
}
