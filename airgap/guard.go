package airgap

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

// From yamux's specification.
const (
	headerLen                      = 12
	typeData, typeWindow           = 0, 1
	flagSYN, flagFIN, flagRST      = 1, 4, 8
	typeAt, flagsAt, idAt, countAt = 1, 2, 4, 8
)

const (
	// channelWindow is how much may lie unread in one channel, and maxHeld in all.
	channelWindow = 2 << 20
	maxHeld       = 256 << 20
	// maxChannels counts those that the host has yet to close, two for each worker or connection.
	maxChannels = 4096
	// A reply's items are bounded too, since a few bytes of JSON can decode to hundreds.
	maxReply, maxItems = 2 << 20, 32 << 10
)

// guard stands between yamux and the host, and refuses what yamux or the
// launcher's client would take without limit. It follows the frames both ways.
type guard struct {
	from *bufio.Reader
	to   io.Writer
	// toRead and toWrite are what is left of the present frames, and reading is the channel of the first.
	toRead, toWrite int64
	reading         *channel

	mu       sync.Mutex
	channels map[uint32]*channel
	held     int64
	// overrun outlasts yamux's own account of its end, which a failed Open may replace.
	overrun error
}

type channel struct {
	// unread is at least what yamux holds. Its buffer stays as large as peak.
	unread, peak         int64
	weClosed, theyClosed bool
	// replies is set for the first of a request's channels, where length and items count the present line.
	replies       bool
	length, items int
}

type header []byte

func (h header) has(flag uint16) bool { return binary.BigEndian.Uint16(h[flagsAt:])&flag != 0 }
func (h header) id() uint32           { return binary.BigEndian.Uint32(h[idAt:]) }
func (h header) count() int64         { return int64(binary.BigEndian.Uint32(h[countAt:])) }

func (h header) body() int64 {
	if h[typeAt] == typeData {
		return h.count()
	}
	return 0
}

func newGuard(stream io.ReadWriter) *guard {
	return &guard{from: bufio.NewReader(stream), to: stream, channels: map[uint32]*channel{}}
}

// Close leaves the stream to the link, which first says why it ends.
func (g *guard) Close() error { return nil }

func (g *guard) Read(p []byte) (int, error) {
	for g.toRead == 0 {
		h, err := g.from.Peek(headerLen)
		if err == nil && len(p) < headerLen {
			err = io.ErrShortBuffer
		}
		if err == nil {
			err = g.arriving(h)
		}
		if err != nil {
			return 0, err
		}
		if g.reading != nil {
			return g.from.Read(p[:headerLen])
		}
		// A frame may cross with its channel's end.
		if _, err := io.CopyN(io.Discard, g.from, headerLen+g.toRead); err != nil {
			return 0, err
		}
		g.toRead = 0
	}
	n, err := g.from.Read(p[:min(int64(len(p)), g.toRead)])
	g.toRead -= int64(n)
	if c := g.reading; c.replies && !c.fits(p[:n]) {
		return 0, errors.New("a reply is too long")
	}
	return n, err
}

func (g *guard) arriving(h header) error {
	if h[0] != 0 || h[typeAt] > typeWindow || h.has(flagSYN) {
		return errors.New("it may only answer on channels that were opened for it")
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.channels[h.id()]
	if g.toRead, g.reading = h.body(), c; c == nil {
		return nil
	}
	c.unread += g.toRead
	g.held += max(c.unread-c.peak, 0)
	c.peak = max(c.peak, c.unread)
	c.theyClosed = c.theyClosed || h.has(flagFIN)
	if g.held > maxHeld {
		return errors.New("it sent more than can be held")
	} else if h.has(flagRST) {
		return errors.New("it reset a channel")
	}
	g.retire(h.id(), c)
	return nil
}

func (c *channel) fits(data []byte) bool {
	for line := range bytes.Lines(data) {
		c.length += len(line)
		c.items += bytes.Count(line, []byte{','})
		if c.length > maxReply || c.items > maxItems {
			return false
		} else if line[len(line)-1] == '\n' {
			c.length, c.items = 0, 0
		}
	}
	return true
}

// Write takes a header or a body, which yamux writes one at a time.
func (g *guard) Write(p []byte) (int, error) {
	if g.toWrite > 0 {
		g.toWrite -= int64(len(p))
	} else if len(p) != headerLen {
		return 0, io.ErrShortWrite
	} else if err := g.leaving(p); err != nil {
		return 0, err
	}
	return g.to.Write(p)
}

func (g *guard) leaving(h header) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.toWrite = h.body(); h.has(flagSYN) {
		if len(g.channels) >= maxChannels {
			g.overrun = errors.New("it leaves too many channels open")
			return g.overrun
		}
		g.channels[h.id()] = &channel{replies: h.id()%4 == 1}
	}
	if c := g.channels[h.id()]; c != nil {
		if h[typeAt] == typeWindow {
			c.unread = max(c.unread-h.count(), 0)
		}
		c.weClosed = c.weClosed || h.has(flagFIN)
		g.retire(h.id(), c)
	}
	return nil
}

// refusedToOpen says why a channel could not be opened, if one could not.
func (g *guard) refusedToOpen() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.overrun
}

// retire forgets a channel when yamux does.
func (g *guard) retire(id uint32, c *channel) {
	if c.weClosed && c.theyClosed {
		g.held -= c.peak
		delete(g.channels, id)
	}
}
