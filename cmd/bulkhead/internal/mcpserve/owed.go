package mcpserve

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxOwed is how many requests of any kind may have no answer yet. The SDK would keep all those of an agent that does not read.
const maxOwed = 4096

var errOwed = fmt.Errorf("cannot go on with the other agent: it has not read the answers to over %d requests", maxOwed)

// counting is a transport that keeps to maxOwed.
type counting struct {
	mcp.Transport
	end context.CancelCauseFunc
}

func (t counting) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	return &counted{Connection: conn, end: t.end}, err
}

type counted struct {
	mcp.Connection
	end  context.CancelCauseFunc
	owed atomic.Int64
}

func (c *counted) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && c.owed.Add(1) > maxOwed {
		c.end(errOwed)
		return nil, errOwed
	}
	return message, err
}

func (c *counted) Write(ctx context.Context, message jsonrpc.Message) error {
	if _, answers := message.(*jsonrpc.Response); answers {
		defer c.owed.Add(-1)
	}
	return c.Connection.Write(ctx, message)
}
