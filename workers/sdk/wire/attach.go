package wire

import "encoding/json"

// More of the inspector's tools.
const (
	// ToolAttach takes AttachArgs, and answers with a list of Attached.
	ToolAttach = "attach"
	// ToolListing takes an empty object, and answers with a relayed.Listing.
	ToolListing = "listing"
	// ToolFacts takes a call's tool, and its args or its change. It answers with policy.Facts.
	ToolFacts = "facts"
)

// AttachArgs is what goes with one prompt. Given is a list of relayed.Attachment, and Barred is as in Scope.
type AttachArgs struct {
	Given  json.RawMessage `json:"given"`
	Barred []string        `json:"barred,omitempty"`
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
