package link

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"google.golang.org/protobuf/types/known/wrapperspb"

	"bulkhead/workers/sdk/wire"
)

// Stream sends S and receives R. On the wire each is JSON inside a protobuf
// BytesValue, so that no generated code is needed on either side.
type Stream[S, R any] struct {
	sending sync.Mutex
	raw     rawStream
}

// Send may be called from several goroutines.
func (s *Stream[S, R]) Send(message S) error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // raw messages must come back byte for byte
	if err := encoder.Encode(message); err != nil {
		return err
	}
	if data.Len() > wire.MaxMessage {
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
	err := json.Unmarshal(data.GetValue(), &message)
	return message, err
}

// rawStream is what gRPC's client and server streams share.
type rawStream interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}
