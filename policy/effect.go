// Package policy says what each tool may do and whether a call needs approval.
// It is pure: it imports only the standard library, reads nothing and trusts
// nothing. A value outside its enums is denied.
package policy

import "strings"

// Effects is a set of the things that a call can do. The zero value is Pure.
type Effects uint8

// The position of each effect in a set. The proof counts them.
const (
	readBit = iota
	writeBit
	netBit
	execBit
	effectCount
)

// The four effects, and the empty set.
const (
	Pure    Effects = 0
	ReadFs  Effects = 1 << readBit
	WriteFs Effects = 1 << writeBit
	Net     Effects = 1 << netBit
	Exec    Effects = 1 << execBit
)

const setCount = 1 << effectCount

var effectNames = [effectCount]string{readBit: "ReadFs", writeBit: "WriteFs", netBit: "Net", execBit: "Exec"}

// Has reports whether e holds every effect in other.
func (e Effects) Has(other Effects) bool { return e&other == other }

// Names lists the effects in e. It is empty for Pure.
func (e Effects) Names() []string {
	names := []string{}
	for bit, name := range effectNames {
		if e.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return names
}

func (e Effects) String() string {
	switch {
	case e == Pure:
		return "Pure"
	case e >= setCount:
		return "unknown"
	}
	return strings.Join(e.Names(), "+")
}
