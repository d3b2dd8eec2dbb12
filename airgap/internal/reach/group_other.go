//go:build !linux && !darwin

package reach

// groupNames finds none here, so a prompt gets no more time than a login.
func groupNames(int) []string { return nil }
