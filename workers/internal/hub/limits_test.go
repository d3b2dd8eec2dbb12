package hub

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"bulkhead/workers/catalog/hub"
)

func TestACatalogueKeepsToItsLimits(t *testing.T) {
	listing := func(skills, size int) string {
		entries := make([]string, skills)
		for i := range entries {
			entries[i] = fmt.Sprintf(`{"name": "s%d", "folder": "f"}`, i)
		}
		text := `{"version": 1, "skills": [` + strings.Join(entries, ",") + `]}`
		return text + strings.Repeat(" ", max(0, size-len(text)))
	}
	for want, body := range map[string]string{
		"5000 <nil>":                      listing(maxEntries, hub.MaxDocument),
		"0 it has over 5000 skills":       listing(maxEntries+1, 0),
		"0 it is over the limit of 8 MiB": listing(1, hub.MaxDocument+1),
	} {
		client := &http.Client{Transport: answering(func(string) (int, string) { return http.StatusOK, body })}
		if entries, err := catalogue(t.Context(), client, "https://skills.test"); fmt.Sprint(len(entries), " ", err) != want {
			t.Errorf("want %s, got %d, %v", want, len(entries), err)
		}
	}
}

func TestASkillPastItsLimitsIsNotExported(t *testing.T) {
	limits := hub.SkillLimits()
	files := func(count int, size int64) string {
		return strings.Repeat(fmt.Sprintf("100644 blob 5e %d\tSKILL.md\x00", size), count)
	}
	for name, c := range map[string][2]string{
		"the most files": {files(limits.Entries, 1), "<nil>"},
		"the most bytes": {files(4, limits.FileBytes), "<nil>"},
		"one file more":  {files(limits.Entries+1, 1), "it is over the limit of 1000 files or 32 MiB"},
		"one byte more":  {files(4, limits.FileBytes) + files(1, 1), "it is over the limit of 1000 files or 32 MiB"},
		"a large file":   {files(1, limits.FileBytes+1), `"SKILL.md" is over the limit of 8 MiB`},
	} {
		if _, _, err := parseTree(c[0], ""); fmt.Sprint(err) != c[1] {
			t.Errorf("%s: %v", name, err)
		}
	}
}
