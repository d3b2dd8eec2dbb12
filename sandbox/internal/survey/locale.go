package survey

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
)

// localeDir is where glibc keeps its locales. Other C libraries take any name.
const localeDir = "/usr/lib/locale"

// lacksLocale reports whether a variable names a locale that is not installed,
// as ssh often brings along. Shells and Perl would warn of it at every start.
func lacksLocale(dir, entry string) bool {
	variable, name, _ := strings.Cut(entry, "=")
	if variable != "LANG" && !strings.HasPrefix(variable, "LC_") || name == "C" || name == "POSIX" || name == "C.UTF-8" || !isDir(dir) {
		return false
	}
	// glibc stores en_US.UTF-8 as en_US.utf8.
	stored := name
	if language, rest, ok := strings.Cut(name, "."); ok {
		stored = language + "." + strings.ToLower(strings.ReplaceAll(rest, "-", ""))
	}
	if hasAny(dir, name+"/LC_CTYPE", stored+"/LC_CTYPE") {
		return false
	}
	return !bytes.Contains(archivedLocales(filepath.Join(dir, "locale-archive")), []byte("\x00"+stored+"\x00"))
}

// archivedLocales returns the names in a locale archive, with a zero byte around each.
func archivedLocales(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var header struct {
		_                    [5]uint32
		NamesAt, NamesLength uint32
	}
	if binary.Read(file, binary.NativeEndian, &header) != nil {
		return nil
	}
	names := make([]byte, 1+min(header.NamesLength, maxFile))
	n, _ := file.ReadAt(names[1:], int64(header.NamesAt)) // a part serves as well
	return names[:1+n]
}
