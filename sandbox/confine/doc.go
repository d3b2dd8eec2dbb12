// Package confine is the part of a sandbox that is built from inside. It runs
// before any of a worker's own code, and trusts only the plan that the
// supervisor sends it. The supervisor does not link it.
package confine
