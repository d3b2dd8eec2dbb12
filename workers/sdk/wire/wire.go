// Package wire holds the messages between the supervisor and its workers, as
// plain data that travels as JSON. The supervisor treats every message from a
// worker as hostile.
package wire

// Version is the worker protocol's version.
const Version = 1

// MaxMessage is the most bytes that one message may take.
const MaxMessage = 16 << 20

// build is set by the linker, to the same value in every program of a release.
var build = "dev"

// Build names the release that this program belongs to.
func Build() string { return build }
