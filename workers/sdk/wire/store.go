package wire

import "encoding/json"

// StoreSetup is the store's first call. With no URL it keeps SQLite files in its own folder.
type StoreSetup struct {
	// URL may hold a password. Network and Address are its server, which the supervisor dials.
	URL, Network, Address string
	// Embedding is the model, if one is set. User and Project say whose data it is.
	Embedding, User, Project string
	CA                       []byte
}

// Crawl is a call to the crawler. Step comes from the console or the store.
type Crawl struct {
	Documents, Hide []string
	Step            json.RawMessage
}
