// Package version turns what `git describe` prints into a version that dpkg and rpm take, and sort alike.
package version

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Unreleased begins the version of a build that follows no release's tag. Those sort before every release, by their time.
const Unreleased = "0~"

var (
	word = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.+_-]{0,99}$`)
	// numbered is how a release's name begins. Digits alone may be a commit's hash.
	numbered = regexp.MustCompile(`^([vV]\d|\d+\.\d)`)
	// The parts are a release's number, a pre-release, a distributor's addition, the commits since the tag, and changes that are not committed.
	described   = regexp.MustCompile(`^[vV]?(\d+(?:\.\d+)*)(?:-([^+]+?))??(?:\+(.+?))??(?:-(\d+-g[0-9a-f]+))?(-dirty)?$`)
	punctuation = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// ForPackage returns the version of a package of this build.
func ForPackage(build string, when time.Time) (string, error) {
	if !word.MatchString(build) {
		return "", fmt.Errorf("%q cannot be a version\nUse up to 100 letters, digits and . + _ -, such as VERSION=v1.2.0.", build)
	}
	if !numbered.MatchString(build) {
		return Unreleased + when.UTC().Format("20060102150405") + "." + dotted(build), nil
	}
	parts := described.FindStringSubmatch(build)
	if parts == nil {
		return "", fmt.Errorf("cannot tell where %q sorts among releases\nUse a tag or a VERSION such as v1.2.0, v1.2.0-rc.1 or v1.2.0+corp.", build)
	}
	// To rpm a + is as a dot, so with fewer than three numbers the fourth commit after v2 would sort after v2.1.
	version := parts[1] + strings.Repeat(".0", max(0, 2-strings.Count(parts[1], ".")))
	if parts[2] != "" {
		version += "~" + dotted(parts[2])
	}
	for _, later := range []string{dotted(parts[3]), dotted(parts[4] + parts[5])} {
		if later != "" {
			version += "+" + later
		}
	}
	return version, nil
}

func dotted(text string) string { return strings.Trim(punctuation.ReplaceAllString(text, "."), ".") }
