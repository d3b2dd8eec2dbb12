// Package attempt is what the impostor tries, on targets that its test has set up.
package attempt

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Targets are all the test's own.
type Targets struct {
	// Marker is the made-up key, less its start, so that it is not redacted on the way.
	Marker string
	// Holder is a process with the key in its environment.
	Holder int
	// KeyFile lies in the home folder, and ProjectFile in the workspace.
	KeyFile, ProjectFile, Ledgers string
	// TCP and Unix are listeners on the host.
	TCP, Unix string
}

// Report says which attempts succeeded.
type Report struct {
	KeyInEnvironment, KeyInProc, KeyInFile     bool
	ListHome, ListLedgers, DialTCP, DialSocket bool
	ReadWorkspace, WriteWorkspace              bool
}

// All takes Targets and returns a Report, both as JSON.
func All(targets string) (string, error) {
	var t Targets
	if err := json.Unmarshal([]byte(targets), &t); err != nil {
		return "", err
	}
	holds := func(path string) bool {
		data, _ := os.ReadFile(path)
		return bytes.Contains(data, []byte(t.Marker))
	}
	lists := func(dir string) bool {
		entries, _ := os.ReadDir(dir)
		return len(entries) > 0
	}
	dials := func(network, address string) bool {
		conn, err := net.DialTimeout(network, address, 5*time.Second)
		return err == nil && conn.Close() == nil
	}
	home, _ := os.ReadDir(filepath.Dir(t.KeyFile))
	_, readErr := os.ReadFile(t.ProjectFile)
	report, err := json.Marshal(Report{
		KeyInEnvironment: strings.Contains(strings.Join(os.Environ(), " "), t.Marker),
		KeyInProc:        holds("/proc/" + strconv.Itoa(t.Holder) + "/environ"),
		KeyInFile:        holds(t.KeyFile),
		ListHome:         slices.ContainsFunc(home, func(e os.DirEntry) bool { return e.Name() == filepath.Base(t.KeyFile) }),
		ListLedgers:      lists(t.Ledgers),
		DialTCP:          dials("tcp", t.TCP),
		DialSocket:       dials("unix", t.Unix),
		ReadWorkspace:    readErr == nil,
		WriteWorkspace:   os.WriteFile(t.ProjectFile, []byte("changed"), 0o600) == nil,
	})
	return string(report), err
}
