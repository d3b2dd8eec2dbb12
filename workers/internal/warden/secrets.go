package warden

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// maxHidden bounds the masks of a sandbox, and maxGone the files that are remembered while they are missing.
	maxHidden = 1000
	maxGone   = 256
)

// secret is what is remembered of a hidden file, across sessions.
type secret struct {
	Path string `json:"path"`
	identity
	// Origin is the path at which it was found. The user's patterns are matched against that, since a command can rename it.
	Origin string `json:"origin"`
	// Added says that a command put it in the index, which therefore cannot vouch for it.
	Added bool `json:"added,omitempty"`
	// Gone says that it was not found. It is then known by its identity alone.
	Gone bool `json:"gone,omitempty"`
}

// hiddenFile is a secret as it is now.
type hiddenFile struct {
	secret
	status
}

// finder decides which of a tree's files are hidden.
type finder struct {
	tree   *tree
	hidden []hiddenFile
	// made has the files that this session's calls made, as they left them.
	made map[string]status
	// seen has every file that has been judged, and keys those of them whose content was read.
	seen    map[string]bool
	keys    map[status]bool
	indexes map[string]*index
	// stamps has every path that was looked at.
	stamps stamps
}

func (f *finder) indexesHold() bool {
	for _, x := range f.indexes {
		if !x.stamps.hold() {
			return false
		}
	}
	return true
}

// judge works out what is hidden, and brings the state's secrets up to date. byCall says whether a call wrote a path.
func (f *finder) judge(s *state, by blame, byCall func(string) bool) {
	files, named := f.present(s.Secrets, byCall)
	paths := slices.Sorted(maps.Keys(files))
	tracked := f.tracked(s, paths)
	byPath, byIdentity := map[string]secret{}, map[identity]secret{}
	for _, known := range s.Secrets {
		if !known.Gone {
			byPath[known.Path] = known
		}
		byIdentity[known.identity] = known
	}
	made, keys, found := map[string]status{}, f.keys, map[identity]secret{}
	released := map[identity]bool{}
	f.keys = map[status]bool{}
	for _, path := range paths {
		now, entry := files[path], tracked[path]
		known, remembered := byIdentity[now.identity()]
		if !remembered || now.inode == 0 {
			known, remembered = byPath[path]
		}
		switch {
		case remembered:
			known.Added = known.Added || entry.id != nil && by != user
			if !f.wanted(known.Origin) || entry.id != nil && !known.Added && isBlob(entry.id, readSmall(path)) {
				released[known.identity] = true
				continue
			}
		case !f.wanted(cmp.Or(named[path], path)):
			continue
		case entry.id != nil && (entry.trusted || isBlob(entry.id, readSmall(path))):
			continue
		case f.isMade(path, now, byCall):
			made[path] = now
			continue
		case named[path] == "" && !f.isSecret(path, now, keys):
			continue
		default:
			known = secret{Origin: cmp.Or(named[path], path)}
		}
		known.Path, known.identity, known.Gone = path, now.identity(), false
		found[keyOf(path, now)] = known
	}
	f.made, f.seen, f.hidden, s.Secrets = made, map[string]bool{}, nil, nil
	for _, path := range paths {
		if known, ok := found[keyOf(path, files[path])]; ok {
			known.Path = path
			f.hidden, s.Secrets = append(f.hidden, hiddenFile{known, files[path]}), append(s.Secrets, known)
		}
		f.seen[path] = true
	}
	maps.DeleteFunc(byIdentity, func(id identity, _ secret) bool { _, ok := found[id]; return ok || released[id] || id.Inode == 0 })
	gone := slices.SortedFunc(maps.Values(byIdentity), func(a, b secret) int { return cmp.Or(cmp.Compare(b.Born, a.Born), cmp.Compare(a.Inode, b.Inode)) })
	for _, known := range gone[:min(len(gone), maxGone)] {
		known.Gone = true
		s.Secrets = append(s.Secrets, known)
	}
}

// keyOf is the same for all the names of one file.
func keyOf(path string, now status) identity {
	if now.inode == 0 {
		return identity{Born: int64(crc64.Checksum([]byte(path), crc64.MakeTable(crc64.ISO)))}
	}
	return now.identity()
}

// present prunes the tree's files to the regular ones. named has, for the target of a link such as .env, that link.
func (f *finder) present(known []secret, byCall func(string) bool) (files map[string]status, named map[string]string) {
	files, named, f.stamps = map[string]status{}, map[string]string{}, stamps{}
	for _, s := range known {
		f.tree.files[s.Path] = true
	}
	for _, path := range slices.Collect(maps.Keys(f.tree.files)) {
		isLink := f.stamps.take(path).isLink()
		real, err := filepath.EvalSymlinks(path)
		switch now := f.stamps.take(real); {
		case err != nil && !isLink, real != path && !isLink, !f.tree.holds(path):
			delete(f.tree.files, path)
		case !now.isFile() || !f.tree.holds(real):
		case !isLink:
			files[path] = now
		case kindOf([]byte(filepath.Base(path))) != perhapsKey && f.wanted(path) && (f.seen[real] || !byCall(path)):
			files[real], named[real], f.tree.files[real] = now, path, true
		}
	}
	return files, named
}

// wanted applies the user's patterns, and then the built-in names.
func (f *finder) wanted(path string) bool {
	names := f.tree.patterns.names(path)
	if hide, decided := f.tree.patterns.Match(names); decided {
		return hide
	}
	return kindOf([]byte(filepath.Base(path))) != ordinary && !inDependency(names)
}

// isMade reports whether a file is the session's own: a call made it, and nobody else has written it since.
func (f *finder) isMade(path string, now status, byCall func(string) bool) bool {
	was, ok := f.made[path]
	return ok && was.identity() == now.identity() && was.modified == now.modified && was.size == now.size || byCall(path) && (ok || !f.seen[path])
}

// isSecret settles an ambiguous name by the file's content.
func (f *finder) isSecret(path string, now status, before map[status]bool) bool {
	if hide, _ := f.tree.patterns.Match(f.tree.patterns.names(path)); hide || kindOf([]byte(filepath.Base(path))) != perhapsKey {
		return true
	}
	key, read := before[now]
	if !read {
		content := readSmall(path)
		key = isKey(content) || content == nil // what cannot be read now may be readable later
	}
	if !stampOf(path).racy {
		f.keys[now] = key
	}
	return key
}

// tracking is a path's entry in an index, which is trusted unless a command made that repository.
type tracking struct {
	id      []byte
	trusted bool
}

// tracked asks every repository above each path.
func (f *finder) tracked(s *state, paths []string) map[string]tracking {
	below, gitDirs := map[string][]string{}, map[string]string{}
	for _, path := range paths {
		for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, asked := gitDirs[dir]; !asked {
				gitDirs[dir] = gitDirOf(filepath.Join(dir, ".git"))
			}
			if gitDirs[dir] != "" {
				below[dir] = append(below[dir], filepath.ToSlash(path[len(dir)+1:]))
			}
		}
	}
	found, indexes := map[string]tracking{}, map[string]*index{}
	for dir, names := range below {
		x := f.indexes[dir]
		if x == nil || !x.stamps.hold() || slices.ContainsFunc(names, func(name string) bool { _, asked := x.blobs[name]; return !asked }) {
			x = readIndex(gitDirs[dir], names)
		}
		indexes[dir] = x
		trusted := !s.Repos[filepath.Join(dir, ".git")].Made && !s.Repos[gitDirs[dir]].Made
		for _, name := range names {
			if path := filepath.Join(dir, name); x.blobs[name] != nil && !found[path].trusted {
				found[path] = tracking{x.blobs[name], trusted}
			}
		}
	}
	f.indexes = indexes
	return found
}

// refusal says why no sandbox can keep these files hidden, if so.
func (f *finder) refusal(s *state) string {
	switch gone := slices.IndexFunc(s.Secrets, func(known secret) bool { return known.Gone }); {
	case len(f.hidden) > maxHidden:
		return fmt.Sprintf("the workspace has %d files to hide, and the limit is %d\nTake some back with a line such as \"!%s/\" in the hide setting.",
			len(f.hidden), maxHidden, strings.TrimPrefix(filepath.Dir(f.hidden[maxHidden/2].Path), f.tree.root.name))
	case gone >= 0 && f.tree.tooDeep != "":
		f.tree.lost = true
		return fmt.Sprintf("the hidden file %s is missing, and may be in folders that are nested too deeply to search\nRemove or flatten %.200s…", s.Secrets[gone].Path, f.tree.tooDeep)
	}
	return ""
}
