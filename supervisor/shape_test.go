package supervisor

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite packages.txt")

// The budget of the Linux supervisor: lines of ours, and modules of others.
const (
	maxLines   = 9000
	maxModules = 30
)

// list runs go list for one system, and returns the words of each line.
func list(t *testing.T, system, format string, args ...string) (lines [][]string) {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list", "-f", format}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH=amd64", "CGO_ENABLED=0"), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		lines = append(lines, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
	}
	return lines
}

// codeLines counts the lines of a file that hold more than a comment.
func codeLines(t *testing.T, path string) int {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	files := token.NewFileSet()
	if header, err := parser.ParseFile(files, path, source, parser.PackageClauseOnly|parser.ParseComments); err == nil && ast.IsGenerated(header) {
		return 0
	}
	var tokens scanner.Scanner
	tokens.Init(files.AddFile(path, -1, len(source)), source, nil, 0)
	lines := map[int]bool{}
	for at, kind, text := tokens.Scan(); kind != token.EOF; at, kind, text = tokens.Scan() {
		for more := range 1 + strings.Count(strings.TrimSuffix(text, "\n"), "\n") {
			lines[files.Position(at).Line+more] = true
		}
	}
	return len(lines)
}

// measure returns a program's own packages and lines, and the modules that it links.
func measure(t *testing.T, program string) (packages []string, lines int, modules []string) {
	t.Helper()
	linked := map[string]bool{}
	const format = `{{if .Module}}{{.Module.Path}}	{{.ImportPath}}{{range .GoFiles}}	{{$.Dir}}/{{.}}{{end}}{{end}}`
	for _, words := range list(t, "linux", format, "-deps", program) {
		if words[0] != "bulkhead" {
			linked[words[0]] = true
			continue
		}
		packages = append(packages, words[1])
		for _, file := range words[2:] {
			lines += codeLines(t, file)
		}
	}
	return slices.Sorted(slices.Values(packages)), lines, slices.Sorted(maps.Keys(linked))
}

func TestTheSupervisorKeepsToItsBudget(t *testing.T) {
	packages, lines, modules := measure(t, "bulkhead/cmd/bulkhead-supervisor")
	_, consoleLines, consoleModules := measure(t, "bulkhead/cmd/bulkhead")
	t.Logf("supervisor: %d lines, %d modules; console: %d lines, %d modules", lines, len(modules), consoleLines, len(consoleModules))
	if lines < 1000 || lines >= maxLines || len(modules) >= maxModules {
		t.Errorf("the supervisor has %d lines and %d modules; it must stay under %d and %d", lines, len(modules), maxLines, maxModules)
	}
	got := fmt.Sprintf("# What the Linux supervisor links. Rewrite with: go test ./supervisor -run Budget -update\n\n%s\n\n%s\n",
		strings.Join(packages, "\n"), strings.Join(modules, "\n"))
	if *update {
		if err := os.WriteFile("packages.txt", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile("packages.txt"); string(want) != got {
		t.Errorf("packages.txt is not what the supervisor links (%v):\n%s", err, got)
	}
}

// mayImport lists, for each part, the parts of ours that it may import beside its own.
// The longest part that holds a package is the one that it belongs to.
var mayImport = map[string][]string{
	"policy":                    {},
	"sandbox":                   {"policy", "workers/sdk/wire", "workers/sdk/whole"},
	"sandbox/terms":             {"workers/sdk/wire"},
	"sandbox/launcher":          {"policy", "sandbox/terms", "workers/sdk/wire"},
	"sandbox/launcher/serve":    {"sandbox", "workers/sdk/wire"},
	"sandbox/kube":              {"policy", "sandbox", "airgap", "workers/sdk/wire"},
	"airgap":                    {"policy", "sandbox", "workers/sdk/wire"},
	"images":                    {},
	"supervisor":                {"policy", "sandbox/terms", "sandbox/launcher", "workers/sdk", "workers/catalog/spec", "workers/catalog/resolved"},
	"supervisor/api":            {"policy", "sandbox", "supervisor/internal/api", "workers/sdk/wire", "workers/catalog/relayed", "workers/catalog/spec", "workers/catalog/trail"},
	"supervisor/internal/api":   {"policy", "sandbox/terms", "workers/sdk/wire"},
	"supervisor/api/saved":      {"supervisor/api", "supervisor/internal/ledger"},
	"supervisor/api/export":     {"policy", "supervisor/api", "supervisor/internal/ledger", "workers/catalog/trail", "workers/sdk/whole", "workers/sdk/wire"},
	"workers":                   {"policy", "sandbox"},
	"workers/sdk":               {},
	"workers/catalog":           {"workers/sdk/wire"},
	"workers/catalog/resolved":  {"policy", "sandbox/launcher", "sandbox/terms", "workers/sdk/wire", "workers/sdk/hosts"},
	"cmd/bulkhead-supervisor":   {"supervisor"},
	"cmd/bulkhead-agent":        {"sandbox/confine", "workers/agent", "workers/sdk"},
	"cmd/bulkhead-worker":       {"sandbox/appcontainer", "sandbox/confine", "sandbox/launcher/serve", "sandbox/kube/ferry", "sandbox/kube/inpod", "sandbox/sandboxtest/subject", "airgap", "workers"},
	"cmd/bulkhead-store":        {"sandbox/confine", "workers/store", "workers/sdk"},
	"cmd/bulkhead-container":    {"sandbox", "airgap", "images", "workers/sdk/wire"},
	"cmd/internal/e2e/impostor": {"cmd", "sandbox", "workers"},
	"cmd":                       {"policy", "sandbox", "airgap", "images/order", "supervisor/api", "workers/sdk", "workers/catalog", "workers/config", "workers/agent/known", "workers/store/phrase"},
}

func under(pkg, part string) bool { return strings.HasPrefix(pkg+"/", "bulkhead/"+part+"/") }

func importAllowed(from, imported string) bool {
	own := ""
	for part := range mayImport {
		if under(from, part) && len(part) > len(own) {
			own = part
		}
	}
	if !strings.HasPrefix(imported, "bulkhead/") {
		standard := !strings.Contains(strings.Split(imported, "/")[0], ".")
		return own != "" && (standard || own != "policy")
	}
	return slices.ContainsFunc(append([]string{own}, mayImport[own]...), func(part string) bool { return under(imported, part) })
}

func TestImportsRunOneWay(t *testing.T) {
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, words := range list(t, system, `{{.ImportPath}}{{range .Imports}}	{{.}}{{end}}`, "bulkhead/...") {
			for _, imported := range words[1:] {
				if !importAllowed(words[0], imported) {
					t.Errorf("%s imports %s on %s", words[0], imported, system)
				}
			}
		}
	}
	for _, pair := range [][2]string{
		{"bulkhead/policy", "golang.org/x/sys/unix"},
		{"bulkhead/sandbox/bwrap", "bulkhead/supervisor/api"},
		{"bulkhead/supervisor", "bulkhead/workers/agent"},
		{"bulkhead/supervisor", "bulkhead/sandbox"},
		{"bulkhead/supervisor/internal/settings", "bulkhead/workers/config"},
		{"bulkhead/workers/internal/shell", "bulkhead/supervisor/api"},
		{"bulkhead/cmd/bulkhead/internal/cli", "bulkhead/supervisor"},
		{"bulkhead/utils", "fmt"},
	} {
		if importAllowed(pair[0], pair[1]) {
			t.Errorf("the rules would let %s import %s", pair[0], pair[1])
		}
	}
}
