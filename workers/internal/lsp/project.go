package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/internal/diagnostics"
	"bulkhead/workers/internal/lsp/internal/client"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/search"
)

// maxProjects is how many servers one call may ask.
const maxProjects = 4

type projectID struct{ language, root string }

// project is a folder that one server is started in.
type project struct {
	projectID
	servers.Language
	// top is the granted folder that holds it, above which nothing is looked for.
	top    string
	launch client.Launch
	// runes says that its server counts code points where the protocol has UTF-16.
	runes bool
	// unindexed says that its server cannot search by name, and need not be started to say so.
	unindexed bool
	// files are those in it that a call concerns.
	files []string
}

// errAbsent is the cause when no server is installed for a file.
var errAbsent = errors.New("no language server")

// projectOf takes a path that is absolute and free of links.
func (j *job) projectOf(path string) (project, error) {
	top := j.granted.Workspace
	if _, inside := scope.Within(top, path); !inside {
		at := slices.IndexFunc(j.granted.Read, func(folder string) bool { rel, ok := scope.Within(folder, path); return ok && rel != "." })
		if top = filepath.Dir(path); at >= 0 {
			top = j.granted.Read[at]
		}
	}
	var sought []string
	for _, name := range j.setting.Names() {
		p := project{projectID: projectID{language: name}, Language: j.setting.Languages[name], top: top, files: []string{path}}
		if !p.Covers(path) {
			continue
		}
		if p.root = upwards(filepath.Dir(path), top, p.Roots...); p.root == "" {
			p.root = top
		}
		for _, command := range p.Commands {
			if program := j.locate(command[0], p.root); program != "" {
				p.equip(program, command)
				return p, nil
			}
			sought = append(sought, command[0])
		}
	}
	if sought == nil {
		return project{}, fmt.Errorf("%w is set for files such as %s\nUse grep or find_definition. The user can name one in the lsp setting.", errAbsent, j.granted.Show(path))
	}
	return project{}, fmt.Errorf("%w for %s is installed in the sandbox (looked for %s)\nUse grep or find_definition. The user can install one, or name another in the lsp setting.",
		errAbsent, j.granted.Show(path), strings.Join(sought, ", "))
}

// upwards returns the nearest folder, from dir to top, that has the first of these names which any has.
func upwards(dir, top string, names ...string) string {
	for _, name := range names {
		for at := dir; len(at) >= len(top); at = filepath.Dir(at) {
			if _, err := os.Lstat(filepath.Join(at, name)); err == nil {
				return at
			} else if at == filepath.Dir(at) {
				break
			}
		}
	}
	return ""
}

// equip fills in the launch, with what is known of the usual servers. None may download anything or write in the project.
func (p *project) equip(program string, command []string) {
	l := client.Launch{Name: filepath.Base(command[0]), Program: program, Args: command[1:], Root: p.root}
	table := func(object string) (t servers.Table) {
		_ = json.Unmarshal([]byte(object), &t) // it is written below
		return t
	}
	switch strings.TrimSuffix(l.Name, ".exe") {
	case "gopls":
		l.Env = diagnostics.OfflineGo(os.Getenv("GOPROXY"))
		l.Options = table(`{"verboseWorkDoneProgress": true, "diagnosticsDelay": "0s", "symbolMatcher": "caseInsensitive", "linksInHover": false}`)
		l.Exact = p.Options["verboseWorkDoneProgress"] == nil
	case "pylsp":
		p.runes, p.unindexed = true, true
		l.Settings = table(`{"pylsp": {"plugins": {"pycodestyle": {"enabled": false}, "mccabe": {"enabled": false}}}}`)
	case "rust-analyzer":
		cache, _ := os.UserCacheDir() // without one, the folder is relative and cannot be written
		l.Env, l.Status = []string{"CARGO_NET_OFFLINE=true", "RUSTUP_AUTO_INSTALL=0", "CARGO_TARGET_DIR=" + filepath.Join(cache, "bulkhead-lsp")}, true
	case "typescript-language-server":
		l.Options = table(`{"disableAutomaticTypingAcquisition": true}`)
	}
	if p.Covers("a.py") {
		for _, name := range []string{".venv", "venv"} {
			if dir := upwards(p.root, p.top, filepath.Join(name, "pyvenv.cfg")); dir != "" {
				l.Env = append(l.Env, "VIRTUAL_ENV="+filepath.Join(dir, name))
				break
			}
		}
	}
	l.Options, l.Settings = l.Options.With(p.Options), l.Settings.With(p.Settings)
	p.launch = l
}

// gather adds a project, or its files to the one that is there. It reports false past the limit.
func gather(projects *[]project, p project) bool {
	if at := slices.IndexFunc(*projects, func(other project) bool { return other.projectID == p.projectID }); at >= 0 {
		if known := &(*projects)[at]; !slices.Contains(known.files, p.files[0]) {
			known.files = append(known.files, p.files[0])
		}
	} else if len(*projects) == maxProjects {
		return false
	} else {
		*projects = append(*projects, p)
	}
	return true
}

// projectsAt finds the project of a file, or those of what is in a folder. more says that some were left out.
func (j *job) projectsAt(ctx context.Context, path string) (projects []project, under string, more bool, _ error) {
	place, err := j.granted.ForRead(path)
	if err != nil {
		return nil, "", false, err
	}
	defer place.Close()
	if place.Info == nil {
		return nil, "", false, place.Fail(fs.ErrNotExist)
	} else if !place.Info.IsDir() {
		p, err := j.projectOf(place.Path)
		return []project{p}, place.Path, false, err
	}
	tried := map[[2]string]bool{}
	_, err = search.EachFile(ctx, j.granted, place, func(file search.Visited) {
		full := filepath.FromSlash(file.Path())
		if !filepath.IsAbs(full) {
			full = filepath.Join(j.granted.Workspace, full)
		}
		kind := [2]string{filepath.Dir(full), filepath.Ext(full)}
		if tried[kind] || slices.ContainsFunc(strings.Split(filepath.ToSlash(strings.TrimPrefix(kind[0], place.Path)), "/"), isOthers) {
			return
		}
		tried[kind] = true
		if p, err := j.projectOf(full); err == nil {
			more = !gather(&projects, p) || more
		}
	})
	if err == nil && projects == nil {
		err = fmt.Errorf("%w is installed for the files in %s\nUse grep or find_definition.", errAbsent, place.Shown)
	}
	return projects, place.Path, more, err
}

// isOthers reports whether a folder has dependencies or samples, which are no projects of the user's.
func isOthers(name string) bool { return name == "vendor" || name == "testdata" || unwatched(name) }
