package files

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// bench is a workspace with a folder beside it, and plays the supervisor's part.
type bench struct {
	testing.TB
	wire.Scope
	outside string
	ctx     context.Context
}

func newBench(t testing.TB) *bench {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	// The name outside begins with the workspace's, which a careless prefix test would let in.
	workspace, outside := filepath.Join(top, "work"), filepath.Join(top, "workshop")
	must(t, os.Mkdir(workspace, 0o755))
	must(t, os.Mkdir(outside, 0o755))
	return &bench{t, wire.Scope{Workspace: workspace, Read: []string{workspace}, Write: []string{workspace}}, outside, t.Context()}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bench) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Workspace, name)
}

func (b *bench) put(name, content string) string {
	b.Helper()
	must(b, os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	must(b, os.WriteFile(b.path(name), []byte(content), 0o644))
	return b.path(name)
}

func (b *bench) link(name, target string) {
	b.Helper()
	must(b, os.Symlink(target, b.path(name)))
}

func (b *bench) holds(name, want string) {
	b.Helper()
	got, err := os.ReadFile(b.path(name))
	must(b, err)
	if string(got) != want {
		b.Fatalf("%s holds %.300q, want %.300q", name, got, want)
	}
}

// holdsOnly checks the names in a folder, which shows that nothing was left behind.
func (b *bench) holdsOnly(folder string, want ...string) {
	b.Helper()
	entries, err := os.ReadDir(b.path(folder))
	must(b, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		b.Fatalf("%s holds %q, want %q", folder, got, want)
	}
}

func (b *bench) encode(args any) json.RawMessage {
	raw, err := json.Marshal(args)
	must(b, err)
	return raw
}

func (b *bench) run(tool sdk.Tool, args any, expect *wire.Change) wire.Result {
	return tool.Run(b.ctx, sdk.Call{Call: wire.Call{Tool: tool.Name(), Args: b.encode(args), Scope: b.Scope, Expect: expect}})
}

func (b *bench) preview(tool sdk.Tool, args any) wire.Result {
	return b.run(Preview(), wire.PreviewArgs{Tool: tool.Name(), Args: b.encode(args)}, nil)
}

func (b *bench) change(tool sdk.Tool, args any) wire.Result {
	preview := b.preview(tool, args)
	if preview.IsError {
		return preview
	}
	return b.run(tool, args, preview.Change)
}

func (b *bench) read(name string) wire.Result {
	return b.run(Read(), catalog.ReadArgs{Path: name}, nil)
}

func (b *bench) list(name string) wire.Result {
	return b.run(ListDir(), catalog.ListDirArgs{Path: name}, nil)
}

func (b *bench) write(name, content string) wire.Result {
	return b.change(Write(), catalog.WriteArgs{Path: name, Content: content})
}

func editArgs(name, old, fresh string) catalog.EditArgs {
	return catalog.EditArgs{Path: name, Replacement: catalog.Replacement{OldString: old, NewString: fresh}}
}

func (b *bench) edit(name, old, fresh string) wire.Result {
	return b.change(Edit(), editArgs(name, old, fresh))
}

func (b *bench) ok(result wire.Result, says ...string) wire.Result {
	b.Helper()
	return b.check(result, false, says)
}

func (b *bench) refused(result wire.Result, says ...string) wire.Result {
	b.Helper()
	return b.check(result, true, says)
}

func (b *bench) check(result wire.Result, isError bool, says []string) wire.Result {
	b.Helper()
	if result.IsError != isError {
		b.Fatalf("IsError is %v: %.500s", result.IsError, result.Text)
	}
	for _, part := range says {
		if !strings.Contains(result.Text, part) {
			b.Fatalf("want %q in:\n%.1000s", part, result.Text)
		}
	}
	return result
}
