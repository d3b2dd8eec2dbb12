package show

import (
	"fmt"
	"strings"
)

// Extension is a heading, and labelled values under it.
func (s Style) Extension(name, state string, rows [][2]string) string {
	out := joinSet(": ", s.paint(strong, Line(name)), Line(state)) + "\n"
	for _, row := range rows {
		out += fmt.Sprintf("  %-10s %s\n", Line(row[0]), Line(row[1]))
	}
	return out
}

// Changed shows a diff of what a stranger wrote, with nothing left out.
func (s Style) Changed(title, diff string) string {
	var out strings.Builder
	out.WriteString(s.paint(strong, Line(title)) + "\n")
	for _, line := range diffLines(diff) {
		out.WriteString(s.paint(quiet, "  │ ") + s.paint(line.color, Exact(line.text)) + "\n")
	}
	return out.String()
}

// Row is a line of doctor's.
func Row(name, text string, warns bool) DoctorRow { return DoctorRow{name, text, warns} }
