// Package images makes and checks the OCI image of Bulkhead's workers, with no
// daemon and no registry. An archive may come from anywhere, so nothing in one
// is trusted: it is never unpacked by the names that it gives, and never run.
package images

import (
	"fmt"
	"regexp"
	"strings"
)

const (
	// Repository names every image that Build makes. No registry can have that domain, so nothing is ever pulled.
	Repository = "bulkhead.local/workers"
	// ProgramsDir is where the programs are in the image.
	ProgramsDir = "/bulkhead"
	// MaxArchive is the size of the largest archive that is read.
	MaxArchive = 64 << 30
)

// Ref names an image by the digest of its manifest.
type Ref struct{ hex string }

var refPattern = regexp.MustCompile(`^(?:(?:` + regexp.QuoteMeta(Repository) + `@)?sha256:)?([0-9a-f]{64})$`)

// ParseRef takes a whole reference, or its digest alone.
func ParseRef(text string) (Ref, error) {
	found := refPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if found == nil {
		return Ref{}, fmt.Errorf("%.200q does not name an image by its digest\nIt has the form %s@sha256:HEX, as `bulkhead image list` prints it.", text, Repository)
	}
	return Ref{found[1]}, nil
}

func (r Ref) String() string { return Repository + "@sha256:" + r.hex }

// Tag is a second name, for engines that forget a digest when they load a file.
func (r Ref) Tag() string { return Repository + ":" + r.hex }
