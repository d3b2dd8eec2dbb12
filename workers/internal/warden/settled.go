package warden

import (
	"encoding/json"
	"slices"

	marks "bulkhead/sandbox/stamp"
)

// repoStamps is how the user's repositories stood when they were last
// synchronised. Checking them here spares a call the worker that changes them.
type repoStamps []marks.Stamp

// replace takes new stamps, if there are any, and reports whether it has some.
func (r *repoStamps) replace(encoded [][]byte) bool {
	if len(encoded) > 0 {
		*r = make(repoStamps, len(encoded))
		for i := range encoded {
			_ = json.Unmarshal(encoded[i], &(*r)[i]) // a damaged stamp never holds
		}
	}
	return len(*r) > 0
}

func (r *repoStamps) hold() bool {
	return !slices.ContainsFunc(*r, func(s marks.Stamp) bool { return !s.Holds() })
}
