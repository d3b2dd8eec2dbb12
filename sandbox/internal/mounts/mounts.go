// Package mounts reads the kernel's table of mounts, which it trusts.
package mounts

import (
	"os"
	"slices"
	"strings"
)

// Mount is one line of a mountinfo file.
type Mount struct {
	// Root is the folder of the file system that shows at Point.
	Root, Point string
	Type        string
	// Options are the file system's own, such as a cgroup's controllers.
	Options []string
}

// Read reads a file in the form of /proc/self/mountinfo.
func Read(path string) ([]Mount, error) {
	text, err := os.ReadFile(path)
	return parse(string(text)), err
}

func parse(text string) []Mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var table []Mount
	for line := range strings.SplitSeq(text, "\n") {
		fields := strings.Split(line, " ")
		// A dash ends the optional fields.
		if dash := slices.Index(fields, "-"); dash >= 6 && len(fields) > dash+3 {
			table = append(table, Mount{unescape(fields[3]), unescape(fields[4]), fields[dash+1], strings.Split(fields[dash+3], ",")})
		}
	}
	return table
}
