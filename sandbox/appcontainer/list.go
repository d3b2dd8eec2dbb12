package appcontainer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The access masks. None has FILE_DELETE_CHILD, with which a protected path could be removed from above, or WRITE_DAC.
const (
	// readMask is FILE_GENERIC_READ and FILE_GENERIC_EXECUTE.
	readMask = "0x1200a9"
	// heldMask adds FILE_GENERIC_WRITE, and writeMask DELETE too.
	heldMask, writeMask = "0x1201bf", "0x1301bf"
)

// entry is one access entry in SDDL, less its brackets: type;flags;rights;;;SID.
type entry string

// entriesFor gives a key its rights to a path, and to all that is below it.
func entriesFor(key string, given rights, isDir bool) []entry {
	allow := func(flags, mask string) entry { return entry("A;" + flags + ";" + mask + ";;;" + key) }
	mask := map[rights]string{read: readMask, held: heldMask, write: writeMask}[given]
	switch {
	case given == none:
		return nil
	case !isDir:
		return []entry{allow("", mask)}
	case given == held:
		return []entry{allow("", heldMask), allow("OICIIO", writeMask)}
	}
	return []entry{allow("OICI", mask)}
}

func (e entry) field(n int) string { return strings.SplitN(string(e), ";", 7)[n] }

func (e entry) sid() string { return e.field(5) }

// own returns the entry as one that was not inherited, and whether it was that already.
func (e entry) own() (entry, bool) {
	fields := strings.SplitN(string(e), ";", 3)
	var flags string
	for flag := range slices.Chunk([]byte(fields[1]), 2) {
		if string(flag) != "ID" {
			flags += string(flag)
		}
	}
	return entry(fields[0] + ";" + flags + ";" + fields[2]), flags == fields[1]
}

// opensToAll reports whether it allows something to ALL APPLICATION PACKAGES, or to all restricted ones.
func (e entry) opensToAll() bool {
	return slices.Contains([]string{"A", "XA"}, e.field(0)) && slices.Contains([]string{"AC", "S-1-15-2-1", "S-1-15-2-2"}, e.sid())
}

// list is a file's access list.
type list struct {
	// protected says that it inherits nothing.
	protected      bool
	own, inherited []entry
}

var errNoList = errors.New("it has no access list, as on a FAT drive")

// parseList reads the SDDL of a descriptor that has only a DACL.
func parseList(sddl string) (l list, err error) {
	rest, ok := strings.CutPrefix(sddl, "D:")
	flags, _, _ := strings.Cut(rest, "(")
	if !ok || strings.Contains(flags, "NO_ACCESS_CONTROL") {
		return l, errNoList
	}
	l.protected, rest = strings.Contains(flags, "P"), rest[len(flags):]
	for rest != "" {
		end := closing(rest)
		if end < 0 || strings.Count(rest[:end], ";") < 5 {
			return list{}, fmt.Errorf("its access list cannot be read at %.40q", rest)
		}
		if e, own := entry(rest[1:end]).own(); own {
			l.own = append(l.own, e)
		} else {
			l.inherited = append(l.inherited, e)
		}
		rest = rest[end+1:]
	}
	return l, nil
}

// closing finds the bracket that closes the first. An entry's condition has brackets and quotations of its own.
func closing(text string) int {
	depth, quoted := 0, false
	for i, b := range []byte(text) {
		switch {
		case i == 0 && b != '(':
			return -1
		case b == '"':
			quoted = !quoted
		case quoted:
		case b == '(':
			depth++
		case b == ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

// String is the SDDL of the list's own entries. Windows adds those that it inherits.
func (l list) String() string {
	text := "D:"
	if l.protected {
		text += "P"
	}
	for _, e := range l.own {
		text += "(" + string(e) + ")"
	}
	return text
}

// without drops the keys of one record.
func (l list) without(prefix string) list {
	ours := func(e entry) bool { return strings.HasPrefix(e.sid(), prefix) }
	return list{l.protected, slices.DeleteFunc(slices.Clone(l.own), ours), slices.DeleteFunc(slices.Clone(l.inherited), ours)}
}

// cut is how a list was changed to keep its folder's keys out.
type cut struct {
	WasProtected bool `json:"was_protected,omitempty"`
	// Copied had been inherited. Dropped were its own, and opened it to every AppContainer.
	Copied  []entry `json:"copied,omitempty"`
	Dropped []entry `json:"dropped,omitempty"`
}

// cutOff leaves every user what they had, and no AppContainer anything. l has none of our keys.
func (l list) cutOff() (list, cut) {
	after, how := list{protected: true}, cut{WasProtected: l.protected}
	for _, e := range l.own {
		if e.opensToAll() {
			how.Dropped = append(how.Dropped, e)
		} else {
			after.own = append(after.own, e)
		}
	}
	how.Copied = slices.DeleteFunc(slices.Clone(l.inherited), entry.opensToAll)
	after.own = append(after.own, how.Copied...)
	return after, how
}

// rejoin undoes a cut, and keeps what the user has changed since. A list that inherits is a new file's.
func (l list) rejoin(how cut) list {
	if !l.protected {
		return l
	}
	after := list{protected: how.WasProtected, own: slices.Clone(l.own)}
	for _, e := range how.Copied {
		if at := slices.Index(after.own, e); at >= 0 {
			after.own = slices.Delete(after.own, at, at+1)
		}
	}
	for _, e := range how.Dropped {
		if !slices.Contains(after.own, e) {
			after.own = append(after.own, e)
		}
	}
	return after
}
