package appcontainer

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"bulkhead/sandbox/winpath"
)

// model is a disk that follows Microsoft's rules for inheritance, and an AppContainer's half of the access check.
type model struct {
	files    map[string]*modelFile
	profiles map[string]bool
	writes   map[string]int
	// dieAfter, if positive, counts the lists that are written before a crash. fixed files may not be changed.
	dieAfter int
	fixed    map[string]bool
}

type modelFile struct {
	list
	model *model
	path  string
	dir   bool
}

var errCrash = errors.New("crash")

// newModel takes paths under C:\top, of which a folder's ends with a backslash.
func newModel(paths ...string) *model {
	m := &model{files: map[string]*modelFile{}, profiles: map[string]bool{}, writes: map[string]int{}, fixed: map[string]bool{}}
	m.files[`C:\top`] = &modelFile{list{protected: true, own: []entry{"A;OICI;FA;;;SY", "A;OICI;FA;;;S-1-5-21-1-2-3-1001"}}, m, `C:\top`, true}
	for _, path := range paths {
		m.create(path)
	}
	return m
}

func (m *model) create(path string) {
	path, dir := strings.CutSuffix(path, `\`)
	m.files[path] = &modelFile{model: m, path: path, dir: dir}
	m.files[path].inherit()
}

func (f *modelFile) parent() *modelFile {
	return f.model.files[f.path[:strings.LastIndex(f.path, `\`)]]
}

func (f *modelFile) inherit() {
	if f.inherited = nil; f.protected {
		return
	}
	for _, e := range slices.Concat(f.parent().own, f.parent().inherited) {
		if flags := map[bool]string{true: "OICI"}[f.dir]; strings.Contains(e.field(1), "OICI") {
			f.inherited = append(f.inherited, entry(e.field(0)+";"+flags+";"+e.field(2)+";;;"+e.sid()))
		}
	}
}

func (m *model) open(path string) (node, error) {
	for known, f := range m.files {
		if winpath.Fold(known) == winpath.Fold(path) {
			return f, nil
		}
	}
	return nil, fs.ErrNotExist
}

func (m *model) deleteProfile(name string) error {
	delete(m.profiles, name)
	return nil
}

func (f *modelFile) isDir() bool { return f.dir }

func (f *modelFile) close() {}

func (f *modelFile) sddl() (string, error) {
	text := f.String()
	for _, e := range f.inherited {
		text += "(" + e.field(0) + ";" + e.field(1) + "ID;" + e.field(2) + ";;;" + e.sid() + ")"
	}
	return text, nil
}

func (f *modelFile) set(l list) error {
	if f.model.fixed[f.path] {
		return errUntouched
	}
	f.list = list{protected: l.protected, own: slices.Clone(l.own)}
	f.flow()
	return nil
}

func (f *modelFile) flow() {
	f.inherit()
	f.model.writes[f.path]++
	if f.model.dieAfter--; f.model.dieAfter == 0 {
		panic(errCrash)
	}
	for _, path := range slices.Sorted(maps.Keys(f.model.files)) {
		if child := f.model.files[path]; child.parent() == f && !child.protected {
			child.flow()
		}
	}
}

// rights is what a token with these capabilities may do. Only entries that allow count.
func (m *model) rights(path string, capabilities []string) rights {
	const readData, writeData, deleteChild, deleteIt, writeList = 0x1, 0x2, 0x40, 0x10000, 0x40000
	var mask uint64
	for _, e := range slices.Concat(m.files[path].own, m.files[path].inherited) {
		if e.field(0) == "A" && !strings.Contains(e.field(1), "IO") && (e.sid() == "AC" || slices.Contains(capabilities, e.sid())) {
			bits, _ := strconv.ParseUint(e.field(2), 0, 32)
			mask |= bits
		}
	}
	switch {
	case mask&(deleteChild|writeList) != 0:
		return write + 1
	case mask&deleteIt != 0:
		return write
	case mask&writeData != 0:
		return held
	case mask&readData != 0:
		return read
	}
	return none
}

// snapshot has every list, its entries in order.
func (m *model) snapshot() map[string]string {
	all := map[string]string{}
	for path, f := range m.files {
		all[path], _ = f.sddl()
	}
	return all
}
