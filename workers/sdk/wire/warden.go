package wire

import "encoding/json"

// PipeWatch is the warden's pipe, which takes WatchArgs. Each line sent on it is
// a Look, and is answered by a line with a Sight.
const PipeWatch = "watch"

// WatchArgs says what the warden watches.
type WatchArgs struct {
	Scope Scope `json:"scope"`
	// Hide is the setting.
	Hide []string `json:"hide,omitempty"`
	// Machine is the launcher's sandbox.WardenBriefing.
	Machine json.RawMessage `json:"machine"`
	// Brief says that few looks will follow, so that watching would cost more than it saves.
	Brief bool `json:"brief,omitempty"`
}

// Look asks for the workspace's state.
type Look struct {
	// Before and After are set around a call that can write.
	Before bool `json:"before,omitempty"`
	After  bool `json:"after,omitempty"`
	// Only is the one file that the call could write, if there is just one.
	Only string `json:"only,omitempty"`
	// Jobs says that the shell is running, so that a command may write at any time.
	Jobs bool `json:"jobs,omitempty"`
	// Last says that the session is ending, and that its shell has.
	Last bool `json:"last,omitempty"`
	// Show has the patterns and absolute paths of the hidden files that commands may read.
	Show []string `json:"show,omitempty"`
	// Stamps replaces those that Sight.Settled is about.
	Stamps [][]byte `json:"stamps,omitempty"`
}

// Sight answers a Look, unless it is Stale.
type Sight struct {
	// Stale comes unasked, once, when the latest answer may have ceased to hold.
	Stale bool `json:"stale,omitempty"`
	// Watching promises that notice.
	Watching bool `json:"watching,omitempty"`
	// Settled says, before a call, that the user's repositories are as the stamps have them.
	Settled bool `json:"settled,omitempty"`
	// Bell says that the shell can ask in the supervisor's place, around a command.
	Bell bool `json:"bell,omitempty"`
	// Hidden is set if it differs from the latest one.
	Hidden *HiddenFiles `json:"hidden,omitempty"`
	// Restart says why a shell that is running has the wrong masks.
	Restart string `json:"restart,omitempty"`
	// Secrets are further values to redact.
	Secrets []string `json:"secrets,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Error says why no call may run.
	Error string `json:"error,omitempty"`
}

// HiddenFiles is all that is hidden.
type HiddenFiles struct {
	Paths []string `json:"paths,omitempty"`
	IDs   []FileID `json:"ids,omitempty"`
	// Shown is the part of Paths that commands may read.
	Shown []string `json:"shown,omitempty"`
	// Variables has those of the briefing that a hidden file defines, as KEY=VALUE.
	Variables []string `json:"variables,omitempty"`
}

// FileID is a device and an inode number, which tell a file from any other under whatever name.
type FileID = [2]uint64
