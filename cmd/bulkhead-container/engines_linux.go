package main

import (
	"bulkhead/images"
	"bulkhead/sandbox/containerd"
	"bulkhead/sandbox/docker"
)

// engineOf returns nil for a sandbox mode that has no images.
func engineOf(mode string) *images.Engine {
	switch command := docker.Command(mode); command {
	case "containerd":
		return &images.Engine{Import: containerd.Import, Export: containerd.Export}
	case docker.Docker, docker.Podman:
		return &images.Engine{Import: command.Import, Export: command.Export}
	}
	return nil
}
