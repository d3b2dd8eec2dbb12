package terms

import (
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is one of roots or lies under one. All are clean.
func Within(path string, roots ...string) bool {
	const sep = string(filepath.Separator)
	return slices.ContainsFunc(roots, func(root string) bool {
		return root != "" && strings.HasPrefix(path, root) && (path == root || strings.HasSuffix(root, sep) || strings.HasPrefix(path[len(root):], sep))
	})
}
