package relay

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// longestEntry is the most that a compiled terminfo entry can take.
const longestEntry = 32 << 10

// terminfo returns the compiled entry for a terminal from the places that the
// sandbox may not see, searched as ncurses does. It is nil if there is none.
func terminfo(term string) []byte {
	if term == "" || term != filepath.Base(term) {
		return nil
	}
	home, _ := os.UserHomeDir()
	dirs := append([]string{os.Getenv("TERMINFO"), filepath.Join(home, ".terminfo")}, filepath.SplitList(os.Getenv("TERMINFO_DIRS"))...)
	for _, dir := range append(dirs, "/etc/terminfo") {
		for _, folder := range []string{term[:1], fmt.Sprintf("%02x", term[0])} {
			if entry := readEntry(filepath.Join(dir, folder, term)); entry != nil {
				return entry
			}
		}
	}
	return nil
}

// readEntry takes nothing but terminfo, as the path may be a link that a command made.
func readEntry(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(path) {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	entry, _ := io.ReadAll(io.LimitReader(file, longestEntry))
	if magic := string(entry); !strings.HasPrefix(magic, "\x1a\x01") && !strings.HasPrefix(magic, "\x1e\x02") {
		return nil
	}
	return entry
}
