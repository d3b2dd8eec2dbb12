package confine

import (
	"os"
	"strings"

	"bulkhead/sandbox"
)

// Enter puts back the variables that Windows replaced. The walls stand before a worker's first instruction.
func Enter() {
	for _, entry := range os.Environ() {
		kept, value, _ := strings.Cut(entry, "=")
		if name, ok := strings.CutPrefix(kept, sandbox.KeptPrefix); ok {
			_, _ = os.Setenv(name, value), os.Unsetenv(kept) // Windows' own folder serves too
		}
	}
}
