package symbols

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
)

type goFile struct {
	positions *token.FileSet
	found     []symbol
}

// goSymbols keeps what it can of a file that does not parse, as one in the middle of a change.
func goSymbols(body string) []symbol {
	g := goFile{positions: token.NewFileSet()}
	tree, _ := parser.ParseFile(g.positions, "", withoutBodies(body), parser.SkipObjectResolution)
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			if decl.Recv.NumFields() > 0 {
				g.add(receiver(decl.Recv.List[0].Type), method, decl.Name)
			} else {
				g.add("", function, decl.Name)
			}
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				g.addSpec(decl.Tok, spec)
			}
		}
	}
	return g.found
}

func (g *goFile) add(within, kind string, names ...*ast.Ident) {
	for _, name := range names {
		if name.Name != "_" && len(name.Name) <= maxName {
			// A //line comment must not move it.
			g.found = append(g.found, symbol{name.Name, within, kind, g.positions.PositionFor(name.Pos(), false).Line})
		}
	}
}

func (g *goFile) addSpec(word token.Token, spec ast.Spec) {
	switch spec := spec.(type) {
	case *ast.ValueSpec:
		if word == token.CONST {
			g.add("", constant, spec.Names...)
		} else {
			g.add("", variable, spec.Names...)
		}
	case *ast.TypeSpec:
		kind, memberKind, members := "type", "", new(ast.FieldList)
		switch of := spec.Type.(type) {
		case *ast.StructType:
			kind, memberKind, members = "struct", field, of.Fields
		case *ast.InterfaceType:
			kind, memberKind, members = "interface", method, of.Methods
		}
		g.add("", kind, spec.Name)
		for _, member := range members.List {
			g.add(spec.Name.Name, memberKind, member.Names...)
		}
	}
}

// receiver names the type in such as *List[T].
func receiver(of ast.Expr) (name string) {
	ast.Inspect(of, func(node ast.Node) bool {
		if ident, ok := node.(*ast.Ident); ok && name == "" {
			name = ident.Name
		}
		return name == ""
	})
	return name
}

// withoutBodies empties functions and literals, on which the parser would spend most of its time. Lines keep their numbers.
func withoutBodies(body string) string {
	var out strings.Builder
	kept, depth, isType := 0, 0, false
	for at := 0; at < len(body); at++ {
		switch body[at] {
		case '/', '"', '\'', '`':
			at = max(at, goLexis.skip(body, at)-1)
		case '{':
			if depth++; depth == 1 {
				before := strings.TrimRight(body[:at], " \t")
				isType = strings.HasSuffix(before, "struct") || strings.HasSuffix(before, "interface")
				out.WriteString(body[kept : at+1])
				kept = at + 1
			}
		case '}':
			if depth--; depth == 0 && !isType {
				out.WriteString(strings.Repeat("\n", strings.Count(body[kept:at], "\n")))
				kept = at
			}
		}
	}
	if depth != 0 {
		return body
	}
	return out.String() + body[kept:]
}
