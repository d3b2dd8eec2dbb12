package sandbox

// WatchFacts is what the warden has found in the workspace.
type WatchFacts struct {
	// Hidden are the absolute paths of the files that are hidden now, those shown to the shell included.
	Hidden []string `json:"hidden,omitempty"`
	// IDs has the device and inode numbers of those files.
	IDs [][2]uint64 `json:"ids,omitempty"`
	// Shown is the part of Hidden that the user lets the shell read.
	Shown []string `json:"shown,omitempty"`
	// Env has the allowed variables that hidden files define, as KEY=VALUE.
	Env []string `json:"env,omitempty"`
	// Edition changes with the rest, and when a hidden file is replaced.
	Edition int `json:"edition,omitempty"`
}
