package search

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// failer is a test or a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

type tree struct {
	failer
	wire.Scope
	ctx context.Context
}

func treeAt(t failer, folder string) *tree {
	folder, err := filepath.EvalSymlinks(folder)
	must(t, err)
	return &tree{t, wire.Scope{Workspace: folder, Read: []string{folder}}, context.Background()}
}

func newTree(t testing.TB, files map[string]string) *tree {
	tr := treeAt(t, t.TempDir())
	for name, content := range files {
		tr.put(name, content)
	}
	return tr
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func (tr *tree) path(name string) string { return filepath.Join(tr.Workspace, name) }

func (tr *tree) put(name, content string) {
	tr.Helper()
	must(tr, os.MkdirAll(filepath.Dir(tr.path(name)), 0o755))
	must(tr, os.WriteFile(tr.path(name), []byte(content), 0o644))
}

func (tr *tree) run(tool sdk.Tool, args any) wire.Result {
	raw, err := json.Marshal(args)
	must(tr, err)
	return tool.Run(tr.ctx, sdk.Call{Call: wire.Call{Args: raw, Scope: tr.Scope}})
}

func (tr *tree) grep(pattern, path, glob string) wire.Result {
	return tr.run(Grep(), catalog.GrepArgs{Pattern: pattern, Path: path, Glob: glob})
}

func (tr *tree) glob(pattern, path string) wire.Result {
	return tr.run(Glob(), catalog.GlobArgs{Pattern: pattern, Path: path})
}

func (tr *tree) gives(result wire.Result, lines ...string) {
	tr.Helper()
	if want := strings.Join(lines, "\n") + "\n"; result.IsError || result.Text != want {
		tr.Fatalf("got (error: %v)\n%.2000s\nwant\n%.2000s", result.IsError, result.Text, want)
	}
}

func (tr *tree) says(result wire.Result, isError bool, part string) {
	tr.Helper()
	if result.IsError != isError || !strings.Contains(result.Text, part) {
		tr.Fatalf("want %q (error: %v) in\n%s", part, isError, result.Text[max(0, len(result.Text)-2000):])
	}
}

// program runs another search in the tree, free of the user's settings.
func (tr *tree) program(name string, args ...string) string {
	tr.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = tr.Workspace, []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + tr.path("no-home")}
	out, err := cmd.Output()
	if foundNothing := name == "rg" && cmd.ProcessState.ExitCode() == 1; !foundNothing {
		must(tr, err)
	}
	return string(out)
}

func needs(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func goSource(t testing.TB, folder string) *tree {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	return treeAt(t, filepath.Join(strings.TrimSpace(string(root)), "src", folder))
}
