package hub

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"

	"bulkhead/workers/catalog/hub"
)

// present is a skill's folder as it stands.
type present struct {
	tree
	exists bool
	// fault says why it cannot be read.
	fault error
}

func look(shelf *os.Root, name string) (p present) {
	folder, err := descend(shelf, name, false)
	if err == nil {
		defer folder.Close()
		p.tree, err = readTree(folder, nil, hub.SkillLimits())
	} else if errors.Is(err, fs.ErrNotExist) {
		return p
	}
	p.exists, p.fault = true, err
	return p
}

func (s Shelf) look(name string) (present, error) {
	root, err := s.open(false)
	if errors.Is(err, fs.ErrNotExist) {
		return present{}, nil
	} else if err != nil {
		return present{}, err
	}
	defer root.Close()
	return look(root, name), nil
}

// edits says how the folder differs from these files.
func (p present) edits(files map[string]string) (all []string) {
	if !p.exists {
		return nil
	} else if p.fault != nil {
		return []string{p.fault.Error()}
	}
	for _, d := range differences(files, p.sums) {
		all = append(all, d.action+" "+d.path)
	}
	for _, name := range p.leftOut {
		all = append(all, "added "+name)
	}
	return all
}

type difference struct{ action, path string }

func differences(before, after map[string]string) (all []difference) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		old, was := before[name]
		switch next, is := after[name]; {
		case !was:
			all = append(all, difference{"added", name})
		case !is:
			all = append(all, difference{"deleted", name})
		case old != next:
			all = append(all, difference{"changed", name})
		}
	}
	return all
}
