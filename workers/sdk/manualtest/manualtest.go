// Package manualtest reads the tables of docs/, for the tests that hold them to the code.
package manualtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Row is a table's cells, by the names of their columns.
type Row map[string]string

// Page returns the text of a file in docs/.
func Page(t testing.TB, name string) string {
	t.Helper()
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if content, err := os.ReadFile(filepath.Join(dir, "docs", name)); err == nil {
			return strings.ReplaceAll(string(content), "\r\n", "\n")
		}
	}
	t.Fatalf("there is no docs/%s above this package", name)
	return ""
}

// Table returns the first table under a heading, such as "## Keys".
func Table(t testing.TB, page, heading string) (rows []Row) {
	t.Helper()
	_, below, _ := strings.Cut(Page(t, page), "\n"+heading+"\n")
	_, below, found := strings.Cut(below, "\n|")
	if !found {
		t.Fatalf("docs/%s has no table under %q", page, heading)
	}
	table, _, _ := strings.Cut("|"+below, "\n\n")
	lines := strings.Split(strings.TrimSpace(table), "\n")
	columns := cells(lines[0])
	for _, line := range lines[2:] {
		row, given := Row{}, cells(line)
		if len(given) != len(columns) {
			t.Fatalf("docs/%s: %d cells for %d columns in %s", page, len(given), len(columns), line)
		}
		for i, name := range columns {
			row[name] = given[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func cells(line string) []string {
	all := strings.Split(strings.Trim(strings.ReplaceAll(line, `\|`, "\x00"), "|"), "|")
	for i, cell := range all {
		all[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return all
}

// Literal returns a cell that is one piece of code, and nothing for one that is prose.
func (r Row) Literal(column string) string {
	if parts := strings.Split(r[column], "`"); len(parts) == 3 && parts[0]+parts[2] == "" {
		return parts[1]
	}
	return ""
}

// Defaults returns the defaults that docs/settings.md spells out for the keys with this prefix.
func Defaults(t testing.TB, prefix string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, row := range Table(t, "settings.md", "## Keys") {
		if key, value := row.Literal("Key"), row.Literal("Default"); strings.HasPrefix(key, prefix) && value != "" {
			all[key] = value
		}
	}
	if len(all) == 0 {
		t.Fatalf("docs/settings.md has no default for %s…", prefix)
	}
	return all
}
