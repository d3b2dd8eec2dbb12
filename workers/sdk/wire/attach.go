package wire

// More of the inspector's tools.
const (
	// ToolAttach takes a list of Attachment, and answers with a list of Attached.
	ToolAttach = "attach"
	// ToolListing takes an empty object, and answers with a Listing.
	ToolListing = "listing"
)

// Attachment goes with a prompt. It has a Path, or else a Name and one of Text and Image.
type Attachment struct {
	// Path is a file, image or folder, which a worker reads as the read tool would.
	Path  string `json:"path,omitempty"`
	Name  string `json:"name,omitempty"`
	Text  string `json:"text,omitempty"`
	Image []byte `json:"image,omitempty"`
}

// Attached is an attachment as the ledger keeps it and the agent gets it.
type Attached struct {
	Name string `json:"name"`
	Text string `json:"text,omitempty"`
	// Image is a data: URL.
	Image string `json:"image,omitempty"`
	// Seen is set for a text file, which the model may then change.
	Seen *FileHash `json:"seen,omitempty"`
}
