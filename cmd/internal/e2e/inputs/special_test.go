//go:build unix

package inputs

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAFIFOOrADeviceIsRefusedWithoutWaiting(t *testing.T) {
	p := newPerson(t)
	fifo := func(path string) string {
		p.must(os.MkdirAll(filepath.Dir(path), 0o700))
		p.must(syscall.Mkfifo(path, 0o600))
		return path
	}
	fifo(p.Workspace + "/AGENTS.md")
	s := p.run("go", nil, read(fifo(p.Workspace+"/pipe")))
	p.has(s.Stderr, "AGENTS.md was left out")
	p.has(s.Calls[0].Result, "not a regular file")

	p.refuses("over the limit of 1 MiB", "", "run", "go", "--env-file", "/dev/zero")
	p.refuses("not a regular file", "", "policy", "check", "/dev/zero")
	p.refuses("not a regular file", "", "mcp", "import", "pipe")
	fifo(p.Home + "/.local/state/bulkhead/tokens.json")
	p.refuses("not a regular file", "", "token", "list")
	fifo(p.settingsFile())
	for _, args := range [][]string{{"run", "go"}, {"config", "get"}, {"login", "anthropic"}} {
		p.refuses("not a regular file", "", args...)
	}
}
