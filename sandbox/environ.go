package sandbox

import (
	"slices"
	"strings"
)

// Getenv returns a variable of an environment. The last entry wins, as it does for a program that Go starts.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
