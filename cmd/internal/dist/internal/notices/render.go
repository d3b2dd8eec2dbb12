package notices

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const preface = `Third-party notices for Bulkhead

Bulkhead is under the Apache License, version 2.0. Its programs contain the
works below, each under its own terms. "std" is Go's runtime and standard
library. No module has been changed. The source of each work, those under
MPL-2.0 among them, can be had as its "Source" line says.

`

// Render writes the notices for some programs, given the works of each by its name.
func Render(programs map[string][]Work) string {
	merged, users := map[string]Work{}, map[string][]string{}
	for _, program := range slices.Sorted(maps.Keys(programs)) {
		for _, work := range programs[program] {
			// Programs may link different parts of a module, which have different texts.
			all := merged[work.Name]
			work.Licences = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all.Licences, work.Licences))))
			work.texts = slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(all.texts, work.texts)),
				func(a, b text) int { return strings.Compare(a.name, b.name) }))
			merged[work.Name], users[work.Name] = work, append(users[work.Name], program)
		}
	}
	var index, body strings.Builder
	for _, work := range slices.SortedFunc(maps.Values(merged), byName) {
		title, licences := strings.TrimSpace(work.Name+" "+work.Version), strings.Join(work.Licences, ", ")
		fmt.Fprintf(&index, "  %s (%s)\n", title, licences)
		fmt.Fprintf(&body, "\n%s\n%s\nLicence: %s\nSource: %s\nIn: %s\n", strings.Repeat("=", 78), title, licences, work.Source, strings.Join(users[work.Name], ", "))
		for _, t := range work.texts {
			fmt.Fprintf(&body, "\n--- %s ---\n\n%s\n", t.name, t.content)
		}
	}
	return preface + index.String() + body.String()
}
