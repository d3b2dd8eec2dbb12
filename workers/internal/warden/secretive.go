package warden

// Secretive reports whether a file with this name and content is of a kind that is hidden when git does not track it.
// With no content it goes by the name alone.
func Secretive(name string, content []byte) bool {
	kind := kindOf([]byte(name))
	return kind == envFile || kind == keyFile || kind == perhapsKey && isKey(content)
}
