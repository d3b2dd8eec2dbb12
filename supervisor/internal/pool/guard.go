package pool

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"bulkhead/workers/sdk/wire"
)

var helloLine = regexp.MustCompile(`^bulkhead ([1-9][0-9]{0,3}) ([A-Za-z0-9.+_-]{1,64})\n$`)

// readHello reads a worker's first line, and returns its protocol version.
func readHello(from *bufio.Reader) (int, error) {
	line, err := from.ReadSlice('\n')
	if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
		return 0, err
	}
	fields := helloLine.FindSubmatch(line)
	if fields == nil {
		return 0, fmt.Errorf("it began with %.40q, which is no worker's greeting", line)
	}
	if build := string(fields[2]); build != wire.Build() {
		return 0, fmt.Errorf("it is from Bulkhead %s and the supervisor from %s; install all the programs together", build, wire.Build())
	}
	return strconv.Atoi(string(fields[1]))
}

// From yamux's specification.
const (
	headerLen = 12
	typeData  = 0
	typePing  = 2
	flagSYN   = 1
)

// frameGuard passes a worker's yamux frames on, but for two kinds that yamux
// would take without limit: pings, each of which costs a goroutine, and new channels.
type frameGuard struct {
	from    *bufio.Reader
	mayOpen func() bool
	refuse  func(error)
	// left is how much of the present frame is still to be read.
	left int64
}

func (g *frameGuard) Read(p []byte) (int, error) {
	if g.left == 0 {
		header, err := g.from.Peek(headerLen)
		if err != nil {
			return 0, err
		}
		kind, opens := header[1], binary.BigEndian.Uint16(header[2:])&flagSYN != 0
		if header[0] != 0 || opens && (kind == typePing || !g.mayOpen()) {
			g.refuse(errProtocol)
			return 0, errProtocol
		}
		g.left = headerLen
		if kind == typeData {
			g.left += int64(binary.BigEndian.Uint32(header[8:]))
		}
	}
	n, err := g.from.Read(p[:min(int64(len(p)), g.left)])
	g.left -= int64(n)
	return n, err
}

const (
	// keptLog is how much of a worker's error output is kept for its obituary.
	keptLog = 2 << 10
	// maxLog is how much it may write in all.
	maxLog = 16 << 20
)

// errorLog drains a worker's error output.
type errorLog struct {
	refuse func(error)

	mu    sync.Mutex
	first []byte
	total int
}

// Write keeps the start, which is where a Go program says why it crashed.
func (l *errorLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.first = append(l.first, p[:min(len(p), keptLog-len(l.first))]...)
	if l.total += len(p); l.total > maxLog {
		l.refuse(errors.New("it flooded its error output"))
	}
	return len(p), nil
}

func (l *errorLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.first)
}
