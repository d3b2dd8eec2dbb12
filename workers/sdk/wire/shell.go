package wire

// What the supervisor asks of the shell's worker, beside tools and Exec.
const (
	// ToolWalls takes Walls, before any command runs.
	ToolWalls = "walls"
	// ToolAllowPorts takes a list of Forward, from the sandbox's localhost to the user's.
	ToolAllowPorts = "allow_ports"
	// PipeDial takes a port's number, and joins the pipe to it on the sandbox's localhost.
	PipeDial = "dial"
)

// Forward makes the port Target of one localhost appear as Listen on the other.
type Forward struct {
	Listen uint16 `json:"listen"`
	Target uint16 `json:"target"`
}

// Walls is what the shell needs, beside its Scope, to explain a denial.
type Walls struct {
	Sandboxed   bool      `json:"sandboxed"`
	OwnLoopback bool      `json:"own_loopback"`
	Published   []Forward `json:"published,omitempty"`
}
