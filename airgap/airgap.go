// Package airgap runs workers on another host, through the system's ssh used as
// a pipe. It trusts that host no more than a worker.
package airgap
