// Package isolate gives the benchmark and the soak processes, mounts and a
// network of their own, so that they see and touch nothing else on the machine.
package isolate

import "errors"

// ErrNoNamespaces says that this machine does not let this user make them.
var ErrNoNamespaces = errors.New("cannot make Linux namespaces")
