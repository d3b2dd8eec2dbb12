package warden

import "path/filepath"

// Hides returns the rule by which an untracked file under root is hidden, given the user's patterns.
func Hides(root string, lines []string) func(path string) bool {
	own := newPatterns(root, lines)
	return func(path string) bool {
		names := own.names(path)
		if hide, decided := own.Match(names); decided {
			return hide
		}
		named := kindOf([]byte(filepath.Base(path)))
		if named == ordinary || inDependency(names) {
			return false
		} else if named != perhapsKey {
			return true
		}
		content := readSmall(path)
		return content == nil || isKey(content)
	}
}
