package link

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"bulkhead/workers/sdk/wire"
)

// Stream sends S and receives R. On the wire each is JSON inside a protobuf
// BytesValue, so that no generated code is needed on either side. See bulky for the exception.
type Stream[S, R any] struct {
	sending sync.Mutex
	raw     rawStream
}

// Served is the worker's end of a stream.
func Served[S, R any](raw grpc.ServerStream) *Stream[S, R] { return &Stream[S, R]{raw: raw} }

// bulky is a message whose bulk follows its line of JSON as it is, since decoding base64 in JSON is slow.
type bulky interface{ Bulk() *[]byte }

// Send may be called from several goroutines.
func (s *Stream[S, R]) Send(message S) error {
	var bulk []byte
	if m, ok := any(&message).(bulky); ok {
		bulk, *m.Bulk() = *m.Bulk(), nil
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // raw messages must come back byte for byte
	if err := encoder.Encode(message); err != nil {
		return err
	}
	if data.Write(bulk); data.Len() > wire.MaxMessage {
		return fmt.Errorf("a message of %d bytes is over the limit of %d", data.Len(), wire.MaxMessage)
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.raw.SendMsg(wrapperspb.Bytes(data.Bytes()))
}

// Recv returns the next message, or io.EOF after the last.
func (s *Stream[S, R]) Recv() (R, error) {
	var message R
	var data wrapperspb.BytesValue
	if err := s.raw.RecvMsg(&data); err != nil {
		return message, err
	}
	text := data.GetValue()
	if m, ok := any(&message).(bulky); ok {
		text, *m.Bulk(), _ = bytes.Cut(text, []byte("\n"))
	}
	err := json.Unmarshal(text, &message)
	return message, err
}

// rawStream is what gRPC's client and server streams share.
type rawStream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}
