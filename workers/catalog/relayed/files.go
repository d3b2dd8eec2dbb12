package relayed

// Listing is what a surface needs of the workspace in order to complete what is typed.
type Listing struct {
	// Paths are relative, less ignored and hidden files. A folder's ends with a slash.
	Paths []string `json:"paths"`
	// Cut says that there are more.
	Cut bool `json:"cut,omitempty"`
	// Commands holds the text of each .bulkhead/commands/NAME.md by its name.
	Commands map[string]string `json:"commands,omitempty"`
	// Warnings name the commands that were left out, or may be misread.
	Warnings []string `json:"warnings,omitempty"`
}

// MaxCommand is the most bytes in the file of a slash command.
const MaxCommand = 256 << 10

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
