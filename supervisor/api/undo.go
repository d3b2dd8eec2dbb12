package api

import "bulkhead/workers/sdk/wire"

// The supervisor passes these between the console and the checkpoint worker.
type (
	// Undo lists, shows or restores checkpoints.
	Undo = wire.Undo
	// UndoReport is what an Undo did, or would do.
	UndoReport = wire.UndoReport
	// Changes is what a turn did to the workspace.
	Changes = wire.Changes
)
