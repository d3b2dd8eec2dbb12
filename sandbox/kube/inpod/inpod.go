// Package inpod is the pod's side of the Kubernetes backend: roles of the worker
// program, which trust whoever may exec in the pod. It links no Kubernetes library.
//
//	WORKER --pod hold SECONDS    is process 1 of a container, until nobody has called for so long
//	WORKER --pod serve BUILD     is the launcher of one container, on an exec session
//	WORKER --pod witness         listens, in a pod of its own, for a short while
//	WORKER --pod reach IP        says whether a witness at that address can be reached
package inpod

// Role is the first argument, and one of the others the second.
const (
	Role    = "--pod"
	Hold    = "hold"
	Serve   = "serve"
	Witness = "witness"
	Reach   = "reach"
)

// What Reach prints.
const (
	Open   = "open"
	Closed = "closed"
)

// Paths in a pod.
const (
	// Program is where an image of the workers has that one.
	Program = "/bulkhead/bulkhead-worker"
	// Own holds the volumes that follow.
	Own = "/.bulkhead"
	// Life has a file whose time says when the user's machine last called.
	Life = Own + "/life"
	// Cache has the private homes and the saved output, and Ferry is the ferry's folder.
	Cache = Own + "/cache"
	Ferry = Cache + "/ferry"
	// Data has the checkpoints and what the warden keeps.
	Data = Own + "/data"
)

// Mode is the backend that narrows each worker's view of its container.
const Mode = "landlock"
