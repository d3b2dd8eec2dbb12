package client

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"
)

// The bounds on what a server sends. The last two count from the start of the latest call.
const (
	maxHeader   = 64 << 10
	maxMessage  = 16 << 20
	maxMessages = 100_000
	maxTraffic  = 256 << 20
	// maxUnread is how many messages may wait for a server to read them.
	maxUnread = 4096
)

// faultError is a breach of the protocol or of a bound.
type faultError string

func (f faultError) Error() string { return string(f) }

// stream frames messages. The library's own framing has no bounds, and waits for ever on a server that does not read.
type stream struct {
	limited io.LimitedReader
	in      *textproto.Reader
	out     chan []byte
	// fail ends the server.
	fail              func(error)
	messages, traffic atomic.Int64
}

func newStream(from io.Reader, fail func(error)) *stream {
	s := &stream{limited: io.LimitedReader{R: from}, out: make(chan []byte, maxUnread), fail: fail}
	s.in = textproto.NewReader(bufio.NewReader(&s.limited))
	return s
}

// pump writes until the server has gone.
func (s *stream) pump(to io.Writer, gone <-chan struct{}) {
	for {
		select {
		case message := <-s.out:
			_, _ = to.Write(message) // its exit says more
		case <-gone:
			return
		}
	}
}

func (s *stream) WriteObject(object any) error {
	var message bytes.Buffer
	if err := (jsonrpc2.VSCodeObjectCodec{}).WriteObject(&message, object); err != nil {
		return err
	}
	select {
	case s.out <- message.Bytes():
		return nil
	default:
		s.fail(faultError("it does not read what it is sent"))
		return io.ErrClosedPipe
	}
}

func (s *stream) ReadObject(into any) error {
	body, err := s.next()
	if err == nil && json.Unmarshal(body, into) != nil {
		err = faultError("it sent a message that is not JSON-RPC")
	}
	if fault, ok := errors.AsType[faultError](err); ok {
		s.fail(fault)
	}
	return err
}

func (s *stream) next() ([]byte, error) {
	s.limited.N = maxHeader
	header, err := s.in.ReadMIMEHeader()
	if _, malformed := errors.AsType[textproto.ProtocolError](err); err != nil && !malformed && s.limited.N > 0 {
		return nil, err
	}
	size, bad := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	switch {
	case err != nil || bad != nil || size < 0:
		return nil, faultError("it wrote something that is not a message of the protocol")
	case size > maxMessage:
		return nil, faultError(fmt.Sprintf("it sent a message of over %d MiB", maxMessage>>20))
	case s.messages.Add(1) > maxMessages || s.traffic.Add(size) > maxTraffic:
		return nil, faultError(fmt.Sprintf("it sent a flood of messages: over %d, or over %d MiB, in one call", maxMessages, maxTraffic>>20))
	}
	s.limited.N = size
	return io.ReadAll(io.LimitReader(s.in.R, size))
}

func (s *stream) Close() error { return nil }
