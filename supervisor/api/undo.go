package api

// Undo asks for the workspace to be put back.
type Undo struct{}

// UndoReport is what an Undo did, or would do.
type UndoReport struct{}

// Changes is what a turn did to the workspace.
type Changes struct{}
