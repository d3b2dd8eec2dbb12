// Package enginetest gives tests and benchmarks a containerd and a Podman of their own, which
// share no socket, image or container with the machine's. Both take root. It links neither's libraries.
package enginetest
