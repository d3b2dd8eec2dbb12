package supervisor

import (
	"encoding/json"
	"errors"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
)

const maxBoard = 256 << 10

// post makes a board the one that every agent gets. It is the worker's own, and is not parsed here.
func (t *turn) post(c *call, board []byte) error {
	if board = t.settings.Vault.RedactJSON(board); len(board) > maxBoard {
		return errors.New("the task list and notes are too long")
	}
	if err := write(t.actor, ledger.Worker, kindBoard, c.ID, json.RawMessage(board)); err != nil {
		return err
	}
	t.board.Store(&board)
	t.console.emit(api.Event{Type: api.EventBoard, Board: board})
	return nil
}
