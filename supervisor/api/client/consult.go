package client

import (
	"context"
	"encoding/json"
	"errors"

	"bulkhead/supervisor/api"
)

// consult asks a worker on the client's own account. Its ids lie below filesID, and the answer is no event.
func (c *Client) consult(ctx context.Context, service string, args json.RawMessage) error {
	id, answered := filesID-int(c.serial.Add(1)), make(chan string, 1)
	c.consults.Store(id, answered)
	defer c.consults.Delete(id)
	c.write(api.Request{Consult: &api.Consult{ID: id, Service: service, Args: args}})
	select {
	case problem := <-answered:
		if problem != "" {
			return errors.New(problem)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.life.Done():
		return errors.New("the supervisor has ended")
	}
}

// takeAnswer reports whether an event answers consult.
func (c *Client) takeAnswer(e api.Event) bool {
	if e.Consulted == nil || e.Consulted.ID >= filesID {
		return false
	}
	if answered, waiting := c.consults.LoadAndDelete(e.Consulted.ID); waiting {
		answered.(chan string) <- e.Consulted.Error
	}
	return true
}
