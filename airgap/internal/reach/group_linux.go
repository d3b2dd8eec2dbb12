package reach

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// groupNames returns the names of the processes in a process group.
func groupNames(group int) (names []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		data, _ := os.ReadFile(file)
		_, stat, _ := strings.Cut(string(data), "(")
		end := strings.LastIndexByte(stat, ')')
		if fields := strings.Fields(stat[end+1:]); end >= 0 && len(fields) > 2 && fields[0] != "Z" && fields[2] == strconv.Itoa(group) {
			names = append(names, stat[:end])
		}
	}
	return names
}
