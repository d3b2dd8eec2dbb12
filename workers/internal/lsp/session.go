package lsp

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"bulkhead/workers/internal/diagnostics"
	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/lsp/internal/client"
)

const (
	maxServers = 8
	// maxOpen is how many files stay open in a server between calls.
	maxOpen = 50
	// maxWatched is how many entries of the workspace are looked at for changes.
	maxWatched = 1_000_000
)

// session is a server, with what it has been told.
type session struct {
	*client.Server
	project project
	// stamps has the files as they were at the last look.
	stamps map[string]folder.Info
	// late says that a call has run out of time while it was busy, and no call has ended since.
	late bool
	// baselines has, for each agent, the problems that it knows of.
	baselines map[string]*baseline
}

// baseline is what was known before a batch's edits.
type baseline struct {
	diagnostics.Findings
	// taken says that the server answered in time, for all but the unjudged files.
	taken bool
	// compared is false for a server that has started since.
	compared bool
	unjudged []string
}

// session returns a project's server, in step with the disk. With an error it is nil if none could be started.
func (j *job) session(ctx context.Context, p project) (*session, error) {
	var s *session
	j.running = slices.DeleteFunc(j.running, func(other *session) bool {
		if other.project.projectID != p.projectID {
			return false
		} else if other.Gone() == nil && reflect.DeepEqual(other.Launch, p.launch) {
			s = other
		} else {
			other.Stop()
		}
		return true
	})
	if s == nil {
		if len(j.running) == maxServers {
			j.running[0].Stop()
			j.running = j.running[1:]
		}
		// The look comes first, so that no change can fall between it and the server's own.
		stamps, err := p.look(ctx)
		if err != nil {
			return nil, err
		}
		server, err := client.Start(p.launch)
		if err != nil {
			return nil, err
		}
		s = &session{Server: server, stamps: stamps, baselines: map[string]*baseline{}}
	}
	s.project, j.running = p, append(j.running, s)
	if err := s.Ready(ctx); err != nil {
		return s, err
	}
	_, err := j.sync(ctx, s)
	return s, err
}

// sync tells a server what has changed on disk, whoever changed it, and reports whether anything has.
func (j *job) sync(ctx context.Context, s *session) (bool, error) {
	stamps, err := s.project.look(ctx)
	if err != nil {
		return false, err
	}
	changes := map[string]client.Change{}
	for path, stamp := range stamps {
		if old, known := s.stamps[path]; !known {
			changes[path] = client.Created
		} else if old != stamp {
			changes[path] = client.Changed
		}
	}
	for path := range s.stamps {
		if _, there := stamps[path]; !there {
			changes[path] = client.Deleted
		}
	}
	opened := s.Opened()
	for i, path := range opened {
		if f, err := load(j.unbarred(), path); err != nil || f.path != path || i < len(opened)-maxOpen {
			s.Close(path)
		} else {
			s.open(f)
		}
	}
	s.stamps = stamps
	s.Changed(changes)
	return len(changes) > 0, nil
}

func (s *session) open(f *file) { s.Open(f.path, languageID(s.project.language, f.path), f.body) }

// languageID is the protocol's name for the language of a file.
func languageID(language, path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ts", ".mts", ".cts":
		return "typescript"
	case ".tsx":
		return "typescriptreact"
	case ".js", ".mjs", ".cjs":
		return "javascript"
	case ".jsx":
		return "javascriptreact"
	case ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return "cpp"
	}
	return language
}

// unwatched reports whether a folder is one that tools fill. A change there comes with one to a manifest.
func unwatched(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "site-packages" || name == "__pycache__"
}

func (p project) watches(name string) bool {
	return p.Covers(name) || slices.Contains(p.Roots, name) ||
		slices.Contains([]string{".json", ".toml", ".lock", ".mod", ".sum", ".work", ".cfg", ".ini"}, filepath.Ext(name))
}

// look stamps the sources and manifests in all the granted folder, since a project may use its neighbours. It takes in
// ignored files, since generated code often is one. It opens no file.
func (p project) look(ctx context.Context) (map[string]folder.Info, error) {
	root, err := os.OpenRoot(p.top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	top, err := folder.Of(root, nil)
	if err != nil {
		return nil, err
	}
	stamps, left := map[string]folder.Info{}, maxWatched
	var visit func(dir *folder.Folder, path string)
	visit = func(dir *folder.Folder, path string) {
		defer dir.Close()
		entries, _ := dir.ReadDir(max(left, 0) + 1) // what cannot be listed, the server cannot read
		if left -= len(entries); left < 0 || ctx.Err() != nil || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "CACHEDIR.TAG" }) {
			return
		}
		for _, entry := range entries {
			if name := entry.Name(); entry.IsDir() {
				if within := filepath.Join(path, name); !unwatched(name) || strings.HasPrefix(p.root+string(filepath.Separator), within+string(filepath.Separator)) {
					if below, err := dir.Enter(name); err == nil {
						visit(below, within)
					}
				}
			} else if p.watches(name) {
				if info, err := dir.Lstat(name); err == nil {
					stamps[filepath.Join(path, name)] = info
				}
			}
		}
	}
	visit(top, p.top)
	return stamps, ctx.Err()
}
