// Package tether starts a worker on a system that has neither namespaces nor a
// signal for a parent's death, and ends it with its launcher. Both its sides
// trust each other: they have finished talking before the worker reads a request.
//
// The program's last argument is a role, and descriptor 3 is a socket. On it the
// program reads its orders and answers with one byte. When the socket closes, it ends.
// A worker that runs programs has a reaper as its parent, which then ends them too.
package tether
