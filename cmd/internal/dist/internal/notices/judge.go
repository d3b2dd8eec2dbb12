package notices

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/google/licensecheck"
)

// suitable are the licences whose works may be part of a program under Apache-2.0.
// MPL-2.0 binds only its own files, and asks that the notices say where their source is.
var suitable = []string{"0BSD", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "CC0-1.0", "ISC", "MIT", "MIT-0", "MPL-2.0", "Unlicense", "Zlib"}

// leastKnown is how much of a text, in per cent, must be the words of known licences. The rest could add terms.
const leastKnown = 90

// reading is what a text that the scanner cannot settle grants for the code that is linked.
type reading struct {
	// sum is the start of the text's SHA-256, so that a changed text is read again.
	sum      string
	licences []string
}

// read has those texts, by module and path.
var read = map[string]reading{
	// BoringSSL is linked only under a GOEXPERIMENT, which a release refuses.
	"std/src/crypto/internal/boring/LICENSE": {"f9a80abe24446ec1", nil},
	// In these the Creative Commons terms are for documents and a logo.
	"github.com/modelcontextprotocol/go-sdk/LICENSE":   {"d426d9220d23d163", []string{"Apache-2.0", "MIT"}},
	"github.com/opencontainers/go-digest/LICENSE.docs": {"56694295348ed603", nil},
	"modernc.org/memory/LICENSE-LOGO":                  {"ce9c578c2968e316", nil},
	// These also say which files each licence is for, or list authors.
	"go.yaml.in/yaml/v3/LICENSE":              {"ad456c7bd0029fd0", []string{"Apache-2.0", "MIT"}},
	"modernc.org/libc/LICENSE-3RD-PARTY.md":   {"de2e7c240a45e22c", []string{"BSD-2-Clause", "BSD-3-Clause", "MIT"}},
	"modernc.org/sqlite/LICENSE-3RD-PARTY.md": {"b72c0d9bdf260373", []string{"BSD-3-Clause", "MIT"}},
	// SQLite is in the public domain. This is SPDX's name for its terms.
	"modernc.org/sqlite/LICENSE-SQLITE": {"14088888f59c8feb", []string{"blessing"}},
}

// scans keeps the scanner's answers by text, since programs share most of their modules.
var scans sync.Map

// judge returns the licences in a text, or why it does not suit.
func judge(name, content string) (licences []string, _ error) {
	sum := fmt.Sprintf("%.8x", sha256.Sum256([]byte(content)))
	if r := read[name]; r.sum == sum {
		return r.licences, nil
	}
	scan, _ := scans.LoadOrStore(content, sync.OnceValue(func() licensecheck.Coverage { return licensecheck.Scan([]byte(content)) }))
	found := scan.(func() licensecheck.Coverage)()
	hint := fmt.Sprintf("If its terms for the linked code do suit, add it to `read` in cmd/internal/dist/internal/notices/judge.go, with the sum %s.", sum)
	for _, match := range found.Match {
		if !slices.Contains(suitable, match.ID) {
			return nil, fmt.Errorf("%s has the licence %s, which does not suit Apache-2.0\n%s", name, match.ID, hint)
		}
		licences = append(licences, match.ID)
	}
	if found.Percent < leastKnown {
		return nil, fmt.Errorf("only %.0f%% of %s is a known licence %v\n%s", found.Percent, name, licences, hint)
	}
	return licences, nil
}
