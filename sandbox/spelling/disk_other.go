//go:build !darwin

package spelling

// OnDisk returns path: only macOS is asked.
func OnDisk(path string) string { return path }
