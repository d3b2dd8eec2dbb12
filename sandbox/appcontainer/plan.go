// Package appcontainer is the backend for Windows. Each worker is an AppContainer
// with no capability of Windows' own, and so no network, in a job object.
//
// Such a process reaches a file only if the file's access list names one of its
// capabilities. Those here are made up, and called keys. A granted folder gets an
// entry for a key that all its workers share, which Windows copies to every file
// below. An entry that denies does not bind an AppContainer, so a protected path
// is cut off from inheriting, and gets an entry for the own key of each grant that may use it.
//
// It trusts the grant and its own record, and nothing in a folder that a worker can write.
package appcontainer

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/winpath"
	"bulkhead/sandbox/winproc"
)

// machine is what a plan needs beside its grant.
type machine struct {
	// Owner is the folder of the record. Salt changes whenever no session is left,
	// so that an entry on a file that was moved away serves no later one.
	Owner, Salt string
	Session     string
	// LocalAppData is the user's, under which Windows keeps profiles. System is its own folder.
	LocalAppData, System string
}

// rights is what a key may do with a path.
type rights int

const (
	none rights = iota
	read
	// held is write, except that the path itself cannot be deleted or renamed.
	held
	write
)

// rule is one path of a grant.
type rule struct {
	Path   string `json:"path"`
	Rights rights `json:"rights"`
	// Cut says that it takes something away from a rule above.
	Cut bool `json:"cut,omitempty"`
	// Optional says that the worker can start without it.
	Optional bool `json:"optional,omitempty"`
}

// view is what one grant sees of the disk. Its rules are in order, the outer first.
type view struct {
	Key   string `json:"key"`
	Rules []rule `json:"rules"`
}

// plan is all that is done to start one worker.
type plan struct {
	Profile      string
	View         view
	Capabilities []string
	Program      string
	Line, Dir    string
	Env          []string
	Children     bool
	Limits       sandbox.Limits
}

// planFor translates a grant. It is pure.
func planFor(m machine, s sandbox.Spec) (p plan, err error) {
	g := s.Grant
	if p.Program, err = localPath(s.Program); err != nil {
		return plan{}, err
	}
	if p.View.Rules, err = rulesFor(g.Mounts, p.Program); err != nil {
		return plan{}, err
	}
	if p.Dir = m.System; g.Dir != "" {
		if p.Dir, err = localPath(g.Dir); err != nil {
			return plan{}, err
		}
	}
	if p.Line, err = winproc.Line(p.Program, s.Args...); err != nil {
		return plan{}, err
	}
	if p.Env, err = environment(m, g.Env); err != nil {
		return plan{}, err
	}
	if p.Children, p.Limits = g.Exec, g.Limits; !g.Exec {
		p.Limits.Processes = 1
	}
	rules, _ := json.Marshal(p.View.Rules) // both always encode
	whole, _ := json.Marshal(s)
	p.View.Key = m.key("grant", winpath.Fold(string(rules)))
	p.Capabilities = []string{p.View.Key}
	for _, r := range p.View.Rules {
		if !r.Cut {
			p.Capabilities = append(p.Capabilities, m.sharedKey(r))
		}
	}
	p.Profile = fmt.Sprintf("bulkhead.%s.%.10x", m.Session, sha256.Sum256(whole))
	return p, nil
}

var errRemote = errors.New("it is on a network share, which a sandbox with no network cannot reach")

func localPath(path string) (string, error) {
	clean, err := winpath.Clean(path)
	if err == nil && winpath.Remote(clean) {
		err = errRemote
	}
	if err != nil {
		return "", fmt.Errorf("cannot use %q: %w", path, err)
	}
	return clean, nil
}

// rulesFor keeps the mounts that change something. Of two spellings of one path, the narrower holds.
func rulesFor(mounts []sandbox.Mount, program string) (rules []rule, err error) {
	asked := map[string]rule{}
	for _, m := range mounts {
		given, known := map[sandbox.Access]rights{sandbox.Hidden: none, sandbox.ReadOnly: read, sandbox.ReadWrite: held}[m.Access]
		optional := given == read && (m.Purpose == sandbox.ForToolchain || m.Purpose == sandbox.ForDownloads)
		path, err := localPath(m.Path)
		switch {
		case !known || m.Upper != "" || m.Source != "" && m.Source != m.Path:
			return nil, fmt.Errorf("cannot give %q as %q: Windows has no mounts", m.Path, m.Access)
		case given == read && m.Purpose == sandbox.ForSystem: // Windows has opened it, and only an administrator could
			continue
		case errors.Is(err, errRemote) && (optional || given == none):
			continue
		case err != nil:
			return nil, err
		}
		if other, twice := asked[winpath.Fold(path)]; !twice || given < other.Rights {
			asked[winpath.Fold(path)] = rule{Path: path, Rights: given, Optional: optional}
		}
	}
	// Under Program Files it is open already.
	asked[winpath.Fold(program)] = rule{Path: program, Rights: read, Optional: true}
	for _, folded := range slices.Sorted(maps.Keys(asked)) {
		r := asked[folded]
		if outer := (view{Rules: rules}).at(r.Path); r.Rights != outer {
			r.Cut = r.Rights < outer
			r.Optional = r.Optional && !r.Cut
			rules = append(rules, r)
		}
	}
	return rules, nil
}

// at returns the rights that the view has to a path.
func (v view) at(path string) rights {
	for _, r := range slices.Backward(v.Rules) {
		if !winpath.Within(path, r.Path) {
			continue
		} else if r.Rights == held && !winpath.Within(r.Path, path) {
			return write
		}
		return r.Rights
	}
	return none
}

// environment has the user's LOCALAPPDATA, from which Windows works out the
// profile's folder. It then points these variables there, and the worker puts them back.
func environment(m machine, granted []string) ([]string, error) {
	all := slices.Clone(granted)
	for _, entry := range granted {
		if name, _, _ := strings.Cut(strings.ToUpper(entry), "="); slices.Contains([]string{"LOCALAPPDATA", "TEMP", "TMP"}, name) {
			all = append(all, sandbox.KeptPrefix+entry)
		}
	}
	return winproc.Environment(append(all, "LOCALAPPDATA="+m.LocalAppData)...)
}

// prefix begins every key of one record. It has the form of a capability that is derived from a name.
func (m machine) prefix() string { return "S-1-15-3-1024" + numbers(2, winpath.Fold(m.Owner)) + "-" }

func (m machine) key(kind, of string) string {
	return m.prefix() + numbers(6, m.Salt+"\x00"+kind+"\x00"+of)[1:]
}

// sharedKey is that of a rule which gives.
func (m machine) sharedKey(r rule) string { return m.key(fmt.Sprint(r.Rights), winpath.Fold(r.Path)) }

func numbers(count int, of string) (text string) {
	sum := sha256.Sum256([]byte(of))
	for i := range count {
		text += fmt.Sprint("-", binary.LittleEndian.Uint32(sum[4*i:]))
	}
	return text
}
