package wire

import "encoding/json"

// The checkpoint worker's services.
const (
	ToolSave    = "save"    // Save, answered by nothing
	ToolChanges = "changes" // Save, answered by relayed.Changes or null
	ToolUndo    = "undo"    // Save with Undo, answered by relayed.UndoReport
)

// Save is what the checkpoint worker is told with each request.
type Save struct {
	// Turn is unique to the turn that is running.
	Turn    string `json:"turn,omitempty"`
	Session string `json:"session,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
	// Edit is the next call's change. Without one, the call may change anything.
	Edit *Change `json:"edit,omitempty"`
	// Hidden adds to the scope's hidden paths.
	Hidden []string `json:"hidden,omitempty"`
	// Undo is a relayed.Undo.
	Undo json.RawMessage `json:"undo,omitempty"`
}
