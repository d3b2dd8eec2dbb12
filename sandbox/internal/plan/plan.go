// Package plan is what a backend tells the program that it starts, and trusts
// both: the exchange is over before the worker reads its first request.
//
// The program's last argument is a role, and descriptor 3 is a socket. On it the
// program sends Hello, reads a Plan, confines itself and sends Ready.
// In a container, standard input and output serve instead, and a Greeting stands for Hello.
package plan

import (
	"path"

	"bulkhead/sandbox"
)

// ControlFD is the descriptor of the socket.
const ControlFD = 3

// ReaperFD is a socket from a worker to its Reaper, if it has one.
const ReaperFD = 4

// The bytes that the program sends.
const (
	Hello = 'h'
	Ready = 'r'
)

// The roles, as ps shows them.
const (
	// Worker confines itself, and returns to the program's main.
	Worker = "--confined"
	// Init is process 1 of a namespace, and the parent of a Worker.
	Init = "--init"
	// Keeper starts a Reaper, which starts a Worker. Without a namespace,
	// each ends all that is under it when the other or the supervisor goes.
	Keeper = "--keeper"
	Reaper = "--reaper"
	// Contained is process 1 of a container, and ends it soon after its standard input ends.
	Contained = "--contained"
	// Piped is its child: a Worker with no socket.
	Piped = "--piped"
)

// Greeting is a Piped worker's first line. A container's kernel need not be the host's.
type Greeting struct {
	// Kernel is as the function of that name has it, and ABI as LandlockABI does.
	Kernel string
	ABI    int
}

// Walls says what stands around a worker, and so what it must add itself.
type Walls int

// The kinds of wall. The zero value asks the most of the worker.
const (
	// Alone has only Landlock and seccomp between it and the host.
	Alone Walls = iota
	// Namespaces has its own files, processes and network.
	Namespaces
	// Off is not confined.
	Off
)

// Plan is how one worker is to confine itself.
type Plan struct {
	Program string
	Grant   sandbox.Grant
	Walls   Walls
	// ABI is the Landlock version to use, or 0 for none.
	ABI int
	// Steps says how each of the grant's mounts is made, where there are namespaces.
	Steps []Step
	// Build has the worker carry out the steps itself. TryOverlay has a probe add an overlay.
	Build, TryOverlay bool
	// Rlimits are the limits to set, by resource.
	Rlimits map[int]uint64
	// Loopback gives a worker that is Alone TCP among its own processes, through its Reaper.
	Loopback bool
	// Image says that the root is an image's, and that the worker may read and run what is in it.
	Image bool
	// Bare has a probe refuse any mount that an engine has added of its own accord.
	Bare bool
	// Probe has the program exit as soon as it is confined.
	Probe bool
}

// Role is that of the first process.
func (p Plan) Role() string {
	switch {
	case p.Walls != Off && !p.Grant.Exec:
		return Worker // it cannot fork, so there is nothing to reap
	case p.Walls == Namespaces:
		return Init
	}
	return Keeper
}

// Inside is where a program shows in a sandbox's own tree. Its own path may be hidden.
func Inside(program string) string { return path.Join("/.bulkhead", path.Base(program)) }

// FileID tells a file from any other on the machine.
type FileID struct{ Device, Inode uint64 }

// Kind is a way to make a mount.
type Kind int

// The kinds of step.
const (
	// Bind shows Source.
	Bind Kind = iota + 1
	// Overlay shows Source, and keeps what is written in Upper.
	Overlay
	// Mask shows an empty folder, or a file that cannot be opened.
	Mask
)

// Step is one mount of a sandbox's own tree. All but Path are the host's paths.
type Step struct {
	Kind            Kind
	Path, Source    string
	Upper, Work     string `json:",omitempty"`
	Writable, IsDir bool
	// ID is the file that Source was when it was checked.
	ID FileID
}
