//go:build !unix

package denial

func permitted(string, bool) bool { return false }

func isFull(string) bool { return false }
