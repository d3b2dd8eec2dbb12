package scope

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox/winpath"
)

// native gives a path's volume the scope's spelling, and refuses a name that Windows would take for something else.
func (r *resolver) native(path string) (string, error) {
	volume, rooted, names, err := winpath.Split(path)
	if err != nil || !rooted {
		return strings.Join(names, separator), err
	}
	if volume == "" {
		volume = filepath.VolumeName(r.at)
	}
	for _, granted := range r.scope.Read {
		if known := filepath.VolumeName(granted); strings.EqualFold(known, volume) {
			volume = known
		}
	}
	return volume + separator + strings.Join(names, separator), nil
}

// spelled returns the name that a file in r.at really has, which is the one that rules and
// hidden paths are matched against. It may have been given in another case, or shortened.
func (r *resolver) spelled(name string) (string, error) {
	path := filepath.Join(r.at, name)
	if r.dir == nil { // the disk is not asked about what is outside the scope
		for _, granted := range r.scope.Read {
			if rest, ok := Within(r.at, granted); ok && winpath.Within(granted, path) {
				name, _, _ = strings.Cut(rest, separator)
			}
		}
		return name, nil
	}
	pattern, err := windows.UTF16PtrFromString(winpath.Long(path))
	if err != nil {
		return name, err
	}
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(pattern, &found)
	if errors.Is(err, fs.ErrNotExist) {
		return name, nil
	} else if err != nil {
		return name, err
	}
	return windows.UTF16ToString(found.FileName[:]), windows.FindClose(search)
}

// isLink holds for a junction too, which Go calls irregular.
func (r *resolver) isLink(name string, info fs.FileInfo) bool {
	if info.Mode().Type() == fs.ModeIrregular {
		_, err := r.dir.Readlink(name)
		return err == nil
	}
	return info.Mode()&fs.ModeSymlink != 0
}
