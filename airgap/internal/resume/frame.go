package resume

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// ErrProtocol is wrapped by the error that ends a stream whose peer broke the rules.
var ErrProtocol = errors.New("it broke the link's protocol")

type kind byte

const (
	// kindData carries bytes, and the number of the first.
	kindData kind = iota + 1
	// kindAck counts the bytes that have been read. It is also the heartbeat.
	kindAck
	// kindGoodbye follows the last byte.
	kindGoodbye
)

const (
	// A header is the kind, the count in eight bytes, and the data's length in two.
	headerLen = 11
	maxData   = 48 << 10
)

type frame struct {
	kind  kind
	count uint64
	data  []byte
}

func (f frame) appendTo(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(append(b, byte(f.kind)), f.count)
	return append(binary.BigEndian.AppendUint16(b, uint16(len(f.data))), f.data...)
}

// readFrame reads one frame, whose data lies in space.
func readFrame(from io.Reader, space *[maxData]byte) (frame, error) {
	header := space[:headerLen]
	if _, err := io.ReadFull(from, header); err != nil {
		return frame{}, err
	}
	f, length := frame{kind: kind(header[0]), count: binary.BigEndian.Uint64(header[1:])}, binary.BigEndian.Uint16(header[9:])
	if f.kind < kindData || f.kind > kindGoodbye || length > maxData || (length > 0) != (f.kind == kindData) {
		return frame{}, fmt.Errorf("%w: %q is no frame", ErrProtocol, header)
	}
	f.data = space[:length]
	_, err := io.ReadFull(from, f.data)
	return f, err
}
