// Package containers tests whole sessions on containerd and Podman.
package containers
