package warden

import "errors"

// Hidden lists the files under root that a session would hide, given the user's patterns
// and the warden's data folder, where it remembers those that were renamed. It changes nothing.
func Hidden(root string, hide []string, data string) (paths []string, _ error) {
	known, err := (&store{dir: data}).load()
	if err != nil {
		return nil, err
	}
	f := &finder{tree: newTree(root, newPatterns(root, hide), nil, false)}
	f.tree.by = user
	// The second round finds the other names of what the first has found.
	for range 2 {
		f.tree.inodes, f.tree.lost = map[uint64]bool{}, true
		for _, s := range known.Secrets {
			f.tree.inodes[s.Inode] = true
		}
		delete(f.tree.inodes, 0)
		f.tree.update()
		f.judge(known, user, func(string) bool { return false })
	}
	if refusal := f.refusal(known); refusal != "" {
		return nil, errors.New(refusal)
	}
	for _, file := range f.hidden {
		paths = append(paths, file.Path)
	}
	return paths, nil
}
