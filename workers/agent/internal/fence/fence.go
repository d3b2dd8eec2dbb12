// Package fence marks text that came from outside, in a way that the text cannot undo.
// It trusts nothing in the text. A fence informs the model; the sandbox is what protects.
package fence

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Outside reports whether a tool's output is written by strangers.
func Outside(tool string) bool {
	return tool == "web_fetch" || tool == "web_search" || tool == "lsp" || tool == "lsp_rename" || strings.HasPrefix(tool, "mcp__") || strings.HasPrefix(tool, "plugin__") || strings.HasPrefix(tool, "browser")
}

// Wrap puts text between tags whose name is not in it. The same text always gets the same tags.
func Wrap(source, text string) string {
	sum := sha256.Sum256([]byte(text))
	for strings.Contains(strings.ToLower(text), fmt.Sprintf("%x", sum[:6])) {
		sum = sha256.Sum256(sum[:])
	}
	return fmt.Sprintf("<untrusted-%x source=%q>\n%s\n</untrusted-%[1]x>", sum[:6], source, text)
}
