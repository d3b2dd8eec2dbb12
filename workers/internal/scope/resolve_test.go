//go:build unix

package scope

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func FuzzNoPathLeavesTheGrant(f *testing.F) {
	root, err := filepath.EvalSymlinks(f.TempDir())
	workspace := filepath.Join(root, "w")
	secret := filepath.Join(workspace, "secret")
	if err = errors.Join(err, os.MkdirAll(filepath.Join(workspace, "a", ".git"), 0o700), os.WriteFile(secret, nil, 0o600)); err != nil {
		f.Fatal(err)
	}
	for name, target := range map[string]string{"up": "..", "loop": "loop", "s": "secret", "g": "a/.git", "a/root": root} {
		if err := os.Symlink(target, filepath.Join(workspace, name)); err != nil {
			f.Fatal(err)
		}
	}
	for _, seed := range []string{"a/../a//new", "up/w/a", "a/root/x", "loop", "s", "g/config", "new/../../x", "a/.GIT./x", "\x00"} {
		f.Add(seed)
	}
	granted := Scope{Workspace: workspace, Read: []string{workspace}, Write: []string{workspace}, Hidden: []string{secret}}
	if place, err := granted.ForWrite("up/w/a/new"); err != nil {
		f.Fatalf("a path inside the grant is refused: %v", err)
	} else {
		place.Close()
	}
	f.Fuzz(func(t *testing.T, path string) {
		for writing, find := range map[bool]func(string) (*Place, error){false: granted.ForRead, true: granted.ForWrite} {
			place, err := find(path)
			if err != nil {
				continue
			}
			place.Close()
			rel, inside := Within(workspace, place.Path)
			if !inside || place.Path != filepath.Clean(place.Path) || place.Path == secret || writing && slices.ContainsFunc(strings.Split(rel, "/"), IsGit) {
				t.Fatalf("%q leads to %q; writing is %v", path, place.Path, writing)
			}
		}
	})
}

func TestARuleCoversAPathWhoseAccentsAreApart(t *testing.T) {
	bars := Scope{Workspace: "/w", Barred: []string{"donn\u00e9es/**"}}.Bars()
	for path, want := range map[string]bool{"/w/donn\u00e9es/a": true, "/w/donne\u0301es/a": true, "/w/donnees/a": false} {
		if got := bars(path) != nil; got != want {
			t.Errorf("%+q: barred is %v", path, got)
		}
	}
}
