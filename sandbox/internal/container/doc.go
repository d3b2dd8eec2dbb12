// Package container is what the backends over a container engine share: it turns
// a grant into a Box, has an Engine run that, and talks to the worker inside. It
// trusts the engine, and no link that the engine may have followed: the worker
// checks each mount before it reads a request.
package container
