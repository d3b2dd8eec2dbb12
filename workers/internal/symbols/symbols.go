// Package symbols finds definitions by name, with no language server: in Go
// with its parser, and in other languages by the look of their lines. It trusts
// the supervisor's Scope, and neither a query nor what is on disk.
package symbols

import (
	"path"
	"strings"

	"bulkhead/workers/internal/text"
)

// The bounds of an index.
const (
	maxFile    = 4 << 20
	maxSymbols = 2_000_000
	maxName    = 256
)

// The kinds of symbol that the code tells apart. Any other is a language's own word, such as class.
const (
	function = "function"
	method   = "method"
	field    = "field"
	variable = "variable"
	constant = "constant"
	// extension adds to a type that is defined elsewhere. It qualifies names, and is none itself.
	extension = "extension"
)

// symbol is one definition. within names what encloses it, with dots between.
type symbol struct {
	name, within, kind string
	line               int
}

func (s symbol) qualified() string {
	if s.within == "" {
		return s.name
	}
	return s.within + "." + s.name
}

// readerFor returns what finds the symbols in a file of this name, or nil.
func readerFor(name string) func(body string) []symbol {
	ending := strings.ToLower(path.Ext(name))
	if ending == ".go" {
		return goSymbols
	} else if l := languageOf(ending); l != nil && !strings.HasSuffix(name, ".min.js") {
		return l.symbols
	}
	return nil
}

// bodyOf is empty for a file that is not text.
func bodyOf(content []byte) string {
	body, _, _ := text.Decode(content)
	return body
}
