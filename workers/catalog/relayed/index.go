package relayed

// ServiceIndex begins to bring the workspace's index up to date, and ServiceIndexMore goes on. Each takes
// an IndexStep, which the crawler turns into a Crawled for the store, and answers with an IndexProgress.
const (
	ServiceIndex     = "index"
	ServiceIndexMore = "index_more"
)

// IndexStep is what the crawler is to do next.
type IndexStep struct {
	// Rebuild, in the first step, drops the index.
	Rebuild bool `json:"rebuild,omitempty"`
	// List asks for the next part of the listing, and Read for files that were in it.
	List bool     `json:"list,omitempty"`
	Read []string `json:"read,omitempty"`
}

// Crawled is what the crawler did.
type Crawled struct {
	Rebuild bool   `json:"rebuild,omitempty"`
	Listed  []File `json:"listed,omitempty"`
	// More says that the listing has further parts.
	More bool     `json:"more,omitempty"`
	Read []File   `json:"read,omitempty"`
	Note []string `json:"note,omitempty"`
}

// File is one that may be indexed. Its Path is relative inside the workspace, and absolute outside.
type File struct {
	Path string `json:"path"`
	// Stamp changes whenever the file does.
	Stamp string `json:"stamp"`
	Size  int64  `json:"size,omitempty"`
	// Text is empty for a file that is not text.
	Text string `json:"text,omitempty"`
}

// IndexProgress is how far indexing has come.
type IndexProgress struct {
	// Next is nil once all is done.
	Next *IndexStep `json:"next,omitempty"`
	// Files counts those that were listed, Changed those to be read, and Indexed those that have been.
	Files   int `json:"files"`
	Changed int `json:"changed"`
	Indexed int `json:"indexed"`
	Removed int `json:"removed"`
	// Bytes and Passages are those of the files that were indexed. Embedded counts passages.
	Bytes    int64    `json:"bytes"`
	Passages int      `json:"passages"`
	Embedded int      `json:"embedded"`
	Warnings []string `json:"warnings,omitempty"`
}

// Found is the store's answer to knowledge_search, for the crawler to read out.
type Found struct {
	Query string `json:"query"`
	Limit int    `json:"limit"`
	// Places has more than Limit, the best first, since some may no longer be read.
	Places []Place `json:"places,omitempty"`
	Note   string  `json:"note,omitempty"`
}

// Place is some lines of a file, as it was when it had that Stamp.
type Place struct {
	Path  string `json:"path"`
	Stamp string `json:"stamp"`
	First int64  `json:"first"`
	Last  int64  `json:"last"`
}

// ServiceSessions takes a SessionsRequest, and answers with a SessionsAnswer.
const ServiceSessions = "sessions"

// SessionsRequest changes the index of sessions, and then asks it. No text is sent: only the hashes of phrase.Grams.
type SessionsRequest struct {
	Remove []Stretch `json:"remove,omitempty"`
	Add    []Stretch `json:"add,omitempty"`
	// List asks for every Stretch, without its Records. Find asks for the records that have all these grams.
	List bool   `json:"list,omitempty"`
	Find []byte `json:"find,omitempty"`
}

// Stretch is the bytes of a session's ledger from From up to To.
type Stretch struct {
	Session string `json:"session"`
	From    int64  `json:"from"`
	To      int64  `json:"to"`
	Records []Said `json:"records,omitempty"`
}

// Said is a record that has a prompt or an answer.
type Said struct {
	Offset int64  `json:"offset"`
	Grams  []byte `json:"grams"`
}

// SessionsAnswer answers List and Find.
type SessionsAnswer struct {
	Stretches []Stretch `json:"stretches,omitempty"`
	// Offsets are by session. Many says that there were too many to give.
	Offsets map[string][]int64 `json:"offsets,omitempty"`
	Many    bool               `json:"many,omitempty"`
}

// ServiceStoreStatus takes an empty object, and answers with a StoreStatus.
const ServiceStoreStatus = "store_status"

// StoreStatus is what `bulkhead doctor` shows.
type StoreStatus struct {
	// Engine is SQLite or PostgreSQL, and Place a folder or a server.
	Engine string `json:"engine,omitempty"`
	Place  string `json:"place,omitempty"`
	// Password says that the store worker holds the database's, and Unverified that it cannot tell who the server is.
	Password   bool   `json:"holds_password,omitempty"`
	Unverified bool   `json:"unverified,omitempty"`
	Memories   int    `json:"memories"`
	Files      int    `json:"indexed_files"`
	Problem    string `json:"problem,omitempty"`
}
