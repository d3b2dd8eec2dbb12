package wire

// Listing is what a surface needs of the workspace in order to complete what is typed.
type Listing struct {
	// Paths are relative, less ignored and hidden files. A folder's ends with a slash.
	Paths []string `json:"paths"`
	// Cut says that there are more.
	Cut bool `json:"cut,omitempty"`
	// Commands holds the text of each .bulkhead/commands/NAME.md by its name.
	Commands map[string]string `json:"commands,omitempty"`
}
