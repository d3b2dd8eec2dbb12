package show

import (
	"fmt"
	"strings"
)

// Style is what the destination can show. The zero value is plain text.
type Style struct {
	Color bool
	// Rows and Cols are the terminal's size, or zero.
	Rows, Cols int
	Where      Where
	// PodEnds says that the changes were made in a pod, whose checkpoints end with this command.
	PodEnds bool
}

// Colours have fixed meanings.
const (
	strong  = "1"
	quiet   = "2"
	bad     = "31"
	good    = "32"
	caution = "33"
	accent  = "36"
)

func (s Style) paint(color, text string) string {
	if !s.Color || color == "" || text == "" {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

// Error shows a failure: what failed, and then its hints, indented.
func (s Style) Error(message string) string {
	return s.paint(bad, "bulkhead:") + " " + hanging(s.Where.In(message), "  ")
}

// Warning is Error for what does not end the command.
func (s Style) Warning(message string) string {
	return s.paint(caution, "bulkhead: warning:") + " " + hanging(s.Where.In(message), "  ")
}

// Note shows a line of no great weight.
func (s Style) Note(text string) string { return s.paint(quiet, Line(text)) + "\n" }

// Status is a passing line, without its end, that never wraps.
func (s Style) Status(text string) string {
	return s.paint(quiet, Clip("  "+Line(strings.ReplaceAll(text, "\t", " ")), s.width()-1))
}

func (s Style) width() int {
	if s.Cols > 0 {
		return s.Cols
	}
	return 160
}

// hanging makes a message safe and indents all but its first line.
func hanging(message, indent string) string {
	return strings.ReplaceAll(Prose(strings.TrimSpace(message)), "\n", "\n"+indent) + "\n"
}

// Count is a number and its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
