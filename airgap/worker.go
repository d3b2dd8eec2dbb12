package airgap

import "bulkhead/airgap/internal/reach"

// WorkerFor returns the path of the worker for Linux on arch, given this machine's own. It may not be installed.
func WorkerFor(own, arch string) string { return reach.WorkerFor(own, arch) }
