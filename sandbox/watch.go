package sandbox

// WatchFacts is what the warden has found in the workspace.
type WatchFacts struct{}

func (d *draft) watched() {}
