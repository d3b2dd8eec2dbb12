// Package launch starts a worker's first process, hands it its plan, and sees
// that it ends with the caller. It trusts that process only until it is ready.
package launch
