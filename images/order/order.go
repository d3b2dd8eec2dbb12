// Package order is what `bulkhead image` asks of bulkhead-container, which has the libraries. It is data only.
package order

// Role is bulkhead-container's argument. It reads one Order from its standard input.
const Role = "image"

// Order is one command.
type Order struct {
	// Build must be bulkhead-container's own wire.Build.
	Build string
	// Verb is build, export, import, list or remove.
	Verb string
	// Shelf is the folder of kept images.
	Shelf string
	// Worker, Base and Arch are for build.
	Worker, Base, Arch string
	// File is written by export, and read by import. Ref is the image that is meant, if one is.
	File, Ref string
	// Sandbox and Options are the user's settings. If they name an engine, it is given what is built or imported.
	Sandbox string
	Options map[string]string
}
