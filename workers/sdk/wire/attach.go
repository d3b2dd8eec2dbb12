package wire

// More of the inspector's tools.
const (
	// ToolAttach takes AttachArgs, and answers with a list of Attached.
	ToolAttach = "attach"
	// ToolListing takes an empty object, and answers with a Listing.
	ToolListing = "listing"
	// ToolFacts takes a call's tool, and its args or its change. It answers with policy.Facts.
	ToolFacts = "facts"
)

// AttachArgs is what goes with one prompt. Barred is as in Scope.
type AttachArgs struct {
	Given  []Attachment `json:"given"`
	Barred []string     `json:"barred,omitempty"`
}

// Attachment goes with a prompt. It has a Path, or else a Name and one of Text and Image.
type Attachment struct {
	// Path is a file, image or folder, which a worker reads as the read tool would.
	Path  string `json:"path,omitempty"`
	Name  string `json:"name,omitempty"`
	Text  string `json:"text,omitempty"`
	Image []byte `json:"image,omitempty"`
	// Optional has it left out if it cannot be read.
	Optional bool `json:"optional,omitempty"`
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
