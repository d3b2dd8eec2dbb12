package relayed

import "time"

// ServiceShared takes a SharedRequest, and answers with a SharedAnswer. It keeps what servers
// show each other of their sessions. On SQLite it keeps nothing, and finds nothing.
const ServiceShared = "shared"

// MaxSharedSessions and MaxSharedHits bound an answer, which has the newest.
const MaxSharedSessions, MaxSharedHits = 1000, 200

// SharedRequest changes this server's sessions, and then asks about its own or the others'.
type SharedRequest struct {
	// Server is this one's name, for people.
	Server string          `json:"server"`
	Remove []string        `json:"remove,omitempty"`
	Put    []SharedSession `json:"put,omitempty"`
	// Own asks how far the store has each of this server's sessions.
	Own bool `json:"own,omitempty"`
	// Others asks for the other servers' sessions in these workspaces, or with All in any. With Find it asks for those that have the text.
	Others     bool     `json:"others,omitempty"`
	Workspaces []string `json:"workspaces,omitempty"`
	All        bool     `json:"all,omitempty"`
	Find       string   `json:"find,omitempty"`
}

// SharedSession is a session as its server describes it.
type SharedSession struct {
	Server    string    `json:"server,omitempty"`
	ID        string    `json:"id"`
	Name      string    `json:"name,omitempty"`
	Workspace string    `json:"workspace"`
	Model     string    `json:"model,omitempty"`
	Prompt    string    `json:"prompt,omitempty"`
	Started   time.Time `json:"started"`
	Updated   time.Time `json:"updated"`
	// Bytes is how much of the ledger has been read.
	Bytes int64 `json:"bytes"`
	// Texts are added to those that the store has. In the answer to Find there is one, cut to what is around the text.
	Texts []SharedText `json:"texts,omitempty"`
}

// SharedText is the prompt or the answer in the record at Offset.
type SharedText struct {
	Offset int64     `json:"offset"`
	Time   time.Time `json:"time"`
	From   string    `json:"from"`
	Text   string    `json:"text"`
}

// SharedAnswer answers a SharedRequest.
type SharedAnswer struct {
	// Own has each session's Bytes, by its id.
	Own    map[string]int64 `json:"own,omitempty"`
	Others []SharedSession  `json:"others,omitempty"`
}
