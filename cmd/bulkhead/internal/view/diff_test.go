package view

import (
	"slices"
	"strings"
	"testing"
)

func FuzzDiff(f *testing.F) {
	f.Add("--- a\n+++ b\n@@ -1,2 +1 @@\n--- x\r\n y\r\n\\ No newline\n")
	f.Add("@@ -9223372036854775807,-1 +0,3\n+\x1b[2J\n+")
	f.Fuzz(func(t *testing.T, diff string) {
		rows := parseDiff(diff)
		if lines := len(slices.Collect(strings.Lines(diff))); len(rows) < lines || len(rows) > lines+1 {
			t.Fatalf("%d lines give %d rows", lines, len(rows))
		}
		for _, row := range rows {
			if strings.ContainsAny(row.text, "\x1b\r\n\a") {
				t.Fatalf("a row is %q", row.text)
			}
		}
	})
}
