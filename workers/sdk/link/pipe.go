package link

import (
	"context"
	"encoding/json"
	"io"

	"google.golang.org/protobuf/types/known/wrapperspb"
)

// pipeChunk is the most bytes in one message of a pipe.
const pipeChunk = 256 << 10

// PipeStart is a pipe's first message. Raw bytes follow both ways, and an empty message ends a direction.
type PipeStart struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

// Pipe is a byte stream between the supervisor and one of a worker's named
// services. One goroutine may read while another writes.
type Pipe struct {
	raw  rawStream
	left []byte
	err  error
}

// Pipe opens the worker's service of this name. If that fails or returns an error, Read reports it.
func (c *Client) Pipe(ctx context.Context, start PipeStart) (*Pipe, error) {
	stream, err := open[PipeStart, struct{}](ctx, c, "Pipe")
	if err != nil {
		return nil, err
	}
	return stream.Pipe(), stream.Send(start)
}

// Pipe turns a stream into a pipe, once its PipeStart has passed.
func (s *Stream[S, R]) Pipe() *Pipe { return &Pipe{raw: s.raw} }

func (p *Pipe) Read(into []byte) (int, error) {
	if len(p.left) == 0 && p.err == nil {
		var data wrapperspb.BytesValue
		p.err = p.raw.RecvMsg(&data)
		if p.left = data.GetValue(); len(p.left) == 0 && p.err == nil {
			p.err = io.EOF
		}
	}
	if len(p.left) == 0 {
		return 0, p.err
	}
	n := copy(into, p.left)
	p.left = p.left[n:]
	return n, nil
}

func (p *Pipe) Write(data []byte) (written int, err error) {
	for written < len(data) {
		end := min(written+pipeChunk, len(data))
		if err := p.raw.SendMsg(wrapperspb.Bytes(data[written:end])); err != nil {
			return written, err
		}
		written = end
	}
	return written, nil
}

// CloseWrite has the other end read io.EOF.
func (p *Pipe) CloseWrite() error { return p.raw.SendMsg(&wrapperspb.BytesValue{}) }
