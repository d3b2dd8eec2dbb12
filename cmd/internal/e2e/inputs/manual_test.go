package inputs

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"bulkhead/workers/sdk/manualtest"
)

// figure is a number and its unit, linked to a package and titled with a constant of it.
var figure = regexp.MustCompile(`\[([\d.,]+) ?(\w*)\]\(\.\./(\S+) "(\w+)"\)`)

var units = map[string]float64{"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "s": 1, "h": 3600}

func TestEachFigureInTheManualIsTheCodes(t *testing.T) {
	page := manualtest.Page(t, "limits.md")
	figures := figure.FindAllStringSubmatch(page, -1)
	if len(figures) == 0 || len(figures) != strings.Count(page, `")`) {
		t.Fatalf("only %d of the figures can be read", len(figures))
	}
	packages := map[string]map[string]string{}
	for _, f := range figures {
		dir, name := f[3], f[4]
		if packages[dir] == nil {
			packages[dir] = constantsIn(t, dir)
		}
		stated, _ := strconv.ParseFloat(strings.ReplaceAll(f[1], ",", ""), 64)
		if value, err := evaluate(packages[dir][name]); err != nil || value != stated*units[f[2]] {
			t.Errorf("docs/limits.md says %s %s, and %s in %s is %q (%v)", f[1], f[2], name, dir, packages[dir][name], err)
		}
	}
}

// constantsIn gives the source of each constant at the top of a package.
func constantsIn(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join("../../../..", dir, "*.go")) // the pattern is sound
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.CONST {
				for _, spec := range group.Specs {
					spec := spec.(*ast.ValueSpec)
					for i, value := range spec.Values {
						found[spec.Names[i].Name] = types.ExprString(value)
					}
				}
			}
		}
	}
	return found
}

// evaluate gives a time in seconds.
func evaluate(source string) (float64, error) {
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, strings.NewReplacer("time.Second", "1", "time.Minute", "60", "time.Hour", "3600").Replace(source))
	if err != nil {
		return 0, fmt.Errorf("it is missing, or is not plain arithmetic: %w", err)
	}
	value, _ := constant.Float64Val(result.Value)
	return value, nil
}
