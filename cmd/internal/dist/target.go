package main

import (
	"fmt"
	"slices"
)

// target is a system that a release is built for.
type target struct{ os, arch string }

func (t target) String() string { return t.os + "/" + t.arch }

// remotes are the systems of airgapped hosts and of images. Every target has their workers.
var remotes = []target{{"linux", "amd64"}, {"linux", "arm64"}}

var targets = append(slices.Clone(remotes), target{"darwin", "amd64"}, target{"darwin", "arm64"}, target{"windows", "amd64"})

// chooseTargets returns those that are named, or else all.
func chooseTargets(names []string) ([]target, error) {
	for _, name := range names {
		if !slices.ContainsFunc(targets, func(t target) bool { return t.String() == name }) {
			return nil, fmt.Errorf("there is no target %q\nTARGETS takes any of %v, with spaces between.", name, targets)
		}
	}
	return slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return len(names) > 0 && !slices.Contains(names, t.String()) }), nil
}

// programs are those in bin/. Windows has neither of bulkhead-container's backends; macOS has Kubernetes.
func (t target) programs() []string {
	names := []string{"bulkhead", "bulkhead-supervisor", "bulkhead-agent", "bulkhead-worker", "bulkhead-store"}
	if t.os == "windows" {
		return names
	}
	return append(names, "bulkhead-container")
}

func (t target) fileName(program string) string {
	if t.os == "windows" {
		return program + ".exe"
	}
	return program
}
