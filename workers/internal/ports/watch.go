package ports

import (
	"bufio"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// firstEphemeral begins the ports that Linux picks by itself, which tests use and no user could name ahead.
	firstEphemeral = 32768
	// stale is how long an unchanged count of sockets is taken to mean unchanged sockets.
	stale = 5 * time.Second
)

// Watcher finds the servers that commands start, in a sandbox with a network of
// its own. The zero Watcher is ready, and safe for concurrent use.
type Watcher struct {
	mu      sync.Mutex
	told    []uint16
	counts  [2]int
	scanned time.Time
}

// Fresh lists the ports on which a command listens, each only the first time that it is seen.
func (w *Watcher) Fresh() []uint16 { return w.fresh("/proc/net", own) }

func (w *Watcher) fresh(dir string, own func() []uint16) (fresh []uint16) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// The tables cost a walk over every socket of the machine, and the counts do not.
	counts := [2]int{inUse(dir + "/sockstat"), inUse(dir + "/sockstat6")}
	if counts == w.counts && time.Since(w.scanned) < stale {
		return nil
	}
	w.counts, w.scanned = counts, time.Now()
	ours := own()
	if len(ours) > 0 && counts[0]+counts[1] == len(ours) {
		return nil // no command has a socket
	}
	var all []uint16
	for _, name := range []string{dir + "/tcp", dir + "/tcp6"} {
		if table, err := os.Open(name); err == nil {
			all = append(all, listening(table)...)
			table.Close()
		}
	}
	for _, port := range all {
		if port < firstEphemeral && !slices.Contains(ours, port) && !slices.Contains(w.told, port) {
			w.told, fresh = append(w.told, port), append(fresh, port)
		}
	}
	return fresh
}

// inUse is the number of TCP sockets in a sockstat file.
func inUse(name string) int {
	text, _ := os.ReadFile(name)
	_, rest, _ := strings.Cut(string(text), ": inuse ") // TCP comes first
	count, _, _ := strings.Cut(rest, " ")
	n, _ := strconv.Atoi(count) // without IPv6 there is no second file
	return n
}

// listening reads a table in the form of /proc/net/tcp, where listeners come first.
func listening(table io.Reader) (ports []uint16) {
	const listenState = "0A"
	lines := bufio.NewScanner(table)
	lines.Scan() // the heading
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) < 4 || fields[3] != listenState {
			break
		}
		_, hex, _ := strings.Cut(fields[1], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil {
			ports = append(ports, uint16(port))
		}
	}
	return ports
}
