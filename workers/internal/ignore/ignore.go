// Package ignore matches paths against rules in the syntax of .gitignore. It
// opens no file, and trusts no rule to be quick or well formed.
package ignore

import "strings"

// MaxFile is the most bytes of an ignore file that are worth reading.
const MaxFile = 1 << 20

// Rules is one file's rules, and leads to those that it overrides. nil has none.
type Rules struct {
	rules []rule
	// depth is how many names of a path lie above the file.
	depth int
	outer *Rules
}

// With adds the rules of a file that lies depth folders down. They override r.
func (r *Rules) With(body string, depth int) *Rules {
	if rules := parseRules(body); len(rules) > 0 {
		return &Rules{rules, depth, r}
	}
	return r
}

// Judge takes a path, as its names, whose folder is not excluded.
func (r *Rules) Judge(names []string, isDir bool) (excluded, matched bool) {
	for ; r != nil; r = r.outer {
		for i := len(r.rules) - 1; i >= 0; i-- {
			if rule := &r.rules[i]; rule.matches(names[r.depth:], isDir) {
				return !rule.negated, true
			}
		}
	}
	return false, false
}

// Literal is the rule for one path. It has no way to write a line break.
func Literal(path string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?").Replace(path)
}
