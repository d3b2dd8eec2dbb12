package acp

import (
	"encoding/json"
	"io"

	proto "github.com/coder/acp-go-sdk"
)

// maxQueued is far below the 1,024 notifications at which the SDK would drop the connection, and every session with it.
const maxQueued = 64

// pacer gives the SDK only the notifications that are acted on here, and no faster than it takes them.
type pacer struct {
	to     io.Writer
	queued chan struct{}
}

// Write takes one whole message.
func (p pacer) Write(message []byte) (int, error) {
	switch e, _ := envelopeOf(message); { // it has been screened
	case e.ID != nil, e.Method == "$/cancel_request": // these are not queued
	case e.Method == proto.AgentMethodSessionCancel && json.Unmarshal(e.Params, new(proto.CancelNotification)) == nil:
		p.queued <- struct{}{}
	default:
		return len(message), nil
	}
	return p.to.Write(message)
}

// taken makes room for another.
func (p pacer) taken() {
	select {
	case <-p.queued:
	default: // it came as a request
	}
}
