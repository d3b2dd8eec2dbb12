// Package version turns what `git describe` prints into a version that dpkg and rpm take, and sort alike.
package version

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var (
	word = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+_-]{0,99}$`)
	// The parts are a release's number, a pre-release, the commits since the tag, and changes that are not committed.
	described   = regexp.MustCompile(`^v?(\d+(?:\.\d+)+)(?:-(.+?))??(?:-(\d+-g[0-9a-f]+))?(-dirty)?$`)
	punctuation = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// ForPackage returns the version of a package of this build. A build that follows no release's tag sorts before every release, by its time.
func ForPackage(build string, when time.Time) (string, error) {
	if !word.MatchString(build) {
		return "", fmt.Errorf("%q cannot be a version\nUse up to 100 letters, digits and . + _ -, such as VERSION=v1.2.0.", build)
	}
	parts := described.FindStringSubmatch(build)
	if parts == nil {
		return "0~" + when.UTC().Format("20060102150405") + "." + dotted(build), nil
	}
	version := parts[1]
	if parts[2] != "" {
		version += "~" + dotted(parts[2])
	}
	if later := dotted(parts[3] + parts[4]); later != "" {
		version += "+" + later
	}
	return version, nil
}

func dotted(text string) string { return strings.Trim(punctuation.ReplaceAllString(text, "."), ".") }
