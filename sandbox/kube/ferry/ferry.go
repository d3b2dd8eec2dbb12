// Package ferry carries a repository to a pod, and the pod's changes back as a branch, by value.
// Each of its four steps is a worker that runs git in a sandbox: Pack and Land on the user's
// machine, Unpack and Collect in the pod. Land trusts nothing that it is sent.
//
// A step reads one line, an Order, and writes one, a Bill. Unpack and Land then read
// a git pack, and Pack and Collect write one.
package ferry

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// Role is the worker program's first argument, and one of the steps its second.
const Role = "--ferry"

// The steps.
const (
	Pack    = "pack"
	Unpack  = "unpack"
	Collect = "collect"
	Land    = "land"
)

const (
	// MaxPack bounds what travels either way, in bytes.
	MaxPack = 2 << 30
	maxLine = 1 << 20
	// maxLeft bounds Bill.Left.
	maxLeft = 20
)

// Order is what a step is told.
type Order struct {
	// Temp is a folder of the step's own. In the pod it lasts from Unpack to the last Collect.
	Temp string
	// Stem names the session's branch. If the user takes that over, STEM-2 follows, and so on.
	Stem string
	// Hide has the user's patterns of files that stay at home, and Warden is the folder in which that worker remembers others.
	Hide   []string
	Warden string
	// GitDir is the repository that Land writes.
	GitDir string
	// Home is the branch as it was last seen, and Sent the bill of the pack that follows.
	Home Branch
	Sent Bill
}

// Branch is where a session's work is kept. Tip is empty until it exists.
type Branch struct {
	Name, Tip string
	// Merged says that the user's HEAD has all of it.
	Merged bool
}

// Bill describes a pack.
type Bill struct {
	// Head is a commit, empty if there is none yet, and Tree the files as they stand on top of it.
	Head, Tree string
	// Ref is the branch that is checked out, if any, and Format the kind of hash.
	Ref, Format string
	// Shallow lists the commits whose parents stayed behind.
	Shallow []string
	// Tip is what Collect offers for the branch. With none, nothing has changed and no pack follows.
	Tip string
	// Home is the branch, as Pack found it or Land left it.
	Home Branch
	// Left names some of what was not carried.
	Left []string
}

// Finder lists, by their absolute paths, the files under root that may hold secrets.
type Finder func(root string, hide []string, warden string) ([]string, error)

// IfAsked does a step, and does not return, if the arguments say so. The worker program calls it after confine.Enter.
func IfAsked(find Finder) {
	if len(os.Args) != 3 || os.Args[1] != Role {
		return
	}
	order, err := ReadLine[Order](os.Stdin)
	dir, lost := os.Getwd()
	if err = errors.Join(err, lost); err == nil {
		err = do(os.Args[2], order, newGit(dir, os.Environ()), find, os.Stdin, os.Stdout)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func do(step string, o Order, g git, find Finder, in *os.File, out io.Writer) error {
	switch step {
	case Pack:
		return pack(g, o, find, out)
	case Unpack:
		return unpack(g, o, in, out)
	case Collect:
		return collect(g, o, out)
	case Land:
		return land(g, o, in, out)
	}
	return fmt.Errorf("there is no step %q", step)
}

// ReadLine reads an order or a bill, and not a byte of the pack behind it.
func ReadLine[T Order | Bill](from io.Reader) (message T, err error) {
	var line []byte
	for next := make([]byte, 1); next[0] != '\n'; line = append(line, next[0]) {
		if len(line) == maxLine {
			return message, errors.New("the description of a pack is too long")
		} else if _, err := io.ReadFull(from, next); err != nil {
			return message, err
		}
	}
	return message, json.Unmarshal(line, &message)
}

// WriteLine writes an order or a bill.
func WriteLine[T Order | Bill](to io.Writer, message T) error {
	return json.NewEncoder(to).Encode(message)
}

// IsID reports whether text is the whole name of a git object.
func IsID(text string) bool {
	return slices.Contains([]int{40, 64}, len(text)) && strings.Trim(text, "0123456789abcdef") == ""
}
