package main

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/cmd/internal/dist/internal/archive"
	"bulkhead/cmd/internal/dist/internal/notices"
	"bulkhead/cmd/internal/dist/internal/sbom"
)

const (
	// here is this program's folder in the repository.
	here = "cmd/internal/dist/"

	docs        = "share/doc/bulkhead/"
	noticesFile = docs + "THIRD-PARTY-NOTICES"
)

// sharedFiles are the same for every target. A tree is laid out as under a PREFIX.
func (r *release) sharedFiles() (archive.Tree, error) {
	tree := archive.Tree{
		"lib/bulkhead/apparmor/bulkhead-bwrap": {Source: here + "apparmor/bulkhead-bwrap"},
		"lib/bulkhead/apparmor/setup":          {Source: here + "apparmor/setup", Executable: true},
	}
	guides, err := fs.Glob(os.DirFS("."), "docs/[^.]*")
	if err != nil {
		return nil, err
	}
	manifests, err := fs.Glob(os.DirFS("."), "images/kubernetes/[^.]*.yaml")
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(guides, manifests, []string{"CONTRIBUTING.md", "LICENSE", "README.md", "SECURITY.md"}) {
		// Not an editor's leavings.
		if slices.Contains([]string{"", ".md", ".yaml", ".svg", ".png"}, path.Ext(name)) {
			tree[docs+name] = archive.File{Source: name}
		}
	}
	manual := filepath.Join(r.work, "manual")
	if _, err := goTool(host, "run", "./cmd/bulkhead/internal/manual", "-out", manual, "-version", r.version, "-epoch", fmt.Sprint(r.time.Unix())); err != nil {
		return nil, err
	}
	return tree, fs.WalkDir(os.DirFS(manual), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			tree["share/"+name] = archive.File{Source: filepath.Join(manual, name)}
		}
		return err
	})
}

// contents builds all that a target's archive holds.
func (r *release) contents(t target, shared archive.Tree) (archive.Tree, error) {
	if err := r.build(t, t.programs()...); err != nil {
		return nil, err
	}
	programs := map[string]string{}
	for _, name := range t.programs() {
		programs["bin/"+t.fileName(name)] = r.path(t, name)
	}
	for _, remote := range remotes {
		if err := r.build(remote, "bulkhead-worker"); err != nil {
			return nil, err
		}
		// This is where airgap.WorkerFor looks.
		programs["lib/bulkhead/bulkhead-worker-linux-"+remote.arch] = r.path(remote, "bulkhead-worker")
	}
	tree, works := maps.Clone(shared), map[string][]notices.Work{}
	for place, source := range programs {
		p := sbom.Program{Name: strings.TrimSuffix(path.Base(place), ".exe"), Version: r.version, Path: source, Time: r.time, Works: r.built[source]}
		tree[place], works[p.Name] = archive.File{Source: source, Executable: true}, p.Works
		if err := r.generate(tree, docs+"sbom/"+p.Name+".cdx.json", func(w io.Writer) error { return sbom.Write(w, p) }); err != nil {
			return nil, err
		}
	}
	return tree, r.generate(tree, noticesFile, text(notices.Render(works)))
}

// generate adds a new file to a tree.
func (r *release) generate(tree archive.Tree, name string, write func(io.Writer) error) error {
	dir, err := os.MkdirTemp(r.work, "")
	if err != nil {
		return err
	}
	tree[name] = archive.File{Source: filepath.Join(dir, "file")}
	return create(tree[name].Source, write)
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	}
}
