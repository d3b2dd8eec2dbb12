package client

import (
	"cmp"
	"encoding/json"
	"errors"

	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// filesID marks the Consult that stands for Request.Files. Those of consoles are not negative.
const filesID = -1

// envelope is an event in which what a worker wrote, and the supervisor did not read, is still raw.
// A worker that sends the wrong shape then loses only its own part.
type envelope struct {
	api.Event
	Undo json.RawMessage `json:"undo"`
	Done *struct {
		api.Done
		Changes json.RawMessage `json:"changes"`
	} `json:"done"`
}

// open returns the event with a type for all of it, and before that any warning about a worker's part. remote says that the workspace is HOST:DIR.
func (e envelope) open(remote bool) []api.Event {
	event := e.Event
	var err error
	var warning string
	switch {
	case e.Plan != nil:
		event = explain(*e.Plan)
	case e.Remote != nil && e.Remote.Host == launcher.Pod && !remote:
		// A pod's link is never down for a while, so no surface follows it.
		event = api.Event{Type: api.EventWarning, Text: e.Remote.Text}
	case e.Type == api.EventUndo:
		event.Undo, err = unpack[api.UndoReport](e.Undo)
		if err != nil {
			return []api.Event{{Type: api.EventError, Error: &api.Error{Message: "the checkpoint worker's answer cannot be read: " + err.Error()}}}
		}
	case e.Consulted != nil && e.Consulted.ID == filesID:
		event = api.Event{Type: api.EventFiles}
		event.Files, err = unpack[relayed.Listing](e.Consulted.Data)
		if warning = "cannot list the workspace: "; e.Consulted.Error != "" {
			err = errors.New(e.Consulted.Error)
		}
	case e.Done != nil:
		if event.Done = &e.Done.Done; e.Done.Changes != nil {
			event.Done.Changes, err = relayed.Unpack[*api.Changes](e.Done.Changes)
		}
		if warning = "cannot tell what this turn changed: "; err != nil {
			event.Done.Changes = nil
		}
	}
	if err != nil {
		return []api.Event{{Type: api.EventWarning, Text: warning + err.Error()}, event}
	}
	return []api.Event{event}
}

// unpack never returns nil, nor a value that was read in part.
func unpack[T any](raw json.RawMessage) (*T, error) {
	value, err := relayed.Unpack[*T](raw)
	if err != nil {
		value = nil
	}
	return cmp.Or(value, new(T)), err
}
