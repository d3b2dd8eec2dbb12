package sandbox

// WatchFacts is what the warden has found in the workspace.
type WatchFacts struct {
	// Hidden are the absolute paths of the files that are hidden now, those shown to the shell included.
	Hidden []string `json:"hidden,omitempty"`
}

func (d *draft) watched() {}
