// Package spelling deals with volumes on which one file has many names, as on
// macOS, where letter case and the form of an accent make no difference.
package spelling

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Alike reports whether such a volume takes two names for the same.
func Alike(a, b string) bool { return strings.EqualFold(norm.NFD.String(a), norm.NFD.String(b)) }
