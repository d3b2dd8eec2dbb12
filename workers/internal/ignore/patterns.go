package ignore

import "strings"

// Patterns is a list of lines in the syntax of a .gitignore.
type Patterns struct{ rules []rule }

// NewPatterns leaves out the lines that can match nothing.
func NewPatterns(lines []string) Patterns { return Patterns{parseRules(strings.Join(lines, "\n"))} }

// Empty reports whether nothing can match.
func (p Patterns) Empty() bool { return len(p.rules) == 0 }

// Match says what the last line to match a file, or a folder above it, has decided.
// Unlike git, it lets a line take back a file inside a folder that an earlier one matched.
func (p Patterns) Match(names []string) (matched, decided bool) {
	for i := len(p.rules) - 1; i >= 0; i-- {
		for depth := len(names); depth > 0; depth-- {
			if p.rules[i].matches(names[:depth], depth < len(names)) {
				return !p.rules[i].negated, true
			}
		}
	}
	return false, false
}
