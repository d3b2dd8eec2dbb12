package hub

// DefaultRegistry is the official one.
const DefaultRegistry = "https://registry.modelcontextprotocol.io"

// Query is a question to an MCP registry.
type Query struct {
	Registry string `json:"registry"`
	// Name is a server's, or for a search any part of one.
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	// Set has the user's values for the server's inputs, and Secrets the optional secrets that it is to get.
	Set     map[string]string `json:"set,omitempty"`
	Secrets []string          `json:"secrets,omitempty"`
}

// Server is one result of a search.
type Server struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	Repository  string `json:"repository,omitempty"`
	Deprecated  bool   `json:"deprecated,omitempty"`
	// Kinds has the ways in which it is offered, such as "npm", "oci" and "remote".
	Kinds []string `json:"kinds"`
}

// Plan is how a server would be set up: from Package, or else at URL.
type Plan struct {
	Server
	Package *Package
	// Registries are those that the user's npm is set to use.
	Registries []string
	Args       []string
	Env        map[string]string
	Secrets    []string

	URL, Transport string
	Headers        map[string]string
	// AuthHeader is the header that takes a key, after AuthPrefix.
	AuthHeader, AuthPrefix string

	// Unset lists the optional inputs that have no value.
	Unset []Input
}

// Input is a value that a server takes.
type Input struct {
	Name, Description string
	Secret            bool
}

// Package is one version of an npm package.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Registry is empty for the user's own.
	Registry string `json:"registry,omitempty"`
	// SHA256, if set, is the hash that its archive must have.
	SHA256 string `json:"sha256,omitempty"`
}

// Installed describes what npm has put in Out.
type Installed struct {
	// Integrity is the archive's hash, as npm writes it.
	Integrity string
	// Script is the package's program, from Out.
	Script   string
	Packages int
	// Unbuilt names the packages whose install scripts were not run.
	Unbuilt []string
}
