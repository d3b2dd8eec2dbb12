// Package winpath reads Windows paths, on any system. It gives a path one
// spelling, and refuses those that Windows would take for another file or for a
// device. It trusts no path, and never looks at a disk.
package winpath

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxPath is the most that Windows takes, in UTF-16 units. A byte is never less than one of those.
const maxPath = 32767

// Split returns a path's volume, as C: or \\server\share, and the names after
// it, among which ".." may be. A path with no volume is rooted if it begins with a slash.
func Split(path string) (volume string, rooted bool, names []string, err error) {
	if len(path) > maxPath {
		return "", false, nil, fmt.Errorf("it is longer than %d bytes", maxPath)
	}
	rest := strings.ReplaceAll(path, "/", `\`)
	if long, ok := strings.CutPrefix(rest, `\\?\`); ok && hasDrive(long) {
		rest = long
	} else if ok && len(long) > 4 && strings.EqualFold(long[:4], `UNC\`) {
		rest = `\` + long[3:]
	}
	switch {
	case strings.HasPrefix(rest, `\\?\`), strings.HasPrefix(rest, `\\.\`), strings.HasPrefix(rest, `\??\`):
		return "", false, nil, errors.New("it names a device, or a volume with no letter")
	case hasDrive(rest):
		if volume, rest = strings.ToUpper(rest[:2]), rest[2:]; !strings.HasPrefix(rest, `\`) {
			return "", false, nil, fmt.Errorf(`it starts at the current folder of %s, which is not known; write %[1]s\ for the top`, volume)
		}
	case strings.HasPrefix(rest, `\\`):
		server, after, _ := strings.Cut(rest[2:], `\`)
		share, after, _ := strings.Cut(after, `\`)
		if CheckName(server) != nil || CheckName(share) != nil {
			return "", false, nil, errors.New(`a network path begins with \\SERVER\SHARE`)
		}
		volume, rest = `\\`+server+`\`+share, `\`+after
	}
	for name := range strings.SplitSeq(rest, `\`) {
		if name == "" || name == "." {
			continue
		}
		if err := CheckName(name); err != nil && name != ".." {
			return "", false, nil, err
		}
		names = append(names, name)
	}
	return volume, strings.HasPrefix(rest, `\`), names, nil
}

func hasDrive(path string) bool {
	return len(path) >= 2 && path[1] == ':' && 'a' <= path[0]|0x20 && path[0]|0x20 <= 'z'
}

// Clean returns the one spelling of an absolute path, but for the letter case of its names.
func Clean(path string) (string, error) {
	volume, _, names, err := Split(path)
	switch {
	case err != nil:
		return "", err
	case volume == "":
		return "", errors.New("it is not an absolute path")
	case slices.Contains(names, ".."):
		return "", errors.New("it has .. in it")
	}
	return volume + `\` + strings.Join(names, `\`), nil
}

// CheckName refuses a name that is not simply that of a file.
func CheckName(name string) error {
	switch {
	case name == "" || !utf8.ValidString(name):
		return fmt.Errorf("%q is no name", name)
	case strings.Contains(name, ":"):
		return fmt.Errorf("%q names an alternate data stream", name)
	case strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>"|?*/\`, r) }):
		return fmt.Errorf("%q has a character that Windows allows in no name", name)
	case strings.HasSuffix(name, ".") || strings.HasSuffix(name, " "):
		return fmt.Errorf("%q ends with a dot or a space, which Windows drops", name)
	case isDevice(name):
		return fmt.Errorf("%q is the name of a device", name)
	}
	return nil
}

// isDevice holds with any extension too, as it does before Windows 11.
func isDevice(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	stem = strings.ToUpper(strings.TrimRight(stem, " "))
	if strings.HasPrefix(stem, "COM") || strings.HasPrefix(stem, "LPT") {
		return utf8.RuneCountInString(stem) == 4 && strings.ContainsAny(stem[3:], "123456789¹²³")
	}
	return slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, stem)
}

// Remote reports whether a clean path is on a network share.
func Remote(path string) bool { return strings.HasPrefix(path, `\\`) }

// Long returns the form of a clean path that Windows takes as it stands, at any length.
func Long(path string) string {
	if Remote(path) {
		return `\\?\UNC` + path[1:]
	}
	return `\\?\` + path
}

// Fold returns the same text for clean paths that differ only in letter case.
func Fold(path string) string { return strings.ToUpper(path) }

// Within reports whether path is root or lies under it, in any letter case. Both are clean.
func Within(path, root string) bool {
	return root != "" && strings.HasPrefix(Fold(path)+`\`, strings.TrimSuffix(Fold(root), `\`)+`\`)
}
