package files

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// renaming is a workspace whose files all begin with "old".
type renaming struct {
	*testing.T
	wire.Scope
}

func newRenaming(t *testing.T) renaming {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return renaming{t, wire.Scope{Workspace: dir, Read: []string{dir}, Write: []string{dir}}}
}

// patch makes a file, and returns what puts "fresh" in place of the first three bytes of its body.
func (r renaming) patch(name, content string) Patch {
	if err := os.WriteFile(filepath.Join(r.Workspace, name), []byte(content), 0o644); err != nil {
		r.Fatal(err)
	}
	return Patch{name, hash([]byte(content)), []Splice{{0, 3, "fresh"}}}
}

func (r renaming) run(patches ...Patch) wire.Result {
	args, _ := json.Marshal(patches)
	return Rename().Run(r.Context(), sdk.Call{Call: wire.Call{Args: args, Scope: r.Scope}})
}

func (r renaming) want(name, content string) {
	r.Helper()
	if got, err := os.ReadFile(filepath.Join(r.Workspace, name)); err != nil || string(got) != content {
		r.Errorf("%s: got %q (%v), want %q", name, got, err, content)
	}
}

func TestARenameKeepsEachFilesForm(t *testing.T) {
	r := newRenaming(t)
	whole := r.patch("whole", "\ufeffold\r\nb\nc\xe9 old\r\n")
	whole.Splices = []Splice{{0, 15, "\ufefffresh\nb\nc\ufffd fresh\n"}}
	if got := r.run(whole, r.patch("wide", "\xff\xfeo\x00l\x00d\x00\r\x00\n\x00")); got.IsError || !strings.Contains(got.Text, "Renamed in 2 files (+3 -3 lines)") {
		t.Fatal(got.Text)
	}
	r.want("whole", "\ufefffresh\r\nb\nc\xe9 fresh\r\n")
	r.want("wide", "\xff\xfef\x00r\x00e\x00s\x00h\x00\r\x00\n\x00")
}

func TestOneBadPatchStopsARename(t *testing.T) {
	for want, spoil := range map[string]func(r *renaming, p *Patch, path string){
		"Renamed in 2":   func(*renaming, *Patch, string) {},
		"is protected":   func(r *renaming, _ *Patch, path string) { r.Protected = []string{path} },
		"is hidden":      func(r *renaming, _ *Patch, path string) { r.Hidden = []string{path} },
		"rule covers it": func(r *renaming, _ *Patch, _ string) { r.Barred = []string{"B"} },
		"outside":        func(_ *renaming, p *Patch, _ string) { p.Path = "../b" },
		"not exist":      func(_ *renaming, p *Patch, _ string) { p.Path, p.Before = "new", "" },
		"has changed":    func(r *renaming, _ *Patch, _ string) { r.patch("b", "older") },
		"read-only":      func(_ *renaming, _ *Patch, path string) { _ = os.Chmod(path, 0o444) },
		"named it twice": func(_ *renaming, p *Patch, _ string) { p.Path = "./a" },
		"overlap":        func(_ *renaming, p *Patch, _ string) { p.Splices = append(p.Splices, Splice{2, 3, ""}) },
		"do not fit":     func(_ *renaming, p *Patch, _ string) { p.Splices[0].To = 4 },
	} {
		r := newRenaming(t)
		first, second := r.patch("a", "old"), r.patch("b", "old")
		spoil(&r, &second, filepath.Join(r.Workspace, "b"))
		got := r.run(first, second)
		if !strings.Contains(got.Text, want) {
			t.Errorf("want %q, got %s", want, got.Text)
		}
		r.want("a", map[bool]string{true: "old", false: "fresh"}[got.IsError])
	}
}

func TestARenameThatFailsHalfwayIsPutBack(t *testing.T) {
	r := newRenaming(t)
	changes, err := stage(t.Context(), scope.Scope(r.Scope), []Patch{r.patch("a", "old\r\n"), r.patch("b", "old")})
	defer release(changes)
	if err != nil {
		t.Fatal(err)
	}
	r.patch("b", "the user's own")
	if err := commit(t.Context(), scope.Scope(r.Scope), changes); err == nil || !strings.Contains(err.Error(), "Nothing was renamed") {
		t.Error(err)
	}
	r.want("a", "old\r\n")
	r.want("b", "the user's own")
}
