package relayed

import "encoding/json"

// Terminal describes the user's terminal, and which streams are attached to it.
// What the command writes to its terminal comes back as wire.ExecOut.Screen.
type Terminal struct {
	Size
	Term   string `json:"term"`
	Stdin  bool   `json:"stdin"`
	Stdout bool   `json:"stdout"`
	Stderr bool   `json:"stderr"`
	// Info is the compiled terminfo entry for Term, and Color the value of COLORTERM.
	Info  []byte `json:"info,omitempty"`
	Color string `json:"color,omitempty"`
}

// Size is a terminal's size in cells.
type Size struct {
	Rows uint16 `json:"rows"`
	Cols uint16 `json:"cols"`
}

// Hint is the shell's guess at why a command failed. It is as hostile as the command's output.
type Hint struct {
	Text string `json:"text"`
	// IfExists, if set, is a path that the shell cannot see. The hint holds only if the user has it.
	IfExists string `json:"if_exists,omitempty"`
}

// maxHints is how many of one message's hints are shown.
const maxHints = 4

// Hints reads those of a wire.ExecOut. A list that cannot be read has none.
func Hints(raw json.RawMessage) []Hint {
	hints, err := Unpack[[]Hint](raw)
	if err != nil {
		return nil
	}
	return hints[:min(len(hints), maxHints)]
}
