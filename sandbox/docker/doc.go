// Package docker starts each worker in a container of its own, through the user's docker
// or podman command. It trusts the engine, and a command that no worker could have written.
package docker
